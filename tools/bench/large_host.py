"""How many cores of small compiles one reader keeps up with, by replaying real ones in many copies."""

import math
import shutil
import statistics
from pathlib import Path

from context import REPLAY, BenchContext, Json, LimitError, json_of, progress, run
from tables import print_table
from workloads import C_SOURCE, Workload, make_command, time_batch

SECONDS = 20
CORES = 256
INCLUDES = 30
COMPILES = 16  # In the stream. They run one at a time, so a copy of the stream is one core's work.


def compiles_with_includes() -> Workload:
    Path("small.c").write_text(C_SOURCE)
    folders = [f"search/{number}" for number in range(INCLUDES)]
    for folder in folders:
        Path(folder).mkdir(parents=True, exist_ok=True)
    recipe = f"gcc -O2 {' '.join(f'-I{folder}' for folder in folders)} -c small.c -o $@.o"
    return Workload("includes", make_command("includes", recipe, COMPILES, jobs=1))


def play(copies: int, stream_seconds: float) -> Json:
    """Starts the copies evenly apart, so that their events do not come in step."""
    shutil.rmtree("replayed", ignore_errors=True)
    every = f"{1000 * stream_seconds / CORES:.6f}ms"
    schedule = ["--copies", str(copies), "--at-once", str(CORES), "--every", every]
    return json_of(REPLAY, "play", "stream", "--live", "-o", "replayed", *schedule)


def measure(context: BenchContext) -> None:
    progress("a large host")
    workload = compiles_with_includes()
    copy_cpu = statistics.median(time_batch(workload).cpu for _ in range(5))
    run(REPLAY, "save", "-o", "stream", "--source", "bpf", "--", *workload.command.split())
    stream_seconds = json_of(REPLAY, "play", "stream", "-o", "once.db")["virtual_s"]

    # The first CORES copies bring the load up to its height, and the rest hold it there.
    first = play(2 * CORES, stream_seconds)
    copies = CORES * max(2, math.floor(2 * (context.seconds or SECONDS) / first["wall_s"]))
    costs = play(copies, stream_seconds)
    # Making the copies is the replay's own work. A real reader decodes records instead.
    reader = costs["reader_cpu_s"] - costs["copying_cpu_s"]
    writer = costs["cpu_s"] - costs["reader_cpu_s"]
    compiles = copies * COMPILES
    cells = {
        "Compiles": f"{compiles:,}",
        "Events a compile": f"{costs['events'] / compiles:,.0f}",
        "Reader, µs a compile": f"{1e6 * reader / compiles:.0f}",
        "Writer, µs": f"{1e6 * writer / compiles:.0f}",
        "Cores that one core keeps up with": f"{copies * copy_cpu / (reader + writer):,.0f}",
        "That a core for each does": f"{copies * copy_cpu / max(reader, writer):,.0f}",
        "Peak memory, MiB": f"{costs['peak_memory_bytes'] / 2**20:.0f}",
    }
    title = f"A replay of {CORES} cores of compiles with {INCLUDES} `-I`"
    print_table(f"{title}, of {1000 * copy_cpu / COMPILES:.0f} ms each", list(cells), [list(cells.values())])
    if costs["losses"]:
        raise LimitError(f"the replay lost events: {costs['losses']}")
