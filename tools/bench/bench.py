"""Measures ktrace's cost and accuracy beside other tracers, and prints the tables of docs/benchmarks.md."""

import argparse
import math
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import accuracy
import answer
import baselines
import estimates
import events
import graph_scale
import history
import large_host
import live
import many_segments
import memory
import noise
import overhead
import peers
import plan
import savings
import scale
import startup
import storm
import trials
from context import BenchContext, LimitError, own_cgroup
from tracers import BASELINE, DETAILS, FLOOR_ARM, OTHER_PEERS, PEERS, SECOND_BASELINE
from workloads import WORKLOADS

import page

SECTIONS: dict[str, Callable[[BenchContext], None]] = {
    "overhead": overhead.measure,
    "events": events.measure,
    "live": live.measure,
    "estimates": estimates.measure,
    "large-host": large_host.measure,
    "history": history.measure,
    "segments": many_segments.measure,
    "startup": startup.measure,
    "accuracy": accuracy.measure,
    "memory": memory.measure,
    "plan": plan.measure,
    "graph-scale": graph_scale.measure,
    "scale": scale.measure,
    "page": page.measure,
    "noise": noise.measure,
    "savings": savings.measure,
    "trials": trials.measure,
    "answer": answer.measure,
    "compare": baselines.compare,
    "ptrace": baselines.ptrace,
    "storm": storm.measure,
    "perf": peers.measure,
}
ARMS = [BASELINE.name, FLOOR_ARM.name, SECOND_BASELINE.name, *DETAILS, *PEERS, *OTHER_PEERS]
ALL_WORKLOADS = list(dict.fromkeys([*WORKLOADS, live.BYSTANDER.name, *accuracy.BUSY_LOOPS]))


def list_of(known: list[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        if unknown := set(text.split(",")) - set(known):
            raise argparse.ArgumentTypeError(f"'{unknown.pop()}' is none of {', '.join(known)}")
        return text.split(",")

    return parse


def extra_arm(text: str) -> tuple[str, tuple[str, ...]]:
    name, _, prefix = text.partition("=")
    words = shlex.split(prefix)
    if not name or not words:
        raise argparse.ArgumentTypeError("give a name and a command, as in 'old=/usr/bin/ktrace -q --'")
    # The benchmark works in another folder.
    return name, (os.path.abspath(words[0]) if "/" in words[0] else words[0], *words[1:])


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="make bench BENCH=",
        description=__doc__,
        epilog="BENCH_KTRACE, BENCH_REPLAY, BENCH_FLOOR and BENCH_LOOPS replace the programs in build/.",
    )
    add = parser.add_argument
    add("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; all by default")
    add(
        "--seconds",
        type=float,
        help=f"the time for each workload of overhead ({overhead.SECONDS}), events ({events.SECONDS}), "
        f"live ({live.SECONDS}), large-host ({large_host.SECONDS}) and startup ({startup.SECONDS}); "
        f"the CPU time of the package of estimates ({estimates.SECONDS}), "
        f"and of each row of accuracy ({accuracy.SECONDS})",
    )
    add("--workloads", type=list_of(ALL_WORKLOADS), default=[], help=f"some of {','.join(ALL_WORKLOADS)}")
    add(
        "--arms",
        type=list_of(ARMS),
        default=[],
        help=f"some of {','.join(ARMS[2:])}; none and floor always run",
    )
    add(
        "--also",
        type=extra_arm,
        action="append",
        default=[],
        metavar="'NAME=COMMAND PREFIX'",
        help="another arm for overhead, events and startup, such as 'old=/usr/bin/ktrace -q --'",
    )
    add(
        "--stream",
        dest="streams",
        type=lambda path: Path(path).resolve(),
        action="append",
        default=[],
        help="for history, in place of its own builds: one package run that ktrace-replay has saved",
    )
    add("--recorders", type=int, default=5, help="that watch one build at the same time, in estimates")
    add("--rounds", type=int, default=20, help="of noise, savings, trials and perf")
    add("--peer-rounds", type=int, default=3, help="of ptrace")
    add(
        "--processes",
        type=int,
        default=1_000_000,
        help="in the larger run of scale; twice in storm; a tenth in graph-scale",
    )
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section named {unknown.pop()}")
    if min(options.rounds, options.peer_rounds) < 2 or options.processes < 1000:
        parser.error("a spread needs two rounds, and `scale` needs 1000 processes")
    if options.recorders < 1:
        parser.error("--recorders must be at least 1")
    if options.seconds is not None and not 0 < options.seconds < math.inf:
        parser.error("--seconds must be a number above 0")
    names = [*ARMS, *(name for name, _ in options.also)]
    if len(set(names)) < len(names):
        parser.error("each --also needs a name that no other arm has")
    return options


def main() -> None:
    settings = vars(parse_options())
    sections = settings.pop("sections") or SECTIONS
    # The peers need tracefs. make has given us a mount namespace of our own.
    if not os.path.ismount("/sys/kernel/tracing"):
        subprocess.run(["mount", "-t", "tracefs", "tracefs", "/sys/kernel/tracing"], check=True)
    for name in [name for name in os.environ if name.startswith(("MAKE", "MFLAGS", "SUDO_"))]:
        del os.environ[name]
    failures = []
    with tempfile.TemporaryDirectory(prefix="ktrace-bench-") as folder, own_cgroup() as cgroup:
        os.chdir(folder)
        os.environ["XDG_STATE_HOME"] = folder
        context = BenchContext(Path(folder), cgroup, **settings)
        for name in sections:
            try:
                SECTIONS[name](context)
            except LimitError as error:
                failures.append(f"bench: {name} failed: {error}")
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"bench: {error}\n{error.stderr or ''}")
    except FileNotFoundError as error:
        sys.exit(f"bench: {error.filename} is missing; `make bench` builds and installs what it needs")
