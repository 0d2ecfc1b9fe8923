"""How long the default folder keeps each tier on a half-busy 64-core host, by replaying real builds."""

import math
import shutil
from dataclasses import dataclass
from pathlib import Path

from context import (
    KTRACE,
    REPLAY,
    BenchContext,
    Build,
    Json,
    LimitError,
    json_of,
    ktrace_table,
    progress,
    run,
    shell,
)
from tables import print_table

BUSY_CORES = 32
# What is left of the default 4 GiB beside the open segment and the slack, and each tier's share of that.
FOLDER_BYTES = (4096 - 2 * 64 - 7) * 2**20 * 63 // 64
SHARES = {"process": 0.04, "recipe": 0.63, "package": 0.33}
SEGMENT_BYTES, SEGMENT_SECONDS = 64 * 2**20, 600
LEAST_HOURS = {"recipe": 48, "package": 90 * 24}


@dataclass(frozen=True)
class Measured:
    name: str
    cpu_s: float  # Of one run.
    recipes_per_cpu_s: float
    bytes_per_cpu_s: dict[str, float]

    def hours(self, tier: str) -> float:
        """Each tier's rows are also in the files of the finer tiers."""
        finer = list(SHARES)[: list(SHARES).index(tier) + 1]
        cpu_s = sum(FOLDER_BYTES * SHARES[each] / self.bytes_per_cpu_s[each] for each in finer)
        return cpu_s / BUSY_CORES / 3600


def save(build: Build) -> Path:
    shell(build.reset)
    Path("build.sh").write_text(build.command)
    run(
        REPLAY,
        "save",
        "-o",
        build.name,
        "--source",
        "bpf",
        "--",
        "sh",
        "build.sh",
        f"recipes/{build.name}.toml",
    )
    return Path(build.name)


def package_rows(*files: Path) -> list[Json]:
    rows: list[Json] = ktrace_table("report", "--by", "package", *map(str, files))["rows"]
    return rows


def recipe_rows(path: Path) -> int:
    return len(run(KTRACE, "report", str(path), "--format", "csv").splitlines()) - 1


def play_until_steady(stream: Path, wall_s: float, cpu_s: float, bytes_of_one: int) -> list[Path]:
    """Gives the segments in which the load was at its height, and the one after them."""
    segment_s = min(SEGMENT_SECONDS, SEGMENT_BYTES / bytes_of_one * cpu_s / BUSY_CORES)
    every = cpu_s / BUSY_CORES
    while True:
        copies = math.ceil((wall_s + 2 * segment_s) / every)
        shutil.rmtree("farm", ignore_errors=True)
        schedule = ["--copies", str(copies), "--at-once", "1000", "--every", f"{every:.6f}s"]
        json_of(REPLAY, "play", str(stream), "--live", "-o", "farm", "--vary", *schedule)
        files, steady, start = sorted(Path("farm").iterdir()), [], 0.0
        for place, path in enumerate(files):
            end = start + ktrace_table("report", "--by", "package", str(path))["meta"]["wall_s"]
            steady += [place] if start >= wall_s - every and end <= copies * every else []
            start = end
        if steady:
            return files[steady[0] : steady[-1] + 2]
        segment_s *= 1.5


def measure_stream(stream: Path) -> Measured:
    progress(f"history of {stream.name}")
    wall_s = json_of(REPLAY, "play", str(stream), "-o", "once.db")["virtual_s"]
    cpu_s = sum(row["cpu_s"] for row in package_rows(Path("once.db")))
    recipes, bytes_of_one = recipe_rows(Path("once.db")), Path("once.db").stat().st_size
    run(REPLAY, "thin", "once.db")
    with_recipes = Path("once.recipes").stat().st_size
    run(REPLAY, "thin", "--packages", "once.recipes")
    bytes_per_recipe = (with_recipes - Path("once.packages").stat().st_size) / recipes
    files = play_until_steady(stream, wall_s, cpu_s, bytes_of_one)
    whole = package_rows(*files)
    steady_cpu_s = sum(row["cpu_s"] for row in package_rows(*files[:-1]))
    steady_recipes = sum(map(recipe_rows, files[:-1]))
    rates = {}
    for tier, extension in zip(SHARES, [".db", ".recipes", ".packages"], strict=True):
        if tier != "process":
            run(REPLAY, "thin", *(["--packages"] if tier == "package" else []), *map(str, files))
        files = [path.with_suffix(extension) for path in files]
        if package_rows(*files) != whole:
            raise LimitError(f"thinning {stream.name} to the tier {tier} changed its package runs")
        rates[tier] = sum(path.stat().st_blocks * 512 for path in files[:-1]) / steady_cpu_s
    # Copies share their names, which compress as those of different packages would not. So rows are priced
    # as in one copy alone.
    rates["recipe"] = rates["package"] + bytes_per_recipe * steady_recipes / steady_cpu_s
    return Measured(stream.name, cpu_s, recipes / cpu_s, rates)


def in_turn(builds: list[Measured]) -> Measured:
    cpu_s = sum(build.cpu_s for build in builds)
    return Measured(
        "All in turn",
        cpu_s,
        sum(build.recipes_per_cpu_s * build.cpu_s for build in builds) / cpu_s,
        {tier: sum(build.bytes_per_cpu_s[tier] * build.cpu_s for build in builds) / cpu_s for tier in SHARES},
    )


def measure(context: BenchContext) -> None:
    streams = context.streams
    if not streams:
        configure = context.configure()
        libiberty = Build("libiberty", configure.reset, configure.command + " && make -j2")
        streams = [save(libiberty), save(context.googletest())]
    builds = [measure_stream(stream) for stream in streams]
    mix = in_turn(builds)
    print_table(
        f"The default folder, with {BUSY_CORES} cores busy",
        [
            *["Build", "CPU s", "Recipes a CPU s", "Bytes a CPU s: processes", "Recipes", "Package runs"],
            *["Processes last, min", "Recipes, h", "Package runs, days"],
        ],
        [
            [
                *[build.name, f"{build.cpu_s:.0f}", f"{build.recipes_per_cpu_s:.1f}"],
                *[f"{build.bytes_per_cpu_s[tier]:,.{int(tier == 'package')}f}" for tier in SHARES],
                f"{60 * build.hours('process'):,.0f}",
                f"{build.hours('recipe'):,.0f}",
                f"{build.hours('package') / 24:,.0f}",
            ]
            for build in [*builds, mix]
        ],
    )
    if short := [tier for tier, hours in LEAST_HOURS.items() if mix.hours(tier) < hours]:
        raise LimitError(f"the folder does not keep these tiers long enough: {', '.join(short)}")
