"""Holds ktrace's seconds to the system time of a cgroup that has the build alone in it."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from context import CAUSES, BenchContext, LimitError, progress
from tables import print_table
from tracers import chosen, ktrace
from whole_builds import Run, run_build

SECONDS = 60  # The least CPU time for each row.
BUSY_LOOPS = {"configure": 0, "crowded-configure": 2, "googletest": 0}  # Beside each workload.
DETAILS = ["full", "sampled", "light"]  # Those that give seconds by cause.
SYSTEM_ERROR_LIMIT = 0.03  # Of system_s against the cgroup's system time.
KERNEL_ERROR_LIMIT = 0.10  # Of kernel_s against that time less overhead_s.


def stolen_seconds() -> float:
    """What the hypervisor has taken from all CPUs since boot."""
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


@contextmanager
def busy_loops(count: int) -> Iterator[None]:
    """They compete for the cores from outside the build's cgroup."""
    loops = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(count)]
    try:
        yield
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()


def total(runs: list[Run], key: str) -> float:
    return sum(each.recorded[key] for each in runs)


def kernel_error(runs: list[Run], system: float) -> float:
    """Of kernel_s against the given system time less overhead_s, as a fraction."""
    return total(runs, "kernel_s") / (system - total(runs, "overhead_s")) - 1


def broken_limits(runs: list[Run], crowded: bool = False) -> list[str]:
    """On a crowded host the ticks miss system time, so there the limit is against perf's figure."""
    system = sum(each.system for each in runs)
    system_error = total(runs, "system_s") / system - 1
    error = kernel_error(runs, sum(each.system_by_perf for each in runs) if crowded else system)
    broken = []
    if abs(system_error) > SYSTEM_ERROR_LIMIT and not crowded:
        broken.append(f"system_s is off by {system_error:+.1%}, and the limit is {SYSTEM_ERROR_LIMIT:.0%}")
    if abs(error) > KERNEL_ERROR_LIMIT:
        broken.append(f"kernel_s is off by {error:+.1%}, and the limit is {KERNEL_ERROR_LIMIT:.0%}")
    if lost := total(runs, "lost"):
        broken.append(f"{lost:.0f} events were lost, and none may be")
    return broken


def row(name: str, runs: list[Run], stolen: float) -> list[str]:
    system = sum(each.system for each in runs)
    errors = [kernel_error([each], each.system) for each in runs]
    by_perf = sum(each.system_by_perf for each in runs)
    seconds = (
        total(runs, "cpu_s"),
        system,
        by_perf,
        total(runs, "system_s"),
        total(runs, "overhead_s"),
        total(runs, "kernel_s"),
        stolen,
    )
    return [
        name,
        *(f"{value:.1f}" for value in seconds),
        f"{kernel_error(runs, system):+.1%}",
        f"{min(errors):+.0%} to {max(errors):+.0%}",
        f"{kernel_error(runs, by_perf):+.1%}",
        " / ".join(f"{100 * total(runs, cause) / total(runs, 'kernel_s'):.0f}" for cause in CAUSES),
        f"{total(runs, 'lost'):.0f}",
    ]


def measure(context: BenchContext) -> None:
    rows, broken = [], []
    for workload in context.chosen_workloads(list(BUSY_LOOPS)):
        build = context.googletest() if workload == "googletest" else context.configure()
        for tracer in chosen(context, [ktrace(detail) for detail in DETAILS], ["full", "sampled"]):
            name = f"{workload}, {tracer.name}"
            progress(f"accuracy on {name}")
            runs: list[Run] = []
            before = stolen_seconds()
            with busy_loops(BUSY_LOOPS[workload]), context.in_new_cgroup() as alone:
                while total(runs, "cpu_s") < (context.seconds or SECONDS):
                    runs.append(run_build(alone, build, tracer, with_perf=True))
            rows.append(row(name, runs, stolen_seconds() - before))
            broken += [f"{name}: {limit}" for limit in broken_limits(runs, BUSY_LOOPS[workload] > 0)]
    seconds = ["`cpu_s`", "cgroup's system", "perf's", "`system_s`", "`overhead_s`", "`kernel_s`", "Stolen"]
    print_table(
        "Accuracy", ["Build", *seconds, "Error", "In one run", "Against perf", "Causes, %", "Lost"], rows
    )
    if broken:
        raise LimitError("; ".join(broken))
