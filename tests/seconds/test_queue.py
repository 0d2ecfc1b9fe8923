"""Time spent waiting for a CPU: behind the build's own threads, behind other work, and under a CPU limit."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import EXTREMES, SCENES, by_name, record, report, rows, sources_by_tier
from live import build, live_sources, recording

pytestmark = pytest.mark.alone

CPU = min(os.sched_getaffinity(0))
PINNED = ["taskset", "-c", str(CPU)]

# It makes no system call as it works. Under ptrace, a stop is neither running nor queueing.
WORK = ["awk", "BEGIN { for (i = 0; i < 1e7; i++) sum += i }"]

each_source = sources_by_tier(bpf="quick", ptrace="slow", connector="slow", proc="slow")


def pin():
    os.sched_setaffinity(0, [CPU])


@pytest.fixture
def hogs():
    """Three processes outside the recording that want the same CPU."""
    started = [subprocess.Popen([SCENES, "burn", "60000000"], preexec_fn=pin) for _ in range(3)]
    yield
    for hog in started:
        hog.kill()
        hog.wait()


@pytest.fixture
def fifth_of_a_cpu(cgroup):
    """A cgroup with that limit. The CPU controller is in the first version's hierarchy on some hosts."""
    if (cgroup.folder / "cpu.max").exists():
        (cgroup.folder / "cpu.max").write_text("10000 50000")
        yield cgroup.folder
        return
    entries = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    own = [f"/sys/fs/cgroup/{names}{path}" for _, names, path in entries if "cpu" in names.split(",")]
    if not own:
        pytest.skip("needs the cpu controller beneath its own cgroup")
    folder = Path(tempfile.mkdtemp(prefix="ktrace-test-", dir=own[0]))
    (folder / "cpu.cfs_period_us").write_text("50000")
    (folder / "cpu.cfs_quota_us").write_text("10000")
    yield folder
    folder.rmdir()


def assert_it_only_ran_or_queued(row):
    assert row["queue_s"] > 2 * row["cpu_s"]
    assert row["cpu_s"] + row["queue_s"] == pytest.approx(row["wall_s"], rel=0.2)


def assert_no_core_is_called_idle(done):
    table = report("idle")
    assert sum(row["wall_s"] for row in table["rows"]) < table["meta"]["wall_s"] / 4
    assert any("the build queued for" in text for text in table["meta"]["warnings"])
    assert "the build queued for" in " ".join(done.stderr.split())


@each_source
def test_a_busy_host_makes_a_build_queue(hogs):
    done = record(*PINNED, *WORK)
    assert_it_only_ran_or_queued(by_name("tool")["awk"])
    assert_no_core_is_called_idle(done)


@each_source
def test_a_cpu_limit_makes_a_build_queue(fifth_of_a_cpu):
    done = record("sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', fifth_of_a_cpu, *WORK)
    assert_it_only_ran_or_queued(by_name("tool")["awk"])
    assert_no_core_is_called_idle(done)


@each_source
def test_the_waits_of_threads_add_up_though_they_have_ended():
    record(*PINNED, EXTREMES, "spinning-threads", "500")
    row = by_name("tool")["extremes"]
    assert 5 * row["cpu_s"] < row["queue_s"] < 8 * row["wall_s"]


@each_source
def test_sleeping_is_not_queueing_and_a_child_s_wait_is_its_own(hogs):
    record("dash", "-c", f"sleep 1; {' '.join(PINNED)} {SCENES} burn 200000; true")
    tools = by_name("tool")
    assert (
        tools["scenes"]["queue_s"] > 0.4 and max(tools[name]["queue_s"] for name in ("sleep", "dash")) < 0.3
    )


@pytest.mark.slow
@live_sources
def test_a_live_recording_counts_each_wait_once(cgroup, hogs):
    with recording(*cgroup.flags):
        build(cgroup, "zlib", *PINNED, SCENES, "burn", "800000")
    (row,) = (row for row in rows("tool", "rec") if row["name"] == "scenes")
    assert_it_only_ran_or_queued(row)
