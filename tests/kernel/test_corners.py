"""Places where the kernel does not do the obvious thing."""

import os
import resource
import subprocess
import time
from pathlib import Path

import pytest
from harness import EXTREMES, KTRACE, by_name, record, report, rows, run, total, wait_until


@pytest.mark.guest_core
def test_the_workers_of_an_io_uring_are_threads_of_its_process():
    record(EXTREMES, "io-workers", "500")
    table = report("process")
    (row,) = table["rows"]
    assert row["cpu_s"] >= 0.5 and row["running"] == 0
    assert table["meta"]["warnings"] == []
    workers = by_name("syscall")["(io_uring)"]["kernel_s"]
    assert row["cpu_s"] / 2 < workers <= min(row["io_s"], row["cpu_s"])


@pytest.mark.guest_core
def test_the_teardown_of_a_killed_process_is_timed():
    """Before 6.16, sched_process_exit comes after the memory has gone."""
    script = f"for n in 1 2 3; do {EXTREMES} fill-and-end 100; {EXTREMES} fill-and-end -100; done; true"
    record("sh", "-c", script)
    ends = [row for row in rows("process") if row["name"] == "extremes"]
    exited, killed = ([row["exit_s"] for row in ends if row["signal"] == how] for how in (None, 15))
    # Noise only adds time, so the quickest exit is nearest to the true cost, and every kill is held to it.
    assert len(killed) == 3 and all(seconds > min(exited) / 3 for seconds in killed)


@pytest.mark.guest_core
def test_a_frozen_process_is_not_waiting_for_a_fault(cgroup):
    spin = cgroup.command("dash", "-c", "echo $$ >pid; while :; do :; done")
    tracer = subprocess.Popen([KTRACE, "-q", "--source", "bpf", "--", *spin])
    wait_until(lambda: Path("pid").exists() and Path("pid").read_text())
    (cgroup.folder / "cgroup.freeze").write_text("1")
    time.sleep(1)
    (cgroup.folder / "cgroup.freeze").write_text("0")
    (cgroup.folder / "cgroup.kill").write_text("1")
    tracer.wait(60)
    assert by_name("syscall")["(fault)"]["wait_s"] < 0.5


@pytest.mark.guest_core
def test_perf_still_sees_the_tracepoints_of_detail_lookups():
    event = "tracing/events/syscalls/sys_enter_access/id"
    count = f"mount -t tracefs none tracing && exec {EXTREMES} count-with-perf $(cat {event})"
    os.mkdir("tracing")
    assert record("unshare", "--mount", "sh", "-c", count, flags=["--detail", "lookups"]).stdout == "100\n"


def test_a_time_namespace_shifts_no_time():
    done = run("unshare", "--time", "--monotonic", "90000", "--fork", KTRACE, "--", "sleep", "0.2")
    assert done.returncode == 0, done.stderr
    assert 0.2 <= total("wall_s") < 60


def test_a_low_limit_on_samples_gets_the_slowest_clock():
    Path("limit").write_text("1\n")
    script = f"""mount --bind limit /proc/sys/kernel/perf_event_max_sample_rate &&
        exec {KTRACE} --source bpf --detail sampled -- true"""
    assert run("unshare", "--mount", "sh", "-c", script).returncode == 0
    assert round(1 / report("tool")["meta"]["recordings"][0]["costs"]["sample_period_s"]) == 101


def test_a_low_limit_on_descriptors_is_raised_for_the_probes_alone():
    def lower():
        resource.setrlimit(resource.RLIMIT_NOFILE, (20, 1024))

    assert record("dash", "-c", "ulimit -n", preexec_fn=lower).stdout == "20\n"
    assert total("fault_s") > 0
