"""Memory and report time as a recording grows."""

import re
import statistics
import subprocess
import time
from pathlib import Path

from context import KTRACE, LOOPS, BenchContext, ktrace_table, progress, run, totals
from tables import print_table

PROCESSES_A_RECIPE = 100


def seconds_of(rounds: int, *command: str) -> list[float]:
    times = []
    for _ in range(rounds):
        start = time.monotonic()
        run(*command)
        times.append(time.monotonic() - start)
    return times


def spread(times: list[float]) -> str:
    return f"{statistics.median(times):.3f} ({min(times):.3f} to {max(times):.3f})"


def held_bytes(pid: int) -> int:
    """The peak resident size and the BPF maps. The ring is in both, and twice in the former."""
    folder = Path("/proc", str(pid))
    try:
        peak = re.findall(r"VmHWM:\s+(\d+)", (folder / "status").read_text())
        descriptors = [path.read_text() for path in (folder / "fdinfo").iterdir()]
    except OSError:  # It has closed a file, or ended.
        return 0
    maps = {
        re.findall(r"map_id:\s+(\d+)", text)[0]: int(re.findall(r"memlock:\s+(\d+)", text)[0])
        for text in descriptors
        if "map_type:" in text
    }
    return sum(map(int, peak)) * 1024 + sum(maps.values())


def record_storm(processes: int) -> list[str]:
    progress(f"{processes:,} processes")
    recipes = " ".join(f"r{index}" for index in range(processes // PROCESSES_A_RECIPE))
    Path("storm.mk").write_text(f"all: {recipes}\nr%:\n\t@{LOOPS} spawn {PROCESSES_A_RECIPE - 1} $@\n")
    held = 0
    with subprocess.Popen(
        [KTRACE, "-o", "ktrace.db", "--", "make", "-j2", "-f", "storm.mk"], stderr=subprocess.DEVNULL
    ) as ktrace:
        while ktrace.poll() is None:
            held = max(held, held_bytes(ktrace.pid))
            time.sleep(0.1)
    sums = totals()
    return [
        f"{sums['processes']:,.0f}",
        f"{len(ktrace_table('report')['rows']):,}",
        f"{sums['lost']:.0f}",
        f"{held / 2**20:.1f}",
        f"{Path('ktrace.db').stat().st_size / 2**20:.0f}",
        spread(seconds_of(5, KTRACE, "report", "--by", "recipe")),
    ]


def measure(context: BenchContext) -> None:
    header = ["Processes", "Rows", "Lost", "Memory, MiB", "File, MiB", "`report`, seconds"]
    print_table("Scale", header, [record_storm(context.processes // 10), record_storm(context.processes)])
