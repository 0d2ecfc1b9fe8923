"""How near `ktrace plan` comes to real builds with other numbers of jobs."""

import random
import statistics
from pathlib import Path

from context import KTRACE, BenchContext, Build, Json, LimitError, ktrace_table, progress, run, shell
from tables import print_table

RECORDED_JOBS = 2
WALL_LIMIT, MEMORY_LIMIT = 0.10, 0.15
GRAPHS, RECIPES = 5, 40


def record(build: Build, jobs: int) -> Json:
    shell(build.reset)
    run(KTRACE, "-q", "--", "sh", "-c", f"{build.command} -j{jobs}")
    meta: Json = ktrace_table("report")["meta"]
    return meta


def errors_of(build: Build, all_jobs: list[int]) -> dict[int, tuple[float, float]]:
    """For each number of jobs, how far the plan's wall time and memory are from a real run's."""
    progress(f"plan of {build.name}")
    record(build, RECORDED_JOBS)
    errors = {}
    for row in ktrace_table("plan", "--jobs", ",".join(map(str, all_jobs)))["rows"]:
        real = record(build, row["jobs"])
        errors[row["jobs"]] = (
            row["wall_s"] / real["wall_s"] - 1,
            row["peak_memory_bytes"] / real["peak_memory_bytes"] - 1,
        )
    return errors


def random_graph(seed: int) -> Build:
    """Recipes that sleep, so that two cores can run sixteen at once. Meanwhile dd holds a block for each."""
    choose = random.Random(seed)
    text = "all:" + "".join(f" r{index}" for index in range(RECIPES)) + "\n"
    for index in range(RECIPES):
        before = choose.sample(range(index), min(index, choose.randint(0, 3)))
        text += f"r{index}:{''.join(f' r{each}' for each in before)}\n"
        text += f"\t@dd if=/dev/zero bs=8M count=1 | sleep {choose.uniform(0.05, 0.3):.3f}\n"
    Path(f"graph{seed}.mk").write_text(text)
    return Build(f"graph {seed}", "true", f"make -f graph{seed}.mk")


def span(errors: list[float]) -> str:
    return f"{statistics.median(errors):+.1%}" + (
        f" ({min(errors):+.0%} to {max(errors):+.0%})" if errors[1:] else ""
    )


def measure(context: BenchContext) -> None:
    googletest = context.googletest()
    runs = {"googletest": [errors_of(Build(googletest.name, googletest.reset, "make -C g"), [1, 4])]}
    runs["sleeping"] = [errors_of(random_graph(seed), [1, 3, 4, 8, 16]) for seed in range(GRAPHS)]
    rows, broken = [], []
    for name, builds in runs.items():
        for jobs in builds[0]:
            walls, memories = ([each[jobs][kind] for each in builds] for kind in (0, 1))
            rows.append([name, str(jobs), span(walls), span(memories)])
            wall_is_off = any(abs(error) > WALL_LIMIT for error in walls)
            if wall_is_off or any(abs(error) > MEMORY_LIMIT for error in memories):
                broken.append(f"{name} at -j{jobs}")
    print_table(
        f"The error of a plan from one run at -j{RECORDED_JOBS}",
        ["Build", "Jobs", "Wall time", "Memory"],
        rows,
    )
    if broken:
        raise LimitError(
            f"off by over {WALL_LIMIT:.0%} in time or {MEMORY_LIMIT:.0%} in memory: {', '.join(broken)}"
        )
