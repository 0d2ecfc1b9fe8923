"""How often `ktrace try` is right about a variant whose effect is known."""

import os
import statistics
from pathlib import Path

from context import KTRACE, BenchContext, Json, LimitError, json_of, progress
from slow_builds import sources
from tables import print_table

# The ten compiles are alike, so one is a tenth of the time.
MAKEFILE = "all: $(filter-out $(SKIP),$(S:=.o))\ns3.o: CFLAGS = $(ONE)\n"
VARIANTS = {
    "A variable that nothing reads": ("PLACEBO=1", "verdict", "no difference", 0.95),
    "Nine compiles of ten": ("SKIP=s9.o", "verdict", "faster", 0.9),
    "One object file changed": ("ONE=-O1", "differing", ["s3.o"], 1),
}


def try_rows(*arguments: str) -> list[Json]:
    rows: list[Json] = json_of(KTRACE, "try", "--format", "json", *arguments)["rows"]
    return rows


def measure(context: BenchContext) -> None:
    (context.folder / "trials").mkdir()
    os.chdir(context.folder / "trials")
    Path("Makefile").write_text(sources(10, 1, "") + MAKEFILE)
    rows, missed = [], []
    for name, (variable, key, expected, least) in VARIANTS.items():
        progress(name)
        options = [
            "--prepare",
            "rm -f *.o",
            "--env",
            variable,
            *(["--runs", "1"] if key != "verdict" else []),
        ]
        results = [try_rows(*options, "--", "make", "-s")[1] for _ in range(context.rounds)]
        right = sum(row[key] == expected for row in results)
        rounds = sorted(row["runs"] for row in results)
        rows.append(
            [
                name,
                f"{right} of {len(results)}",
                f"{statistics.median(rounds):.0f} ({rounds[0]} to {rounds[-1]})",
            ]
        )
        missed += [name] if right < least * len(results) else []
    os.chdir(context.folder)
    print_table("Verdicts of ktrace try", ["Variant", "Right", "Rounds"], rows)
    if missed:
        raise LimitError(f"too often wrong about: {', '.join(missed)}")
