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


def run_build(context: BenchContext, build: Build, tracer: Tracer) -> Run:
    shell(build.reset)
    before = context.cgroup_seconds("system_usec")
    script = f"date +%s.%N >times && ({build.command}) >/dev/null 2>&1 && date +%s.%N >>times"
    run(*tracer.wrapper, "sh", "-c", f"echo $$ >{context.cgroup}/cgroup.procs && {script}")
    start, end = map(float, Path("times").read_text().split())
    system = context.cgroup_seconds("system_usec") - before
    return Run(end - start, system, totals() if tracer.detail else {})
