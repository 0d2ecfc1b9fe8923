"""The floor and the pipe round trip of `ktrace bench`, beside those of `perf bench`."""

import os
import re
import statistics

from context import KTRACE, BenchContext, json_of, run
from tables import print_table, with_interval

CASES = {
    "getppid": ("floor", ["syscall", "basic", "-l", "2000000"]),
    "pipe round trip": ("T7", ["sched", "pipe", "-l", "100000"]),
}


def measure(context: BenchContext) -> None:
    pinned = ["taskset", "-c", str(max(os.sched_getaffinity(0)))]
    rows = []
    for name, (experiment, words) in CASES.items():
        ours, theirs = [], []
        for _ in range(context.rounds):
            table = json_of(*pinned, KTRACE, "bench", experiment, "--format", "json")
            ours.append(next(row["median"] for row in table["rows"] if row["name"] == name))
            [microseconds] = re.findall(r"([\d.]+) usecs/op", run(*pinned, "perf", "bench", *words))
            theirs.append(1000 * float(microseconds))
        ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
        medians = [f"{statistics.median(values):,.0f}" for values in (ours, theirs)]
        rows.append([name, *medians, with_interval(ratios, 3)])
    print_table("Beside perf bench", ["Case", "ktrace, ns", "perf, ns", "Ratio"], rows)
