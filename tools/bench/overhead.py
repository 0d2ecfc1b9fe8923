"""What each tracer adds to short builds, by the clock."""

import functools
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from context import BenchContext, LimitError, progress
from recordings import Recorded, consume
from rounds import figures, points_over, take_rounds
from tables import median_interval, print_table, with_median_interval
from tracers import BASELINE, FLOOR_ARM, Tracer, wrapping_arms
from workloads import WORKLOADS, Timing, Workload, prepare, time_batch

SECONDS = 240
SLOW_REPEATS = 4  # For each attach of a slow tracer. The references on its two sides share as many.


@dataclass(frozen=True)
class Batch:
    timing: Timing
    recorded: Recorded


Rounds = dict[str, list[dict[str, list[Batch]]]]  # As take_rounds returns them.

HEADER = [
    "Tracer",
    "Rounds",
    "Slower by, %",
    "Points over the floor",
    "CPU time, %",
    "Points over the floor's",
    "`overhead_s`, %",
    "Of the clock's",
]


def stated_overhead(batches: list[Batch], slower: list[float]) -> list[str]:
    """What `overhead_s` says, and its ratio to the clock's figure where the clock shows a cost."""
    stated = [percent for each in batches if (percent := each.recorded.overhead_percent) is not None]
    if not stated:
        return ["", ""]
    middle, interval = statistics.median(stated), median_interval(slower)
    if interval is None or interval[0] <= 0:
        return [f"{middle:.1f}", ""]
    low, high = interval
    return [
        f"{middle:.1f}",
        f"{middle / statistics.median(slower):.2f} ({middle / high:.2f} to {middle / low:.2f})",
    ]


def row(name: str, rounds: list[dict[str, list[Batch]]]) -> list[str]:
    walls, cpus = (
        figures(rounds, lambda batch: batch.timing.wall),
        figures(rounds, lambda batch: batch.timing.cpu),
    )
    cells = [name, str(len(rounds))]
    for times in (walls, cpus):
        cells.append(with_median_interval(points_over(times, name, BASELINE.name), 1))
        is_floor = name == FLOOR_ARM.name
        cells.append("" if is_floor else with_median_interval(points_over(times, name, FLOOR_ARM.name), 1))
    return cells + stated_overhead(batches_of(name, rounds), points_over(walls, name, BASELINE.name))


def batches_of(name: str, rounds: list[dict[str, list[Batch]]]) -> list[Batch]:
    return [batch for each in rounds for batch in each[name]]


def describe_untraced(rounds: Rounds) -> str:
    timings = [batch.timing for batch in batches_of(BASELINE.name, rounds[BASELINE.name])]
    wall = statistics.median(each.wall for each in timings)
    cores = statistics.median(each.cpu / each.wall for each in timings)
    return f"{wall:.2f} s untraced, with {cores:.1f} cores busy"


def losses(workload: Workload, rounds: Rounds) -> list[str]:
    lost = {name: sum(each.recorded.lost for each in batches_of(name, own)) for name, own in rounds.items()}
    return [f"{name} lost {events} events on {workload.name}" for name, events in lost.items() if events]


def compare(context: BenchContext, workload: Workload, tracers: Sequence[Tracer]) -> Rounds:
    def batch(tracer: Tracer, bracketed: bool) -> Batch:
        repeats = 1 if not bracketed else SLOW_REPEATS if tracer.slow else SLOW_REPEATS // 2
        # Only the slow tracers need the cgroup, and entering one takes milliseconds.
        with tracer.attached():
            timing = time_batch(workload, repeats, tracer.wrapper, context.cgroup if bracketed else None)
        return Batch(timing, consume(context.state))

    quick, slow = (functools.partial(batch, bracketed=bracketed) for bracketed in (False, True))
    return take_rounds(tracers, quick, slow, context.seconds or SECONDS)


def measure(context: BenchContext) -> None:
    tracers, lost = wrapping_arms(context), []
    context.clear_state()
    for name in context.chosen_workloads(list(WORKLOADS)):
        progress(f"overhead on {name}")
        workload = prepare(context, name)
        rounds = compare(context, workload, tracers)
        rows = [row(tracer.name, rounds[tracer.name]) for tracer in tracers[1:]]
        print_table(f"Overhead on `{name}`: {describe_untraced(rounds)}", HEADER, rows)
        lost += losses(workload, rounds)
    if lost:
        raise LimitError("; ".join(lost))
