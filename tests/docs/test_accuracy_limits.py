"""The accuracy benchmark fails at the limits that docs/benchmarks.md states."""

import pytest
from accuracy import broken_limits
from whole_builds import Run

EXACT = {"cpu_s": 100, "system_s": 52, "overhead_s": 2, "kernel_s": 50, "lost": 0}


@pytest.mark.parametrize(
    ("change", "broken"),
    [
        ({"kernel_s": 54.9, "system_s": 53.5}, None),
        ({"kernel_s": 45.1}, None),
        ({"kernel_s": 55.1}, "kernel_s is off by +10.2%"),
        ({"kernel_s": 44.9}, "kernel_s is off by -10.2%"),
        ({"system_s": 50}, "system_s is off by -3.8%"),
        ({"lost": 2}, "2 events were lost"),
    ],
)
def test_a_figure_outside_its_limit_is_named(change, broken):
    found = broken_limits([Run(wall=60, system=52, recorded=EXACT | change)])
    assert [text.split(",")[0] for text in found] == ([broken] if broken else [])


def test_a_crowded_host_is_held_to_perf_s_system_time():
    assert not broken_limits([Run(60, 40, EXACT, system_by_perf=52)], crowded=True)
    (broken,) = broken_limits([Run(60, 52, EXACT, system_by_perf=42)], crowded=True)
    assert broken.startswith("kernel_s is off by +25.0%")
