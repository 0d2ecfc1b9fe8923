"""Runs a whole build under a tracer, alone in the benchmark's cgroup."""

from dataclasses import dataclass
from pathlib import Path

from context import BenchContext, Build, run, shell, totals
from tracers import Tracer


@dataclass(frozen=True)
class Run:
    wall: float  # Of the build alone, without the tracer's start and stop.
    system: float  # As its cgroup counts it.
    recorded: dict[str, float]
    system_by_perf: float = 0  # If it was asked for.


def perf_wrapper(context: BenchContext) -> tuple[str, ...]:
    """Samples the cgroup with a timer that keeps no step with the kernel's ticks."""
    mount = next(each for each in context.cgroup.parents if each.is_mount())
    only_ours = ("-a", "-G", str(context.cgroup.relative_to(mount)))
    return (
        "perf",
        "record",
        "-qNB",
        "-o",
        "perf.data",
        "--no-bpf-event",
        "-e",
        "cpu-clock",
        "-F",
        "499",
        *only_ours,
        "--",
    )


def kernel_share_by_perf() -> float:
    modes = run("perf", "script", "-i", "perf.data", "-F", "misc").split()
    return modes.count("K") / len(modes)


def run_build(context: BenchContext, build: Build, tracer: Tracer, with_perf: bool = False) -> Run:
    shell(build.reset)
    before, cpu_before = context.cgroup_seconds("system_usec"), context.cgroup_seconds("usage_usec")
    script = f"date +%s.%N >times && ({build.command}) >/dev/null 2>&1 && date +%s.%N >>times"
    wrapper = (perf_wrapper(context) if with_perf else ()) + tracer.wrapper
    run(*wrapper, "sh", "-c", f"echo $$ >{context.cgroup}/cgroup.procs && {script}")
    start, end = map(float, Path("times").read_text().split())
    system = context.cgroup_seconds("system_usec") - before
    cpu = context.cgroup_seconds("usage_usec") - cpu_before
    by_perf = cpu * kernel_share_by_perf() if with_perf else 0
    return Run(end - start, system, totals() if tracer.detail else {}, by_perf)
