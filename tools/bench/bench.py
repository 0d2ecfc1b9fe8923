"""Measures ktrace's cost and accuracy beside other tracers, and prints the tables of docs/benchmarks.md."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import accuracy
import answer
import baselines
import live
import noise
import overhead
import peers
import savings
import scale
from context import BenchContext, LimitError, own_cgroup

import page

SECTIONS: dict[str, Callable[[BenchContext], None]] = {
    "configure": lambda context: overhead.measure(context, context.configure()),
    "googletest": lambda context: overhead.measure(context, context.googletest()),
    "accuracy": accuracy.measure,
    "scale": scale.measure,
    "page": page.measure,
    "noise": noise.measure,
    "savings": savings.measure,
    "answer": answer.measure,
    "compare": baselines.compare,
    "ptrace": baselines.ptrace,
    "live": live.overhead,
    "storm": live.memory,
    "perf": peers.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench BENCH=", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; all by default")
    parser.add_argument("--rounds", type=int, default=20, help="of each build, under ktrace and the floor")
    parser.add_argument("--peer-rounds", type=int, default=3, help="under the slower tracers")
    parser.add_argument(
        "--processes", type=int, default=1_000_000, help="in the larger run of `scale`, and twice in `storm`"
    )
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section named {unknown.pop()}")
    if min(options.rounds, options.peer_rounds) < 2 or options.processes < 1000:
        parser.error("a spread needs two rounds, and `scale` needs 1000 processes")
    # The peers need tracefs. make has given us a mount namespace of our own.
    if not os.path.ismount("/sys/kernel/tracing"):
        subprocess.run(["mount", "-t", "tracefs", "tracefs", "/sys/kernel/tracing"], check=True)
    for name in [name for name in os.environ if name.startswith(("MAKE", "MFLAGS", "SUDO_"))]:
        del os.environ[name]
    failures = []
    with tempfile.TemporaryDirectory(prefix="ktrace-bench-") as folder, own_cgroup() as cgroup:
        os.chdir(folder)
        os.environ["XDG_STATE_HOME"] = folder
        context = BenchContext(Path(folder), cgroup, options.rounds, options.peer_rounds, options.processes)
        for name in options.sections or SECTIONS:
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
