"""Runs `ktrace live`, on no process but the test's own."""

import os
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import harness
import pytest
from harness import KTRACE, run, wait_until

live_sources = pytest.mark.parametrize("source", ["bpf", "connector", "proc"], indirect=True)


class Cgroup:
    def __init__(self):
        mounts = map(str.split, Path("/proc/self/mounts").read_text().splitlines())
        self.mount = Path(next(words[1] for words in mounts if words[2] == "cgroup2"))
        own = Path("/proc/self/cgroup").read_text().split("0::/")[1].strip()
        self.folder = Path(tempfile.mkdtemp(prefix="ktrace-test-", dir=self.mount / own))
        self.flags = ["--cgroup", str(self.folder)]

    def command(self, *words, below=""):
        (self.folder / below).mkdir(exist_ok=True)
        return ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', self.folder / below, *words]

    def run(self, *words, below="", code=0, **options):
        done = run(*self.command(*words, below=below), **options)
        assert done.returncode == code, done.stderr
        return done

    def start(self, *words, **options):
        return subprocess.Popen(self.command(*words), **options)

    def remove(self):
        (self.folder / "cgroup.kill").write_text("1")
        wait_until(lambda: "populated 0" in (self.folder / "cgroup.events").read_text())
        for folder, _, _ in os.walk(self.folder, topdown=False):
            os.rmdir(folder)


@contextmanager
def memory_cgroup(limit):
    """Yields the cgroup.procs of a memory cgroup beneath the test's own."""
    own = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    if "memory" in own:
        parent, limits = Path("/sys/fs/cgroup/memory" + own["memory"]), {"memory.limit_in_bytes": limit}
        limits["memory.swappiness"] = 0
    else:
        parent, limits = Path("/sys/fs/cgroup" + own[""]), {"memory.max": limit, "memory.swap.max": 0}
        try:
            (parent / "cgroup.subtree_control").write_text("+memory")
        except OSError as error:
            pytest.skip(f"cannot make a memory cgroup beneath the test's own: {error}")
    folder = parent / f"ktrace-test-{os.getpid()}"
    folder.mkdir()
    try:
        for name, value in limits.items():
            if (folder / name).exists():
                (folder / name).write_text(str(value))
        yield folder / "cgroup.procs"
    finally:
        folder.rmdir()


class Recorder:
    def __init__(self, process, log):
        self.process, self.log = process, log

    def stderr(self):
        return self.log.read_text(errors="replace")

    def wait_for_message(self, words):
        wait_until(lambda: words in self.stderr() or self.process.poll() is not None, 180)
        assert words in self.stderr()

    def signal(self, number):
        self.process.send_signal(number)


@contextmanager
def recording(*flags, folder="rec", under=(), program=KTRACE):
    """Records until the block ends, and checks for a clean stop, unless the test has killed it."""
    log = Path(tempfile.mkstemp(suffix=".log", dir=".")[1])
    source = [] if "--source" in flags else harness.SOURCE_FLAGS
    with log.open("w") as errors:
        process = subprocess.Popen([*under, program, "live", "-o", folder, *source, *flags], stderr=errors)
    recorder = Recorder(process, log)
    try:
        recorder.wait_for_message("ready: ")
        yield recorder
    finally:
        recorder.signal(signal.SIGCONT)
        recorder.signal(signal.SIGTERM)
        process.wait(120)
    assert process.returncode in (0, -signal.SIGKILL), recorder.stderr()


def started_in_shell(command, log):
    """Shell lines that start a recorder as $! and wait until it is ready. They print only if it fails."""
    # The log is made first, since the shell makes a background job's files only after it has forked.
    return f""": >{log}; {command} 2>{log} &
        until grep -q ^ready {log}; do kill -0 $! || {{ cat {log} >&2; exit 1; }}; sleep 0.1; done"""


def segments(folder="rec"):
    return sorted(Path(folder).glob("*.db"))


def assert_whole(folder="rec"):
    meta = harness.report("tool", folder)["meta"]
    assert (meta["lost"], meta["complete"]) == (0, True), meta


def uncounted_processes(folder="rec"):
    losses = harness.report("tool", folder)["meta"]["losses"]
    return sum(count for reason, count in losses.items() if reason.endswith("a process went uncounted"))


def write_builder():
    """A builder that takes a recipes/NAME.toml argument, and runs the rest of its arguments."""
    Path("hammer").write_text('#!/bin/sh\nshift\n"$@"\n')
    Path("hammer").chmod(0o755)
    return str(Path("hammer").resolve())


def until_exact(recording_path):
    """A shell line that loops until --detail light has counted a process of the package zlib in full."""
    tools = f"{KTRACE} report --by process --package zlib --format json {recording_path}"
    # A process that has no counts yet is not marked as estimated either.
    exact = '"syscalls":[1-9].*"estimated":false'
    return f"until {tools} | grep -q '{exact}'; do sleep 0.1; done"


def build(cgroup, package, *command, **options):
    cgroup.run(write_builder(), f"recipes/{package}.toml", *command, **options)
