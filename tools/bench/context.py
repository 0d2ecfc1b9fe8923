"""What every section of the benchmark shares: the programs, a cgroup, the builds, and ktrace's reports."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]


def program(variable: str, built: str) -> str:
    """The program that this environment variable names, or else the one that was built here."""
    return os.path.abspath(os.environ.get(variable) or ROOT / "build" / built)


KTRACE = program("BENCH_KTRACE", "ktrace")
REPLAY = program("BENCH_REPLAY", "tools/ktrace-replay")
FLOOR = program("BENCH_FLOOR", "tools/bench/floor")
LOOPS = program("BENCH_LOOPS", "tools/bench/loops")
CAUSES = ["lookup_s", "io_s", "memory_s", "fault_s", "spawn_s", "exit_s", "other_s"]

Json = dict[str, Any]


class LimitError(Exception):
    """A section has printed its figures, and some are outside their stated limits."""


@dataclass(frozen=True)
class Build:
    name: str
    reset: str
    command: str


@dataclass(frozen=True)
class BenchContext:
    folder: Path
    cgroup: Path
    rounds: int
    peer_rounds: int
    processes: int
    seconds: float | None  # None stands for each section's default, as an empty list does below.
    workloads: list[str]
    arms: list[str]
    also: list[tuple[str, tuple[str, ...]]]  # The name and the command prefix of each extra arm.
    recorders: int
    streams: list[Path]

    @property
    def state(self) -> Path:
        """Where ktrace records when it is given no -o."""
        return self.folder / "ktrace"

    def clear_state(self) -> None:
        shutil.rmtree(self.state, ignore_errors=True)

    def chosen_workloads(self, offered: list[str]) -> list[str]:
        names = [name for name in offered if name in (self.workloads or offered)]
        if not names:
            progress(f"skipped a section whose only workloads are {', '.join(offered)}")
        return names

    def libiberty(self) -> Path:
        if not (self.folder / "binutils").exists():
            run(str(ROOT / "tools/unpack-libiberty"), str(self.folder / "binutils"))
        return self.folder / "binutils/libiberty"

    def configure(self) -> Build:
        return Build("configure", "rm -rf c; mkdir c", f"cd c && {self.libiberty()}/configure")

    def googletest(self) -> Build:
        shell("cmake -S /usr/src/googletest -B g")
        return Build("googletest", "make -C g clean", "make -C g -j2")

    @contextmanager
    def in_new_cgroup(self) -> Iterator["BenchContext"]:
        """A cgroup's CPU time is split by the ticks of its whole life, so one build skews the next."""
        cgroup = self.cgroup / "new"
        cgroup.mkdir()
        try:
            yield replace(self, cgroup=cgroup)
        finally:
            cgroup.rmdir()

    def cgroup_seconds(self, key: str) -> float:
        return int(dict(map(str.split, (self.cgroup / "cpu.stat").read_text().splitlines()))[key]) / 1e6


@contextmanager
def own_cgroup() -> Iterator[Path]:
    mounts = map(str.split, Path("/proc/self/mounts").read_text().splitlines())
    root = next((words[1] for words in mounts if words[2] == "cgroup2"), None)
    if root is None:
        sys.exit("bench: cgroup v2 is not mounted")
    own = Path("/proc/self/cgroup").read_text().split("0::/")[1].strip()
    cgroup = Path(root, own, f"ktrace-bench-{os.getpid()}")
    cgroup.mkdir()
    try:
        yield cgroup
    finally:
        cgroup.rmdir()


def run(*command: str) -> str:
    return subprocess.run(
        command, check=True, capture_output=True, text=True, stdin=subprocess.DEVNULL
    ).stdout


def shell(script: str) -> str:
    return run("sh", "-c", script)


def json_of(*command: str) -> Json:
    table: Json = json.loads(run(*command))
    return table


def ktrace_table(*arguments: str) -> Json:
    return json_of(KTRACE, *arguments, "--format", "json")


def totals() -> dict[str, float]:
    """The sums of the last run here, with its losses."""
    table = ktrace_table("report")
    keys = [key for key, value in table["rows"][0].items() if isinstance(value, int | float)]
    return {key: sum(row[key] or 0 for row in table["rows"]) for key in keys} | {
        "lost": table["meta"]["lost"]
    }


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
