"""What holds of seconds by cause on any machine, an emulated one too."""

import pytest
from harness import (
    CAUSES,
    KTRACE,
    PLANTS,
    SCENES,
    by_name,
    ktrace,
    record,
    report,
    rows,
    run,
    total,
    warns_once,
)

PERF_EVENT_OPEN = 298


@pytest.mark.guest_core
def test_a_sleep_is_waiting_alone():
    record("/usr/bin/dash", "-c", "sleep 1; true")
    sleep = by_name("syscall")["clock_nanosleep"]
    assert 0.99 <= sleep["wait_s"] <= report("tool")["meta"]["wall_s"]
    assert sleep["kernel_s"] < sleep["wait_s"] / 50
    tools = by_name("tool")
    assert tools["sleep"]["wait_s"] >= 0.99 and tools["sleep"]["child_wait_s"] == 0
    assert tools["dash"]["child_wait_s"] >= 0.99 > tools["dash"]["wait_s"]


def test_a_call_that_ends_on_another_cpu_is_still_itself():
    for _ in range(4):
        record(PLANTS, "hop", "2000")
        assert by_name("syscall")["sched_setaffinity"]["syscalls"] == 2000


@pytest.mark.guest_core
def test_each_view_adds_up_to_the_same_seconds():
    record(SCENES, "storm", "20", "/bin/sh", "-c", f"{SCENES} threads 5; sleep 0.01")
    for key in ["kernel_s", "wait_s", "child_wait_s"]:
        sums = [total(key, view) for view in ("recipe", "tool", "process", "syscall")]
        assert sums == pytest.approx([sums[0]] * 4) and sums[0] > 0


@pytest.mark.guest_core
def test_the_causes_of_each_process_add_up():
    record(SCENES, "storm", "20", SCENES, "threads", "5")
    for row in rows("process"):
        assert row["kernel_s"] == pytest.approx(sum(row[cause] for cause in CAUSES))
        assert row["unexplained_s"] == pytest.approx(
            row["system_s"] - row["kernel_s"] - row["overhead_s"], abs=1e-9
        )
        assert min(row[key] for key in ("fault_s", "spawn_s", "exit_s", "startup_s")) > 0
    calls = by_name("syscall")
    assert calls["(fault)"]["kernel_s"] == pytest.approx(total("fault_s"))
    assert calls["(exit)"]["kernel_s"] == pytest.approx(total("exit_s"))


@pytest.mark.guest_core
@pytest.mark.parametrize("detail", ["process", "sampled", "lookups", "count", "full"])
def test_what_a_detail_does_not_measure_is_null(detail):
    record(PLANTS, "stat", "100", "/no/such/file", flags=["--detail", detail])
    table = report("tool")
    (row,) = table["rows"]
    assert table["meta"]["overhead_s"] == pytest.approx(row["overhead_s"]) and row["overhead_s"] > 0
    assert all((row[key] is not None) == (detail in ("sampled", "full")) for key in [*CAUSES, "kernel_s"])
    assert (row["wait_s"] is not None) == (detail == "full")
    assert (row["kernel_error_s"] is not None) == (detail == "sampled")
    assert (row["stat"] is not None) == (detail not in ("process", "sampled"))
    blame = report("dir")
    assert bool(blame["rows"]) == (detail == "full")
    assert bool(blame["meta"]["warnings"]) == (detail != "full")


def test_the_clock_finds_a_loop_of_lookups():
    record(PLANTS, "stat", "60000", "/." * 300, flags=["--detail", "sampled"])
    (row,) = rows("tool")
    assert max(CAUSES, key=row.get) == "lookup_s"


@pytest.mark.guest_core
def test_without_perf_events_faults_are_counted_but_not_timed():
    denied = [PLANTS, "deny", str(PERF_EVENT_OPEN), KTRACE, "--source", "bpf", "--names", "infer"]
    assert run(*denied, "--", "true").returncode == 0
    table = report("tool")
    (row,) = table["rows"]
    assert (row["fault_s"], row["kernel_s"]) == (None, None) and row["faults"] > 0 and row["spawn_s"] > 0
    assert warns_once(table, "perf event")
    done = run(*denied, "--detail", "sampled", "--", "true")
    assert done.returncode == 125 and "perf_event_paranoid" in done.stderr


def test_paths_need_full_detail():
    done = ktrace("--paths", "--detail", "count", "--", "true")
    assert done.returncode == 125 and "--detail full" in done.stderr
