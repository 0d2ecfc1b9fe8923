"""Confidence intervals, and Markdown tables."""

import itertools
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
    if len(values) < 2:
        return f"{values[0]:.{digits}f} (too few rounds)"
    t = T_95[max(freedom for freedom in T_95 if freedom < len(values))]
    half = t * statistics.stdev(values) / math.sqrt(len(values))
    return f"{statistics.mean(values):.{digits}f} ± {half:.{digits}f}"


def median_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """Two order statistics that hold the true median at least 95% of the time. That takes six values."""
    count, ordered = len(values), sorted(values)
    # The number of values below the true median is binomial, whatever their distribution.
    tails = itertools.accumulate(math.comb(count, below) for below in range(count))
    rank = sum(1 for _ in itertools.takewhile(lambda tail: 40 * tail <= 2**count, tails))
    return (ordered[rank - 1], ordered[-rank]) if rank else None


def with_median_interval(values: Sequence[float], digits: int) -> str:
    """The median, and its 95% interval, which need not be centred on it."""
    interval = median_interval(values)
    bounds = "too few rounds" if interval is None else " to ".join(f"{end:z.{digits}f}" for end in interval)
    return f"{statistics.median(values):z.{digits}f} ({bounds})"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"### {title}\n")
    for cells in [header, ["---", *["---:"] * (len(header) - 1)], *rows]:
        print("| " + " | ".join(map(str, cells)) + " |")
    print(flush=True)
