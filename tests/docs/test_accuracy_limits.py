"""The accuracy benchmark fails at the limits that docs/benchmarks.md states."""

import pytest
from accuracy import broken_limits
from overhead import Run

EXACT = {"cpu_s": 100, "system_s": 52, "overhead_s": 2, "kernel_s": 50, "lost": 0}


@pytest.mark.parametrize(
    ("change", "stolen", "broken"),
    [
        ({"kernel_s": 54.9, "system_s": 53.5}, 0, None),
        ({"kernel_s": 55.1}, 0, "kernel_s is off by +10.2%"),
        ({"kernel_s": 57.4}, 5, None),
        ({"kernel_s": 57.6}, 5, "kernel_s is off by +15.2%"),
        ({"kernel_s": 44.9}, 5, "kernel_s is off by -10.2%"),
        ({"system_s": 50}, 5, "system_s is off by -3.8%"),
        ({"lost": 2}, 0, "2 events were lost"),
    ],
)
def test_a_figure_outside_its_limit_is_named(change, stolen, broken):
    found = broken_limits([Run(wall=60, system=52, recorded=EXACT | change)], stolen)
    assert [text.split(",")[0] for text in found] == ([broken] if broken else [])
