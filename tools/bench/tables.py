"""Confidence intervals, and Markdown tables."""

import math
import statistics
from collections.abc import Iterable, Sequence

# Student's t for a two-sided 95% interval, by degrees of freedom. The next lower entry serves between them.
T_95 = {
    1: 12.71,
    2: 4.30,
    3: 3.18,
    4: 2.78,
    5: 2.57,
    7: 2.36,
    9: 2.26,
    14: 2.14,
    19: 2.09,
    29: 2.05,
    59: 2.00,
}


def with_interval(values: Sequence[float], digits: int) -> str:
    """The mean, and half of its 95% interval."""
    t = T_95[max(freedom for freedom in T_95 if freedom < len(values))]
    half = t * statistics.stdev(values) / math.sqrt(len(values))
    return f"{statistics.mean(values):.{digits}f} ± {half:.{digits}f}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"### {title}\n")
    for cells in [header, ["---", *["---:"] * (len(header) - 1)], *rows]:
        print("| " + " | ".join(map(str, cells)) + " |")
    print(flush=True)
