"""Time and memory of the commands that need the graph, as a build grows."""

import os
import random
import subprocess
from pathlib import Path

from context import KTRACE, BenchContext, progress, run, totals
from scale import seconds_of, spread
from tables import print_table

HEADERS, HEADERS_A_RECIPE, RECIPES_A_LIBRARY = 300, 30, 100
COMMANDS = {
    "`why`": ["why", "program"],
    "`plan`": ["plan"],
    "`--by trigger`": ["report", "--by", "trigger"],
}


def write_project(folder: Path, recipes: int) -> None:
    """Objects that each read thirty headers, a library of each hundred, and a program of the libraries."""
    choose = random.Random(recipes)
    folder.mkdir()
    for index in range(HEADERS):
        (folder / f"{index}.h").touch()
    libraries = [f"lib{index}" for index in range(recipes // RECIPES_A_LIBRARY)]
    rules = [f"program: {' '.join(f'{name}/a' for name in libraries)}\n\t@cat $^ >$@\n"]
    for name in libraries:
        (folder / name).mkdir()
        objects = [f"{name}/{index}.o" for index in range(RECIPES_A_LIBRARY - 1)]
        rules.append(f"{name}/a: {' '.join(objects)}\n\t@sort -o $@ $^\n")
        for target in objects:
            headers = " ".join(f"{each}.h" for each in choose.sample(range(HEADERS), HEADERS_A_RECIPE))
            rules.append(f"{target}: {headers}\n\t@sort -o $@ $^\n")
    (folder / "Makefile").write_text("".join(rules))


def peak_mebibytes(arguments: list[str]) -> float:
    with subprocess.Popen([KTRACE, *arguments], stdout=subprocess.DEVNULL) as process:
        return int(os.wait4(process.pid, 0)[2].ru_maxrss) / 1024


def measure_one(recipes: int) -> list[str]:
    progress(f"{recipes:,} recipes")
    folder = Path(f"graph-{recipes}")
    write_project(folder, recipes)
    run(KTRACE, "-q", "--", "make", "-r", "-j2", "-C", str(folder))
    row = [f"{recipes:,}", f"{totals()['lost']:.0f}"]
    row += [spread(seconds_of(5, KTRACE, *arguments)) for arguments in COMMANDS.values()]
    return [*row, f"{max(map(peak_mebibytes, COMMANDS.values())):.0f}"]


def measure(context: BenchContext) -> None:
    rows = [measure_one(context.processes // share) for share in (100, 10)]
    print_table("Seconds on a large graph", ["Recipes", "Lost", *COMMANDS, "Most memory, MiB"], rows)
