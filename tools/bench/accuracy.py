"""Holds ktrace's seconds to the system time of a cgroup that has the build alone in it."""

import os
from pathlib import Path

from context import CAUSES, BenchContext, LimitError, progress
from overhead import Run, run_build
from tables import print_table
from tracers import ktrace

LEAST_CPU_SECONDS = 60
SYSTEM_ERROR_LIMIT = 0.03  # Of system_s against the cgroup's system time.
KERNEL_ERROR_LIMIT = 0.10  # Of kernel_s against that time less overhead_s.


def stolen_seconds() -> float:
    """What the hypervisor has taken from all CPUs since boot."""
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


def broken_limits(runs: list[Run], stolen: float) -> list[str]:
    def total(key: str) -> float:
        return sum(each.recorded[key] for each in runs)

    system = sum(each.system for each in runs)
    system_error = total("system_s") / system - 1
    kernel_error = total("kernel_s") / (system - total("overhead_s")) - 1
    # kernel_s includes stolen time and the cgroup does not, so it may be higher by the share that was stolen.
    highest = KERNEL_ERROR_LIMIT + stolen / total("cpu_s")
    broken = []
    if abs(system_error) > SYSTEM_ERROR_LIMIT:
        broken.append(f"system_s is off by {system_error:+.1%}, and the limit is {SYSTEM_ERROR_LIMIT:.0%}")
    if not -KERNEL_ERROR_LIMIT <= kernel_error <= highest:
        limits = f"{-KERNEL_ERROR_LIMIT:+.1%} to {highest:+.1%}"
        broken.append(f"kernel_s is off by {kernel_error:+.1%}, and the limits are {limits}")
    if total("lost"):
        broken.append(f"{total('lost'):.0f} events were lost, and none may be")
    return broken


def row(name: str, runs: list[Run], stolen: float) -> list[str]:
    def total(key: str) -> float:
        return sum(each.recorded[key] for each in runs)

    system = sum(each.system for each in runs)
    errors = [each.recorded["kernel_s"] / (each.system - each.recorded["overhead_s"]) - 1 for each in runs]
    seconds = (total("cpu_s"), system, total("system_s"), total("overhead_s"), total("kernel_s"), stolen)
    return [
        name,
        *(f"{value:.1f}" for value in seconds),
        f"{total('kernel_s') / (system - total('overhead_s')) - 1:+.1%}",
        f"{min(errors):+.0%} to {max(errors):+.0%}",
        " / ".join(f"{100 * total(cause) / total('kernel_s'):.0f}" for cause in CAUSES),
        f"{total('lost'):.0f}",
    ]


def measure(context: BenchContext) -> None:
    rows, broken = [], []
    for build in (context.configure(), context.googletest()):
        for detail in ("full", "sampled"):
            progress(f"accuracy of {detail} on {build.name}")
            runs: list[Run] = []
            before = stolen_seconds()
            while sum(each.recorded["cpu_s"] for each in runs) < LEAST_CPU_SECONDS:
                runs.append(run_build(context, build, ktrace(detail)))
            name, stolen = f"{build.name}, {detail}", stolen_seconds() - before
            rows.append(row(name, runs, stolen))
            broken += [f"{name}: {limit}" for limit in broken_limits(runs, stolen)]
    seconds = ["`cpu_s`", "cgroup's system", "`system_s`", "`overhead_s`", "`kernel_s`", "Stolen"]
    print_table("Accuracy", ["Build", *seconds, "Error", "In one run", "Causes, %", "Lost"], rows)
    if broken:
        raise LimitError("; ".join(broken))
