"""The critical path and the idle stretches of builds whose shape is known."""

import os

import pytest
from harness import ktrace, pick, record, report, rows, write_files
from live import build, recording

pytestmark = pytest.mark.alone

DIAMOND = """\
last: long short
\tcat long short >$@; sleep 0.3
long: first
\tsleep 1; touch $@
short: first
\tsleep 0.1; touch $@
first:
\t$(MAKE) -C sub
"""


def write_diamond():
    write_files({"Makefile": DIAMOND, "sub/Makefile": "inner:\n\tsleep 0.3\n"})


def recipes_of(chain):
    return [row["name"] for row in chain if not row["name"].startswith("(")]


def test_the_critical_path_goes_through_the_longest_recipes():
    write_diamond()
    done = record("make", "-j4")
    table = report("chain")
    assert recipes_of(table["rows"]) == ["inner", "long", "last"]
    links = {row["name"]: pick(row, ["after", "inferred"]) for row in table["rows"]}
    assert links["long"] == {"after": "input", "inferred": False}
    assert links["last"] == {"after": "input", "inferred": False}
    covered = sum(row["chain_s"] for row in table["rows"])
    assert abs(covered - max(row["end_s"] for row in table["rows"])) < 1e-6
    assert "it waited longest for long" in done.stderr
    assert "longest for long" in " ".join(ktrace("report", "--by", "chain").stdout.split())
    assert recipes_of(rows("chain", "--recipe", "l*")) == ["long", "last"]


def test_a_build_that_sleeps_leaves_the_cores_idle():
    write_diamond()
    record("make", "-j4", preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]))
    longest = max(rows("idle"), key=lambda row: row["wall_s"])
    assert pick(longest, ["name", "cores"]) == {"name": "long", "cores": 1}
    assert longest["wall_s"] > 0.5 and longest["busy_cores"] < 0.5


@pytest.mark.slow
def test_each_package_of_a_live_recording_has_a_chain(cgroup):
    write_diamond()
    with recording(*cgroup.flags):
        for package in ("zlib", "lua"):
            build(cgroup, package, "make", "-B", "-j4")
    for package in ("zlib", "lua"):
        assert recipes_of(rows("chain", "rec", "--package", package))[-2:] == ["long", "last"]
