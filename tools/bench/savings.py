"""Creates a problem, applies its finding's fix, and compares the saving with the finding's upper bound."""

import os
import shlex
import statistics

from context import KTRACE, BenchContext, LimitError, ktrace_table, progress, run, shell
from slow_builds import SLOW_BUILDS, SlowBuild
from tables import print_table
from trials import try_rows


def mean_finding(rule: str, build: SlowBuild) -> tuple[float, float]:
    """Its cost and its ceiling, over three recordings."""
    found = []
    for _ in range(3):
        shell(build.prepare)
        run(KTRACE, "--source", "bpf", "--", *build.slow)
        found += [row for row in ktrace_table("findings")["rows"] if row["name"] == rule]
    if not found:
        raise LimitError(f"{rule} did not find its problem")
    return statistics.mean(row["cost_s"] for row in found), statistics.mean(
        row["saving_max_s"] for row in found
    )


def measure(context: BenchContext) -> None:
    rows, passed = [], []
    for rule, plant in SLOW_BUILDS.items():
        progress(rule)
        (context.folder / rule).mkdir()
        os.chdir(context.folder / rule)
        build = plant()
        cost, ceiling = mean_finding(rule, build)
        options = [
            "--runs",
            str(context.rounds),
            "--prepare",
            build.prepare,
            "--with",
            shlex.join(build.fixed),
        ]
        _, fixed = try_rows(*options, "--", *build.slow)
        savings = [(fixed[f"{key}_s"], fixed[f"{key}_error_s"]) for key in ("saving", "cpu_saving")]
        cells = [f"{1000 * mean:z.0f} ± {1000 * error:.0f}" for mean, error in savings]
        rows.append([f"`{rule}`", f"{1000 * cost:.0f}", f"{1000 * ceiling:.0f}", *cells])
        passed += [rule for mean, error in savings if mean - error > ceiling]
    os.chdir(context.folder)
    print_table(
        "Ceilings and savings, ms",
        ["Rule", "`cost_s`", "`saving_max_s`", "Wall time saved", "CPU time saved"],
        rows,
    )
    if passed:
        raise LimitError(f"a saving passed the ceiling of {', '.join(passed)}")
