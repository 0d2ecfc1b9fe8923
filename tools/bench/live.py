"""What an always-on recorder costs builds, bystanders and memory."""

import json
import math
import random
import shutil
import signal
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from context import KTRACE, LOOPS, BenchContext, Build, ktrace_table, progress, run
from overhead import run_build
from scale import held_bytes
from tables import print_table, with_interval
from tracers import Tracer

DETAILS = ["process", "sampled", "lookups", "count", "full"]
BUILDERS = 2


@contextmanager
def recording(context: BenchContext, detail: str | None) -> Iterator[int]:
    """Yields the recorder's pid, or 0 for none."""
    if detail is None:
        yield 0
        return
    shutil.rmtree("segments", ignore_errors=True)
    command = [
        KTRACE,
        "live",
        "-o",
        "segments",
        "--source",
        "bpf",
        "--detail",
        detail,
        "--cgroup",
        str(context.cgroup),
    ]
    with subprocess.Popen(
        [*command, "--prometheus", "ktrace.prom"], stderr=subprocess.PIPE, text=True
    ) as recorder:
        try:
            assert recorder.stderr is not None
            if not any(line.startswith("ready") for line in recorder.stderr):
                raise subprocess.CalledProcessError(recorder.wait(), command)
            yield recorder.pid
        finally:
            recorder.send_signal(signal.SIGTERM)
            recorder.communicate()


def cpu_seconds(pid: int) -> float:
    return time.clock_gettime(~pid << 3 | 2) if pid else 0  # As clock_getcpuclockid would name it.


def bystander_costs(context: BenchContext) -> dict[str | None, list[float]]:
    """What a call and a fault cost outside the cgroup, over their cost with no recorder in the same round."""
    ratios: dict[str | None, list[list[float]]] = defaultdict(list)
    for _ in range(context.rounds):
        bare = json.loads(run(LOOPS, "events"))
        for detail in DETAILS:
            with recording(context, detail):
                costs = json.loads(run(LOOPS, "events"))
            ratios[detail].append([costs[kind] / bare[kind] for kind in ("call", "fault")])
    return {
        detail: [statistics.median(kind) for kind in zip(*each, strict=True)]
        for detail, each in ratios.items()
    }


def cpu_shares(context: BenchContext, build: Build, detail: str) -> list[float]:
    """The time of the probes and of the recorder, each over the build's own."""
    shares = []
    for _ in range(context.peer_rounds):
        with recording(context, detail) as pid:
            before = cpu_seconds(pid)
            run_build(context, build, Tracer("none"))
            own = cpu_seconds(pid) - before
        table = ktrace_table("report", "segments", "--by", "package")
        probes = table["meta"]["overhead_s"]
        cpu = sum(row["cpu_s"] for row in table["rows"]) - probes
        shares.append((probes / cpu, own / cpu))
    return [statistics.mean(part) for part in zip(*shares, strict=True)]


def wall_ratios(context: BenchContext) -> dict[str, list[float]]:
    """Many short builds, since a host's speed drifts less within seconds than within a whole build."""
    tree = "/usr/src/googletest/googletest"
    Path("two.mk").write_text(f"1.o 2.o:\n\tg++ -I{tree}/include -c {tree}/src/gtest_main.cc -o $@\n")
    build, shuffle = Build("two compiles", "rm -f 1.o 2.o", "make -j2 -f two.mk 1.o 2.o"), random.Random(1)
    ratios: dict[str, list[float]] = {"sampled": [], "full": []}
    for number in range(15 * context.rounds):
        walls = {}
        for detail in shuffle.sample([None, *ratios], 3):
            with recording(context, detail):
                walls[detail] = run_build(context, build, Tracer("none")).wall
        for detail, each in ratios.items():
            each.append(walls[detail] / walls[None])
        if number % 15 == 0:
            progress(f"live, round {number + 1}")
    return ratios


def overhead(context: BenchContext) -> None:
    build, walls, bystanders, rows = context.googletest(), wall_ratios(context), bystander_costs(context), []
    for detail in DETAILS:
        probes, own = cpu_shares(context, build, detail)
        # The plain mean of noisy ratios is above 1 even when nothing differs.
        percents = [100 * math.log(ratio) for ratio in walls.get(detail, [])]
        rows.append(
            [
                detail,
                *(f"{share:.2%}" for share in (probes, own, probes + own)),
                with_interval(percents, 1) if percents else "",
                *(f"{ratio:.2f}" for ratio in bystanders[detail]),
            ]
        )
    header = ["Detail", "Probes", "Recorder", "Both", "Wall time, %", "Bystander's call", "Bystander's fault"]
    print_table("`ktrace live` on googletest", header, rows)


def memory(context: BenchContext) -> None:
    """Packages of a thousand processes each, so that runs come and go too."""
    packages = context.processes // 1000
    script = f"""echo $$ >{context.cgroup}/cgroup.procs
        for n in $(seq {packages}); do {LOOPS} spawn 999 "$0-$n" "recipes/p$0-$n.toml"; done"""
    held = []
    with recording(context, "full") as pid:
        builders = [subprocess.Popen(["sh", "-c", script, str(number)]) for number in range(BUILDERS)]
        while any(builder.poll() is None for builder in builders):
            held.append(held_bytes(pid) / 2**20)
            time.sleep(0.1)
    began = time.monotonic()
    table = ktrace_table("report", "segments", "--by", "package")
    row = [
        f"{sum(row['processes'] for row in table['rows']):,}",
        table["meta"]["lost"],
        len(table["meta"]["recordings"]),
        *(f"{max(held[: max(len(held) * tenths // 10, 1)]):.1f}" for tenths in (1, 5, 10)),
        f"{sum(path.stat().st_size for path in Path('segments').iterdir()) / 2**20:.0f}",
        f"{time.monotonic() - began:.1f}",
    ]
    header = [
        "Processes",
        "Lost",
        "Segments",
        "MiB at a tenth",
        "At half",
        "At the end",
        "Files, MiB",
        "`report`, s",
    ]
    print_table("`ktrace live` under a storm", header, [row])
