"""Whether the counts that `--detail light` estimates lie within their stated error of the exact ones."""

import itertools
import shutil
import statistics
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack

from context import BenchContext, Json, LimitError, ktrace_table, progress
from tables import print_table
from tracers import is_accepted, ktrace, ktrace_live

SECONDS = 60  # Of the package's CPU time.
RUNS = 20
KEYS = ["syscalls", "stat", "open", "open_failed"]
PACKAGE = "libiberty"


def steps(context: BenchContext) -> Iterator[str]:
    """Configures and builds libiberty in two folders side by side, again and again."""
    configure = f"rm -rf $1 && mkdir $1 && cd $1 && {context.libiberty()}/configure"
    return itertools.cycle(
        f"step() ({step}) >/dev/null 2>&1; step left & step right && wait $!"
        for step in (configure, "make -C $1")
    )


def build(context: BenchContext, wrapper: tuple[str, ...], lines: Iterable[str]) -> None:
    """Runs one package, which is handed its steps one at a time, so that its length can follow the host."""
    for folder in ("left", "right"):
        shutil.rmtree(folder, ignore_errors=True)
    loop = 'while read -r step; do sh -c "$step" </dev/null || exit; echo; done'
    script = f"echo $$ >{context.cgroup}/cgroup.procs && exec sh -c '{loop}' sh recipes/{PACKAGE}.toml"
    command = [*wrapper, "sh", "-c", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as package:
        assert package.stdin is not None and package.stdout is not None
        for line in lines:
            print(line, file=package.stdin, flush=True)
            if not package.stdout.readline():
                break
    if package.returncode != 0:
        raise subprocess.CalledProcessError(package.returncode, command)


def package_row(*recording: str) -> Json:
    table = ktrace_table("report", *recording, "--by", "package", "--package", PACKAGE)
    row: Json = table["rows"][0]
    return row | {"losses": table["meta"]["losses"]}


def exact_run(context: BenchContext) -> tuple[list[str], Json]:
    """Returns the steps that took about the CPU time that was asked for, and their exact counts."""
    taken: list[str] = []

    def until_long_enough() -> Iterator[str]:
        start = context.cgroup_seconds("usage_usec")
        for step in steps(context):
            taken.append(step)
            yield step
            used = context.cgroup_seconds("usage_usec") - start
            if used + used / len(taken) / 2 >= (context.seconds or SECONDS):
                return

    build(context, ktrace("count").wrapper, until_long_enough())
    return taken, package_row()


def estimated_runs(context: BenchContext, lines: list[str], recorders: int) -> list[Json]:
    folders = [f"light-{number}" for number in range(recorders)]
    with ExitStack() as stack:
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)
            stack.enter_context(ktrace_live(context, "light", folder).attached())
        build(context, (), lines)
    rows = [package_row(folder) for folder in folders]
    if not all(row["estimated"] and all(row[f"{key}_error"] is not None for key in KEYS) for row in rows):
        raise LimitError(
            "a recorder at `light` gave a count that is not marked as an estimate with its error"
        )
    return rows


def coverage_row(key: str, exact: Json, estimates: list[Json]) -> list[str]:
    misses = [each[key] / exact[key] - 1 for each in estimates]
    inside = sum(abs(each[key] - exact[key]) <= each[f"{key}_error"] for each in estimates)
    return [
        f"`{key}`",
        f"{exact[key]:,}",
        f"{inside} of {len(estimates)}",
        f"±{statistics.median(each[f'{key}_error'] for each in estimates) / exact[key]:.1%}",
        f"{statistics.mean(misses):+.1%}",
        f"{min(misses):+.1%} to {max(misses):+.1%}",
    ]


def measure(context: BenchContext) -> None:
    if not is_accepted(ktrace_live(context, "light")):
        return
    progress("exact counts")
    lines, exact = exact_run(context)
    estimates: list[Json] = []
    while len(estimates) < RUNS:
        progress(f"estimates, from run {len(estimates) + 1}")
        estimates += estimated_runs(context, lines, min(context.recorders, RUNS - len(estimates)))
    print_table(
        f"Estimated counts of a package of {exact['cpu_s']:.0f} CPU-seconds: {RUNS} recordings at `light`, "
        f"by {min(context.recorders, RUNS)} independent recorders that watch each build at the same time",
        ["Count", "Exact", "Within the stated error", "Stated error", "Off on average", "Off in one run"],
        [coverage_row(key, exact, estimates) for key in KEYS],
    )
    lost = sum((Counter(row["losses"]) for row in [exact, *estimates]), Counter[str]())
    if lost:
        raise LimitError(
            "; ".join(f"{events} events were lost ({reason})" for reason, events in lost.items())
        )
