"""However `ktrace bench` ends, the host is as it was."""

import json
import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
from harness import KTRACE, ktrace, wait_until

pytestmark = pytest.mark.alone


def loop_devices(folder):
    found = []
    for file in Path("/sys/block").glob("loop*/loop/backing_file"):
        with suppress(OSError):
            found += [file] if folder.name in file.read_text() else []
    return found


def members(cgroup):
    return [pid for file in cgroup.folder.rglob("cgroup.procs") for pid in file.read_text().split()]


def own_cgroups():
    """The cgroups that a run has made beneath the test's own, in every hierarchy."""
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    places = {line.split(":", 2)[2][1:] for line in Path("/proc/self/cgroup").read_text().splitlines()}
    return [
        made
        for words in mounts
        for place in places
        if words[2].startswith("cgroup")
        for made in Path(words[1], place).glob("ktrace-bench-*")
    ]


def start(cgroup, experiment):
    Path("work").mkdir()
    return cgroup.start(
        *[KTRACE, "bench", experiment, "--dir", "work", "--format", "json"],
        stdout=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def leftovers(cgroup, here):
    made = [*cgroup.folder.glob("ktrace-bench-*"), *own_cgroups()]
    return [*Path("work").iterdir(), *loop_devices(here), *made, *members(cgroup)]


def wait_for_setup(cgroup, here, experiment):
    if experiment == "reflink":
        wait_until(lambda: loop_devices(here))
        assert str(here) not in Path("/proc/self/mounts").read_text()
    else:
        wait_until(lambda: list(cgroup.folder.glob("ktrace-bench-*")) and len(members(cgroup)) > 250)


@pytest.mark.parametrize("experiment", ["reflink", "iter"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_to_the_whole_job_leaves_nothing(cgroup, here, experiment, number):
    process = start(cgroup, experiment)
    wait_for_setup(cgroup, here, experiment)
    os.killpg(process.pid, number)
    output = process.communicate(timeout=120)[0]
    assert process.returncode == -number
    wait_until(lambda: not leftovers(cgroup, here))
    if number == signal.SIGINT:
        table = json.loads(output)
        assert not table["meta"]["complete"]
        assert table["rows"][-1]["skipped"] == "the run was interrupted"


def test_when_the_supervisor_is_killed_too_the_next_run_clears_its_empty_folders(cgroup, here):
    process = start(cgroup, "iter")
    wait_for_setup(cgroup, here, "iter")
    (cgroup.folder / "cgroup.kill").write_text("1")
    process.communicate(timeout=120)
    wait_until(lambda: "populated 0" in (cgroup.folder / "cgroup.events").read_text())
    assert list(Path("work").iterdir())
    Path("work/ktrace-bench-mine").mkdir(0o700)
    Path("work/ktrace-bench-mine/notes").touch()
    assert ktrace("bench", "--quick", "T6", "--dir", "work").returncode == 0
    assert leftovers(cgroup, here) == [Path("work/ktrace-bench-mine")]
    assert Path("work/ktrace-bench-mine/notes").exists()


@pytest.mark.slow
def test_idle_processes_are_never_awake_all_at_once():
    process = subprocess.Popen([KTRACE, "bench", "--quick", "iter"], stdout=subprocess.DEVNULL)
    counts = []
    while process.poll() is None:
        counts.append([int(word) for word in Path("/proc/loadavg").read_text().split()[3].split("/")])
        time.sleep(0.005)
    runnable, existing = map(max, zip(*counts, strict=True))
    assert existing > 10000 and runnable < 2000
