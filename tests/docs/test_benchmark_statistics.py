"""The benchmark's rounds and intervals find a known cost under drift, and say when they cannot."""

import itertools
import math
import random
import statistics

import pytest
import rounds
from estimates import coverage_row
from overhead import Batch, losses, stated_overhead
from recordings import Recorded
from tables import median_interval, with_median_interval
from tracers import BASELINE, FLOOR_ARM, SECOND_BASELINE, Tracer
from workloads import Timing, Workload

FULL, SLOW = Tracer("full"), Tracer("slow", slow=True)
COSTS = {"none": 1, "none-again": 1, "floor": 1.03, "full": 1.045, "slow": 1.08}


@pytest.fixture
def a_round_a_second(monkeypatch):
    monkeypatch.setattr(rounds, "within", lambda seconds: range(int(seconds)))


# The ranks are those of the sign test's published tables.
@pytest.mark.parametrize(
    ("count", "ranks"), [(5, None), (6, (1, 6)), (9, (2, 8)), (20, (6, 15)), (100, (40, 61))]
)
def test_the_interval_of_a_median_has_the_ranks_of_the_sign_test(count, ranks):
    assert median_interval(range(count, 0, -1)) == ranks


def test_too_few_rounds_give_no_interval():
    assert with_median_interval([1, 2, 9], 1) == "2.0 (too few rounds)"


def test_a_budget_ends_before_the_step_that_would_pass_it(monkeypatch):
    now = 0
    monkeypatch.setattr(rounds.time, "monotonic", lambda: now)
    for _ in rounds.within(10):
        now += 3
    assert now == 9


@pytest.mark.usefixtures("a_round_a_second")
def test_rounds_find_a_small_cost_under_a_large_drift():
    noise, ticks = random.Random(2), itertools.count()

    def sample(tracer):
        return COSTS[tracer.name] * (1 + 0.3 * math.sin(next(ticks) / 50)) * noise.gauss(1, 0.01)

    taken = rounds.take_rounds([BASELINE, SECOND_BASELINE, FLOOR_ARM, FULL, SLOW], sample, sample, 800)
    for name, reference, points in [("none-again", "none", 0), ("full", "floor", 1.5), ("slow", "none", 8)]:
        found = rounds.points_over(rounds.figures(taken[name], float), name, reference)
        assert statistics.median(found) == pytest.approx(points, abs=0.3)


@pytest.mark.usefixtures("a_round_a_second")
def test_a_slow_tracer_runs_apart_between_its_references():
    ticks = itertools.count()

    def sample(_):
        return next(ticks)

    taken = rounds.take_rounds([BASELINE, FLOOR_ARM, FULL, SLOW], sample, sample, 40)
    assert {frozenset(each) for each in taken["full"]} == {frozenset(["none", "floor", "full"])}
    assert len(taken["slow"]) == 10
    for each in taken["slow"]:
        assert sorted(tick - each["slow"][0] for tick in each["none"] + each["floor"]) == [-2, -1, 1, 2]


def test_overhead_s_is_compared_only_with_a_cost_that_the_clock_shows():
    batches = [Batch(Timing(1, 2), Recorded(overhead_percent=2))]
    assert stated_overhead(batches, [2, 3, 4, 4, 5, 8]) == ["2.0", "0.50 (0.25 to 1.00)"]
    assert stated_overhead(batches, [-1, 3, 4, 4, 5, 8]) == ["2.0", ""]


def test_lost_events_are_named_with_their_tracer():
    taken = [{"none": [Batch(Timing(1, 2), Recorded())], "full": [Batch(Timing(1, 2), Recorded(lost=3))]}] * 2
    assert losses(Workload("c", "make"), {"none": taken, "full": taken}) == ["full lost 6 events on c"]


def test_an_estimate_is_judged_by_its_own_error():
    estimates = [
        {"open": 110, "open_error": 10},
        {"open": 95, "open_error": 4},
        {"open": 70, "open_error": 40},
    ]
    assert coverage_row("open", {"open": 100}, estimates)[2] == "2 of 3"
