"""Seconds land under the right cause. These compare shares within one run, so speed does not matter."""

import pytest
from harness import PLANTS, by_name, record, rows

pytestmark = pytest.mark.alone

ONE_THING = [
    ("lookup_s", ["stat", "400000", "/usr/include/no-such-header.h"]),
    ("io_s", ["read", "10000"]),
    ("io_s", ["fstat", "1000000"]),
    ("memory_s", ["map", "150000"]),
    ("fault_s", ["fault", "400000"]),
    ("other_s", ["getppid", "2000000"]),
]


@pytest.mark.parametrize("detail", ["full", "sampled"])
@pytest.mark.parametrize(("cause", "plant"), ONE_THING)
def test_a_program_that_does_one_thing(cause, plant, detail):
    record(PLANTS, *plant, flags=["--detail", detail])
    (row,) = rows("tool")
    print(plant[0], detail, row[cause] / row["kernel_s"])
    assert row[cause] >= 0.85 * row["kernel_s"] > 0


def test_a_failed_exec_is_a_lookup():
    record(PLANTS, "exec", "20000", "/no/such/program")
    (row,) = rows("tool")
    assert row["lookup_s"] >= 0.85 * row["kernel_s"]


def test_a_child_that_only_exits():
    record(PLANTS, "exit", "100000")
    (child,) = (row for row in rows("process") if not row["execs"])
    print("exit", child["exit_s"] / child["kernel_s"])
    assert child["exit_s"] >= 0.85 * child["kernel_s"]


@pytest.mark.slow
def test_forks_from_a_large_parent_are_spawning():
    record(PLANTS, "fork", "1200")
    (parent,) = (row for row in rows("process") if row["execs"])
    print("spawn", parent["spawn_s"] / parent["kernel_s"])
    assert parent["spawn_s"] >= 0.85 * parent["kernel_s"]


def test_a_fault_that_reads_the_disk_waits(here):
    (here / "data").write_bytes(b"x" * 4096 * 500)
    record(PLANTS, "major", "500", "data")
    (row,) = rows("tool")
    if row["major_faults"] < 250:
        pytest.skip("the temporary folder is not on a disk")
    assert by_name("syscall")["(fault)"]["wait_s"] > 0
    # Not against cpu_s, which leaves out what a hypervisor steals; enter-to-exit timing includes it.
    assert row["kernel_s"] + row["wait_s"] < row["wall_s"] * 1.1
