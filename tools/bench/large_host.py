"""How many cores of small compiles one reader keeps up with, by replaying real ones in many copies."""

import math
import shutil
import statistics
from pathlib import Path

from context import REPLAY, BenchContext, Json, json_of, progress, run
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


def play(copies: int, stream_seconds: float, *options: str) -> Json:
    """Starts the copies evenly apart, so that their events do not come in step."""
    shutil.rmtree("replayed", ignore_errors=True)
    every = f"{1000 * stream_seconds / CORES:.6f}ms"
    schedule = ["--copies", str(copies), "--at-once", str(CORES), "--every", every]
    return json_of(REPLAY, "play", "stream", "--live", "-o", "replayed", *schedule, *options)


def measure(context: BenchContext) -> None:
    progress("a large host")
    workload = compiles_with_includes()
    copy_cpu = statistics.median(time_batch(workload).cpu for _ in range(5))
    run(REPLAY, "save", "-o", "stream", "--source", "bpf", "--", *workload.command.split())
    stream_seconds = json_of(REPLAY, "play", "stream", "-o", "once.db")["virtual_s"]

    # The first CORES copies bring the load up to its height, and the rest hold it there.
    flat_out_copies = 2 * CORES
    flat_out = play(flat_out_copies, stream_seconds)
    seconds_a_wave = max(copy_cpu, flat_out["wall_s"] * CORES / flat_out_copies)
    paced_copies = CORES * max(2, math.floor((context.seconds or SECONDS) / seconds_a_wave))
    # The stream was saved under the probes, which slowed it. This speed restores the untraced pace.
    speed = stream_seconds / copy_cpu
    # Commits follow the virtual clock, and must still come once in each real second.
    paced = play(paced_copies, stream_seconds, "--speed", f"{speed:.6f}", "--commit-every", f"{speed:.6f}s")

    def row(name: str, copies: int, costs: Json) -> list[str]:
        return [
            name,
            f"{copies * COMPILES:,}",
            f"{costs['events'] / (copies * COMPILES):,.0f}",
            f"{costs['wall_s']:.1f}",
            f"{costs['cpu_s']:.1f}",
            f"{copies * copy_cpu / costs['cpu_s']:,.0f}",
            f"{costs['peak_memory_bytes'] / 2**20:.0f}",
            "" if costs["max_lag_s"] is None else f"{costs['max_lag_s']:.2f}",
            ", ".join(f"{events:,} ({reason})" for reason, events in costs["losses"].items()) or "0",
        ]

    print_table(
        f"A replay of {CORES} cores of compiles with {INCLUDES} `-I`, "
        f"at {COMPILES / copy_cpu:.1f} compiles a CPU-second",
        [
            "Pace",
            "Compiles",
            "Events a compile",
            "Wall, s",
            "Reader's CPU, s",
            "Cores that one core keeps up with",
            "Peak memory, MiB",
            "Furthest behind, s",
            "Lost after the ring",  # A replay has no ring. A real one overflows if the reader falls behind.
        ],
        [row("As fast as it can", flat_out_copies, flat_out), row(f"Of {CORES} cores", paced_copies, paced)],
    )
