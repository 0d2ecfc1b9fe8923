"""How much `ktrace diff` sees between runs of one build."""

import subprocess
from pathlib import Path

from context import KTRACE, BenchContext, Json, ktrace_table, progress, run, shell
from tables import print_table

KEYS = ["processes", "stat", "open", "syscalls", "minor_faults", "kernel_s", "cpu_s", "wall_s"]
GATE = ["--fail-over", "open=+10%"]


def record(name: str, *words: str) -> None:
    shell("find n -name '*.[oa]' -delete")
    run(KTRACE, "-o", name, "--", "make", "-C", "n", "-j2", *words)


def row_of(name: str, files: list[str]) -> list[str]:
    tables: list[Json] = [ktrace_table("diff", "first.db", file) for file in files]
    totals = [{each["name"]: each for each in table["meta"]["totals"]} for table in tables]
    moves = [max((each[key]["new"] / each[key]["old"] - 1 for each in totals), key=abs) for key in KEYS]
    gates = [subprocess.run([KTRACE, "diff", "first.db", file, *GATE], capture_output=True) for file in files]
    statuses = [row["status"] for table in tables for row in table["rows"]]
    return [
        name,
        *(f"{move:+.2%}" for move in moves),
        f"{sum(gate.returncode == 0 for gate in gates)} of {len(gates)}",
        f"{statuses.count('same'):,} of {len(statuses):,}",
        ", ".join(sorted({table["meta"]["cause"] or "none" for table in tables})),
    ]


def measure(context: BenchContext) -> None:
    shell(f"mkdir n && cd n && {context.libiberty()}/configure && make -j2")
    record("first.db")
    files = [f"again{each}.db" for each in range(context.rounds)]
    for file in files:
        progress(file)
        record(file)
    useless = [Path(f"include{each}").resolve() for each in range(30)]
    for folder in useless:
        folder.mkdir()
    record("worse.db", "CC=gcc " + " ".join(f"-I{folder}" for folder in useless))
    rows = [row_of("The same", files), row_of("30 useless `-I`", ["worse.db"])]
    print_table("Noise", ["Build", *KEYS, "Pass the gate", "Rows `same`", "Cause"], rows)
