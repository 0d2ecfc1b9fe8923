"""ktrace-replay saves a real build, under ptrace so that it needs no root, and plays it."""

import json
import os
import stat
from pathlib import Path

import pytest
from harness import ROOT, report, rows, run, total, write_files

REPLAY = ROOT / "build/tools/ktrace-replay"
SOURCES = {f"{stem}.c": '#include "a.h"\n' for stem in "abc"} | {"include/a.h": "int a(void);\n"}
MAKEFILE = "all: a.o b.o c.o\n%.o: %.c\n\tgcc -I$(CURDIR)/unused -Iinclude -c $< -o $@\n"


def save(*command, code=0, **options):
    done = run(REPLAY, "save", "-o", "stream", "--source", "ptrace", "--", *command, **options)
    assert done.returncode == code, done.stderr


def play(*arguments):
    done = run(REPLAY, "play", "stream", *arguments)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture
def saved_make():
    write_files(SOURCES | {"Makefile": MAKEFILE, "unused/other.h": ""})
    save("make", "-j2")


def test_one_copy_gives_the_rows_of_the_real_recording(saved_make):
    costs = play("-o", "played.db")
    assert costs["losses"] == {}
    assert min(costs[key] for key in ("events", "events_per_s", "cpu_s", "peak_memory_bytes")) > 0
    assert 0 < costs["copying_cpu_s"] < costs["reader_cpu_s"]
    assert {"a.o", "b.o", "c.o"} < {row["name"] for row in rows("recipe", "played.db")}
    for view in ("recipe", "compile", "tool", "process", "syscall", "dir"):
        assert rows(view, "played.db") == rows(view, "stream.db"), view


def test_copies_multiply_the_sums_and_share_only_system_directories(saved_make, here):
    play("--copies", "5", "--at-once", "2", "-o", "five.db")
    for key, view in (
        ("processes", "recipe"),
        ("syscalls", "tool"),
        ("open_failed", "compile"),
        ("misses", "dir"),
    ):
        assert total(key, view, "five.db") == 5 * total(key, view, "stream.db") > 0
    assert len(rows("recipe", "five.db")) == 5 * len(rows("recipe", "stream.db"))
    dirs = {row["name"]: row["origin"] for row in rows("dir", "five.db")}
    assert [dirs[f"{prefix}{here}/unused"] for prefix in ("", "/copy-1", "/copy-4")] == ["-I"] * 3
    assert not [name for name in dirs if name.startswith("/copy-1/usr")]


def test_a_live_replay_has_segments_at_virtual_times(saved_make):
    times = ["--every", "1m", "--start", "2030-01-01T00:00:00Z", "--rotate-every", "1m"]
    play("--copies", "3", *times, "--commit-every", "20s", "--live", "-o", "folder")
    starts = sorted(name.split("-")[-3] for name in os.listdir("folder"))
    assert starts == ["20300101T000000Z", "20300101T000100Z", "20300101T000200Z"]
    assert report("tool", "folder")["meta"]["complete"]
    one = total("syscalls", "tool", "stream.db")
    assert total("syscalls", "tool", "folder") == 3 * one
    assert total("syscalls", "tool", "folder", "--since", "2030-01-01T00:01:30Z") == one


def test_memory_does_not_grow_with_the_copies_that_have_ended():
    save("true")
    few, many = (play("--copies", str(copies), "-o", f"{copies}.db") for copies in (500, 5000))
    assert many["events"] == 10 * few["events"]
    # Each copy's read buffer alone has 16 KiB, which would add 70 MiB.
    assert many["peak_memory_bytes"] < few["peak_memory_bytes"] + (8 << 20)


def test_a_stream_is_private_and_holds_no_secret():
    recipe = "-ls --password=arg5ecret $$API_TOKEN; mkdir $$API_TOKEN; cd $$API_TOKEN; false"
    write_files({"Makefile": f"all: t-$(API_TOKEN)\nt-%:\n\t{recipe}\n\tfalse\n"})
    environment = os.environ | {"API_TOKEN": "env5ecret", "OTHER": "other5ecret"}
    save("make", "LICENSE=make5ecret", code=2, env=environment)
    stream = Path("stream").read_bytes()
    assert b"5ecret" not in stream
    assert b"t-***" in stream
    assert stat.S_IMODE(os.stat("stream").st_mode) == 0o600


def test_a_bad_stream_is_refused_before_anything_is_written():
    save("true")
    Path("cut").write_bytes(Path("stream").read_bytes()[:-1])
    for name, cause in (
        ("cut", "is cut short"),
        ("stream.db", "is not a stream"),
        ("missing", "No such file"),
    ):
        done = run(REPLAY, "play", name, "-o", "played.db")
        assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
        assert not Path("played.db").exists()
