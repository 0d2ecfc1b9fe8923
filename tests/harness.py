"""Runs the built ktrace as a user would."""

import atexit
import json
import os
import shutil
import stat
import struct
import subprocess
import tempfile
import time
from pathlib import Path

import pytest


def readable_by_all(program):
    """Tests run programs as other users too, so one in a private home is copied out of it."""
    path = Path(program).resolve()
    if not path.exists() or all(step.stat().st_mode & stat.S_IXOTH for step in (path, *path.parents)):
        return str(program)
    folder = tempfile.mkdtemp(prefix="ktrace-program-", dir="/var/tmp")
    atexit.register(shutil.rmtree, folder)
    copy = shutil.copy(path, folder)
    for each in (folder, copy):
        os.chmod(each, 0o755)
    return copy


ROOT = Path(__file__).resolve().parent.parent
KTRACE = readable_by_all(os.environ.get("KTRACE", ROOT / "build/ktrace"))
BARE64, BARE32, SCENES, SCENES_MUSL, PLANTS, EXTREMES, MEMORY = (
    readable_by_all(ROOT / "build/tests" / name)
    for name in ("bare64", "bare32", "scenes", "scenes-musl", "plants", "extremes", "memory")
)
FIXTURE = ROOT / "tests/golden/format-1.db"
NOBODY = 65534
# Tests run side by side, so each worker has a user of its own to watch.
UNUSED_UID = 1_000_000 + os.getpid()
LOOKUPS = ["stat", "open", "access", "readlink"]
LOOKUP_KEYS = [*LOOKUPS, *(key + "_failed" for key in LOOKUPS), "fstat"]
CAUSES = ["lookup_s", "io_s", "memory_s", "fault_s", "spawn_s", "exit_s", "other_s"]

# A stop under ptrace costs a guest a millisecond, so the longest loops are shorter there.
LOOP_SCALE = 0.1 if os.environ.get("KTRACE_EMULATED") else 1

AS_NOBODY = {"user": NOBODY, "group": NOBODY, "extra_groups": []}

# A test records with BPF, and never falls back, unless one of these marks gives it other sources too.
every_source = pytest.mark.parametrize("source", ["bpf", "ptrace", "connector", "proc"], indirect=True)
counting_sources = pytest.mark.parametrize("source", ["bpf", "ptrace"], indirect=True)
SOURCE_FLAGS = []

# For a test that knows a process by words which would be masked, or that fills a buffer with them.
ALL_ARGUMENTS = ["--arguments", "all"]
# For a recording that a test reads as a file, or as another user than the one who made it.
IN_FILE = ["-o", "ktrace.db"]

# The connector and polling race a program's end. `head -N` waits for input, so run(until=seen("-N")) keeps it
# alive until the source has recorded it. N tells one such program from another.
HEAD = "/usr/bin/head"


def sources_by_tier(**tiers):
    """Runs a test with each named source, in the tier that is given for it: quick, slow or exhaustive."""
    marks = {"quick": (), "slow": pytest.mark.slow, "exhaustive": pytest.mark.exhaustive}
    sources = [pytest.param(name, marks=marks[tier]) for name, tier in tiers.items()]
    return pytest.mark.parametrize("source", sources, indirect=True)


def run(*command, until=None, **options):
    """With `until`, the command's input is an empty pipe, which is closed once that function returns true."""
    if until:
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(command, text=True, errors="replace", **pipes, **options) as process:
            wait_until(lambda: process.poll() is not None or until())
            output = process.communicate(timeout=120)
        return subprocess.CompletedProcess(command, process.returncode, *output)
    options = {"capture_output": True, "text": True, "errors": "replace", "timeout": 1500} | options
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.run(
        [os.fspath(word) if isinstance(word, Path) else word for word in command], **options
    )


def ktrace(*arguments, **options):
    return run(KTRACE, *arguments, **options)


def record(*command, flags=(), code=0, **options):
    """Records into ./ktrace.db, and checks that nothing was lost."""
    output = [] if "-o" in flags else IN_FILE
    done = ktrace(*([] if "--source" in flags else SOURCE_FLAGS), *output, *flags, "--", *command, **options)
    assert done.returncode == code, done.stdout + done.stderr
    meta = report("tool")["meta"]
    assert (meta["lost"], meta["complete"]) == (0, True), meta
    return done


def recorded_source():
    return report("tool")["meta"]["recordings"][0]["source"]


def report(view, *arguments):
    done = ktrace("report", "--by", view, "--format", "json", *arguments)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def rows(view, *arguments):
    return report(view, *arguments)["rows"]


def processes_so_far(*arguments):
    """The rows of a recording that is still being written, or has yet to be created."""
    done = ktrace("report", "--by", "process", "--format", "json", *arguments)
    assert done.returncode in (0, 2), done.stderr
    return json.loads(done.stdout)["rows"] if done.returncode == 0 else []


def seen(word, *arguments, count=1):
    """A condition: the recording has so many processes with this word among their arguments."""
    return lambda: sum(word in (row["argv"] or []) for row in processes_so_far(*arguments)) >= count


def warns_once(table, words):
    return sum(words in warning for warning in table["meta"]["warnings"]) == 1


def recipes_named_by(how, *arguments):
    return {row["name"] for row in rows("recipe", *arguments) if row["named_by"] == how}


def by_name(view, *arguments):
    table = rows(view, *arguments)
    named = {row["name"]: row for row in table}
    assert len(named) == len(table), "two rows share a name"
    return named


def total(key, view="tool", *arguments):
    return sum(row[key] or 0 for row in rows(view, *arguments))


def findings(*arguments):
    done = ktrace("findings", "--format", "json", *arguments)
    assert done.returncode == 0, done.stderr
    return {row["name"]: row for row in json.loads(done.stdout)["rows"]}


def table_of(command, *arguments):
    done = ktrace(command, "--format", "json", *arguments)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def why(target, *arguments):
    (row,) = table_of("why", target, *arguments)["rows"]
    return row


def triggers(*arguments):
    """The number of recipes under each first cause. Files are given from the current directory."""
    here = os.getcwd() + "/"
    return {row["name"].removeprefix(here): row["recipes"] for row in rows("trigger", *arguments)}


def touch_later(*paths):
    """Makes files newer than all that has been written so far, and older than all that will be."""
    time.sleep(0.02)
    for path in paths:
        os.utime(path)
    time.sleep(0.02)


def pick(row, keys):
    return {key: row[key] for key in keys}


def write_files(texts):
    for name, text in texts.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def wait_until(condition, seconds=60):
    limit, pause = time.monotonic() + seconds, 0.01
    while not condition():
        assert time.monotonic() < limit, f"gave up waiting after {seconds} s"
        time.sleep(pause)
        pause = min(2 * pause, 0.1)  # Many conditions run a report.


def extra_tool(name):
    """A program that Debian 12 does not ship, from the folder that KTRACE_EXTRA_TOOLS names."""
    path = shutil.which(name, path=os.environ.get("KTRACE_EXTRA_TOOLS", ""))
    if path is None:
        pytest.skip(f"needs conda-forge's {name} in KTRACE_EXTRA_TOOLS; see docs/development.md")
    return path


def capable_copy(folder):
    """A copy of ktrace with file capabilities."""
    copy = shutil.copy(KTRACE, folder)
    net_admin, sys_admin, perfmon, bpf = 12, 21, 38, 39
    mask = sum(1 << number for number in (net_admin, sys_admin, perfmon, bpf))
    revision_2_and_effective = 0x02000001
    value = struct.pack("<5I", revision_2_and_effective, mask & 0xFFFFFFFF, 0, mask >> 32, 0)
    os.setxattr(copy, "security.capability", value)
    return copy
