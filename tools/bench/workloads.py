"""Builds of about 0.2 s that keep two cores busy, and their timing from inside a tracer."""

import json
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from context import LOOPS, BenchContext, run

# The timed part of a run is a package of this name, so that a recording tells it from the warm-up.
TIMED_PACKAGE = "timed"

C_SOURCE = """\
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int print_copy(const char* text) {
  char* copy = strdup(text);
  const int length = printf("%s\\n", copy);
  free(copy);
  return length;
}
"""

CXX_SOURCE = """\
#include <vector>

int sum(const std::vector<int>& numbers) {
  int total = 0;
  for (int number : numbers) total += number;
  return total;
}
"""

# libiberty's script exits before this check. By then it has set itself up, and found and tried the compiler.
CONFIGURE_CUT = "checking for suffix of executables"


@dataclass(frozen=True)
class Workload:
    name: str
    command: str
    bystander: bool = False  # It stays outside the cgroup that tracers watch.


@dataclass(frozen=True)
class Timing:
    """The mean seconds of a batch's repeats."""

    wall: float
    cpu: float


def make_command(name: str, recipe: str, targets: int, jobs: int = 2) -> str:
    """Writes a makefile that runs the recipe for every target, whatever files exist."""
    names = " ".join(f"{name}-{number}" for number in range(targets))
    Path(f"{name}.mk").write_text(f".PHONY: all {names}\nall: {names}\n{names}:\n\t{recipe}\n")
    return f"make -s -j{jobs} -f {name}.mk"


def c_compiles(_: BenchContext) -> str:
    Path("small.c").write_text(C_SOURCE)
    return make_command("c", "gcc -O2 -c small.c -o $@.o", 8)


def cxx_compiles(_: BenchContext) -> str:
    Path("small.cpp").write_text(CXX_SOURCE)
    return make_command("cxx", "g++ -O2 -c small.cpp -o $@.o", 2)


def configure_slices(context: BenchContext) -> str:
    script = (context.libiberty() / "configure").read_text()
    cut = script.rindex("\n", 0, script.index(CONFIGURE_CUT))
    part = context.libiberty() / "configure-slice"
    part.write_text(script[:cut] + "\nexit 0" + script[cut:])
    part.chmod(0o755)
    for number in range(2):
        Path(f"slice-{number}").mkdir(exist_ok=True)
    # Otherwise the slice would go mostly on starting makeinfo, where there is one, and on guessing the host.
    options = f"CC=gcc MAKEINFO=false --build={run('gcc', '-dumpmachine').strip()}"
    return make_command("slice", f"cd $@ && {part} {options}", 2)


WORKLOADS: dict[str, Callable[[BenchContext], str]] = {
    "c": c_compiles,
    "configure": configure_slices,
    "c++": cxx_compiles,
}


def prepare(context: BenchContext, name: str) -> Workload:
    workload = Workload(name, WORKLOADS[name](context))
    time_batch(workload)  # Fills the page cache.
    return workload


def time_batch(
    workload: Workload, repeats: int = 1, wrapper: tuple[str, ...] = (), cgroup: Path | None = None
) -> Timing:
    """Warms up both cores and the tracer, and then times the repeats."""
    warm_up = "gcc -c -xc /dev/null -o warm-0.o & gcc -c -xc /dev/null -o warm-1.o; wait"
    script = f"{warm_up}; exec {LOOPS} time {repeats} recipes/{TIMED_PACKAGE}.toml {workload.command}"
    if cgroup and not workload.bystander:
        script = f"echo $$ >{shlex.quote(str(cgroup))}/cgroup.procs || exit; {script}"
    times = json.loads(run(*wrapper, "sh", "-c", script))
    return Timing(times["wall_s"] / repeats, times["cpu_s"] / repeats)
