"""Orders the runs of several tracers so that a host's drifting speed favours none, and compares them.

A shared host drifts within seconds by more than the probes cost. So a figure is only ever compared with
another of the same short round, and precision comes from the number of rounds.
"""

import random
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from tracers import BASELINE, FLOOR_ARM, Tracer

Sample = TypeVar("Sample")
Figures = dict[str, float]  # One round's figure for each tracer in it.

SLOW_SHARE = 0.25  # Of the budget, for the tracers that take seconds to start or stop.


def within(seconds: float) -> Iterator[int]:
    """Counts from 0 for as long as another step of the mean length would fit, and at least once."""
    start, steps = time.monotonic(), 0
    while steps == 0 or (time.monotonic() - start) * (steps + 1) / steps <= seconds:
        yield steps
        steps += 1


def shuffled_rounds(
    tracers: Sequence[Tracer], sample: Callable[[Tracer], Sample], seconds: float
) -> list[dict[str, list[Sample]]]:
    """Every tracer once in each round, in a seeded order."""
    shuffle = random.Random(1)
    return [
        {tracer.name: [sample(tracer)] for tracer in shuffle.sample(tracers, len(tracers))}
        for _ in within(seconds)
    ]


def bracketed_rounds(
    tracers: Sequence[Tracer], sample: Callable[[Tracer], Sample], seconds: float
) -> list[dict[str, list[Sample]]]:
    """A round for each tracer, with the floor and an untraced run just before it and just after."""
    shuffle, references = random.Random(1), [BASELINE, FLOOR_ARM]
    rounds = []
    for _ in within(seconds):
        # Neighbours share the runs between them. One tracer's rounds share none, and so stay independent.
        before = {each.name: sample(each) for each in shuffle.sample(references, 2)}
        for tracer in shuffle.sample(tracers, len(tracers)):
            own = sample(tracer)
            after = {each.name: sample(each) for each in shuffle.sample(references, 2)}
            rounds.append({tracer.name: [own]} | {name: [before[name], after[name]] for name in before})
            before = after
    return rounds


def take_rounds(
    tracers: Sequence[Tracer],
    sample: Callable[[Tracer], Sample],
    slow_sample: Callable[[Tracer], Sample],
    seconds: float,
) -> dict[str, list[dict[str, list[Sample]]]]:
    """Returns the rounds in which each tracer is judged. Slow tracers are kept out of the others' rounds."""
    quick, slow = [each for each in tracers if not each.slow], [each for each in tracers if each.slow]
    share = SLOW_SHARE if set(quick) - {BASELINE, FLOOR_ARM} else 1 - SLOW_SHARE
    slow_seconds = seconds * share if slow else 0
    main = shuffled_rounds(quick, sample, seconds - slow_seconds)
    apart = bracketed_rounds(slow, slow_sample, slow_seconds) if slow else []
    return {
        tracer.name: [each for each in apart if tracer.name in each] if tracer.slow else main
        for tracer in tracers
    }


def figures(rounds: list[dict[str, list[Sample]]], value: Callable[[Sample], float]) -> list[Figures]:
    return [{name: statistics.mean(map(value, samples)) for name, samples in each.items()} for each in rounds]


def points_over(rounds: list[Figures], name: str, reference: str) -> list[float]:
    """In each round, what a tracer adds to the reference, in percent of the untraced figure."""
    return [100 * (each[name] - each[reference]) / each[BASELINE.name] for each in rounds]
