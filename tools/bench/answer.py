"""What stat and open cost three real builds, and what costs more: the table of docs/where-time-goes.md."""

import os
import shutil
import statistics
from collections.abc import Callable
from pathlib import Path

from context import CAUSES, KTRACE, BenchContext, Json, ktrace_table, progress, run, shell, totals
from tables import print_table


def column(command: str) -> dict[str, str]:
    run(KTRACE, "--source", "bpf", "--", "sh", "-c", command)
    compiles = [row for row in ktrace_table("report", "--by", "compile")["rows"] if row["kind"] == "compile"]
    compiled = {row["recipe"] for row in compiles}
    recipes = [row for row in ktrace_table("report")["rows"] if row["name"] in compiled]
    sums = totals()

    def middle_and_most(rows: list[Json], value: Callable[[Json], float], form: str) -> str:
        return f"{statistics.median(map(value, rows)):{form}} ({max(map(value, rows)):{form}})"

    def count(key: str) -> str:
        return middle_and_most(compiles, lambda row: float(row[key]), ",.0f")

    def milliseconds(key: str) -> str:
        return middle_and_most(recipes, lambda row: 1000 * float(row[key]), ",.1f")

    return {
        "Compiler invocations": str(len(compiles)),
        **{
            f"`{key}` an invocation": count(key)
            for key in ("stat", "stat_failed", "open", "open_failed", "readlink")
        },
        **{
            f"`{key}` a recipe, ms": milliseconds(key) for key in ("lookup_s", "fault_s", "kernel_s", "cpu_s")
        },
        **{f"`{key}` in all": f"{sums[key]:.2f}" for key in ("cpu_s", "kernel_s", *CAUSES)},
        "Worth fixing": ", ".join(
            f"`{row['name']}`" for row in ktrace_table("findings")["rows"] if row["worth_fixing"]
        )
        or "nothing",
    }


def zig_in_a_sandbox(context: BenchContext, zig: str) -> str:
    """Configures, which also has zig build its musl, and returns the command that builds."""
    Path("z").mkdir()
    home = Path(zig).resolve().parents[1]
    sandbox = (
        "bwrap --unshare-all --clearenv --ro-bind /usr /usr --ro-bind /etc /etc --symlink usr/bin /bin "
        "--symlink usr/lib /lib --symlink usr/lib64 /lib64 --proc /proc --dev /dev --tmpfs /tmp "
        f"--ro-bind {home} /opt/zig --ro-bind {context.libiberty().parent} /src "
        "--bind z /build --chdir /build --setenv PATH /usr/bin:/opt/zig/bin --setenv HOME /build"
    )
    shell(f"{sandbox} /src/libiberty/configure CC='zig cc -target x86_64-linux-musl'")
    return f"{sandbox} make -j2"


def measure(context: BenchContext) -> None:
    progress("three builds")
    configure, googletest = context.configure(), context.googletest()
    shell(f"{googletest.reset}; {configure.reset}; {configure.command}")
    columns = {"libiberty, gcc": column("make -C c -j2"), "googletest, g++": column(googletest.command)}
    if zig := shutil.which("zig", path=os.environ.get("KTRACE_EXTRA_TOOLS", "")):
        columns["libiberty, zig cc, musl, bwrap"] = column(zig_in_a_sandbox(context, zig))
    else:
        progress("skipped the zig build: there is no zig in KTRACE_EXTRA_TOOLS; see docs/development.md")
    rows = [[key, *(each[key] for each in columns.values())] for key in columns["libiberty, gcc"]]
    print_table("Three builds: the median, and the most in brackets", ["", *columns], rows)
