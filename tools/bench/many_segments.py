"""How a report's time grows with the segments of a folder, and what a short period of one costs."""

from pathlib import Path

from context import KTRACE, REPLAY, BenchContext, progress, run
from scale import seconds_of
from tables import print_table
from workloads import C_SOURCE, make_command

SEGMENTS = [250, 300, 2500, 10_000]
MINUTES = 10  # Of each segment, which holds one build.
QUERIES = [["report", "--by", "package", "--since", "12h"], ["report", "--by", "package"]]


def folder_of(files: list[Path]) -> str:
    folder = Path(f"last{len(files)}{files[0].suffix}")
    folder.mkdir()
    for path in files:
        (folder / path.name).hardlink_to(path)
    return str(folder)


def measure(_: BenchContext) -> None:
    progress("many segments")
    Path("small.c").write_text(C_SOURCE)
    Path("build.sh").write_text(make_command("segment", "gcc -c small.c -o $@.o", 3, jobs=1))
    run(REPLAY, "save", "-o", "stream", "--source", "bpf", "--", "sh", "build.sh", "recipes/small.toml")
    schedule = ["--copies", str(SEGMENTS[-1]), "--every", f"{MINUTES}m", "--commit-every", f"{MINUTES}m"]
    run(REPLAY, "play", "stream", "--live", "-o", "many", *schedule, "--start", f"{SEGMENTS[-1] * MINUTES}m")
    files = sorted(Path("many").iterdir())
    folders = {f"{count:,}": folder_of(files[-count:]) for count in SEGMENTS}
    for first in range(0, len(files), 1000):
        run(REPLAY, "thin", *map(str, files[first : first + 1000]))
    folders[f"{len(files):,}, thinned to recipes"] = "many"
    print_table(
        "Seconds for a report over a folder",
        ["Segments", *(f"`{' '.join(query)}`" for query in QUERIES)],
        [
            [name, *(f"{seconds_of(1, KTRACE, *query, folder)[0]:.2f}" for query in QUERIES)]
            for name, folder in folders.items()
        ],
    )
