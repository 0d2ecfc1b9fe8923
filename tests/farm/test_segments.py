"""A recorder's folder stays bounded and readable, whatever happens to the recorder or its disk."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import (
    FIXTURE,
    KTRACE,
    SCENES,
    SCENES_MUSL,
    by_name,
    ktrace,
    processes_so_far,
    report,
    rows,
    run,
    total,
    wait_until,
)
from live import assert_whole, build, live_sources, recording, segments, uncounted_processes

LONG_WORD = "x" * 20000
KEEP_WORDS = ["--arguments", "all"]  # Or the long word would be masked, and take no room.
SMALL_FOLDER = [*KEEP_WORDS, "--max-total", "8M", "--rotate-size", "200K"]


def long_commands(count):
    """Each has a long word of its own, since a word that repeats may be stored once."""
    return ["sh", "-c", f'for n in $(seq {count}); do /bin/true "$$.$n.$0"; done', LONG_WORD]


def on_small_disk(size):
    return ["unshare", "--mount", "sh", "-c", f'mount -t tmpfs -o size={size} none small && exec "$@"', "sh"]


def test_each_closed_segment_is_shipped_whole_and_a_failure_is_said(cgroup):
    Path("shipped").mkdir()
    with recording(*cgroup.flags, "--rotate-every", "0.3", "--on-rotate", "cp -t shipped"):
        build(cgroup, "zlib", "sh", "-c", f"sleep 1; {SCENES_MUSL} marks 5")
    assert [path.name for path in segments("shipped")] == sorted(os.listdir("rec"))
    assert rows("recipe", "shipped") == rows("recipe", "rec") == rows("recipe", "shipped", "rec")
    assert {path.stat().st_mode & 0o077 for path in [Path("rec"), *segments()]} == {0}
    with recording(*cgroup.flags, "--on-rotate", 'test -f "$1" && exit 7', folder="it's $(x)") as recorder:
        pass
    assert "did not ship" in recorder.stderr() and "exited 7" in recorder.stderr()


def test_a_failure_is_tried_again_after_a_success_or_a_restart_and_a_success_is_not(cgroup):
    flags = [*cgroup.flags, "--rotate-every", "0.3", "--on-rotate", 'test -e up && basename "$1" >>shipped']
    with recording(*flags) as recorder:
        recorder.wait_for_message("did not ship")
        Path("up").touch()
        wait_until(lambda: segments()[0].name in run("cat", "shipped").stdout)
        Path("up").unlink()
        count = len(segments())
        wait_until(lambda: len(segments()) > count + 1)
        recorder.signal(signal.SIGKILL)
    time.sleep(0.2)
    Path("up").touch()
    with recording(*flags):
        pass
    assert set(Path("shipped").read_text().split()) == {path.name for path in segments()}
    assert Path("shipped").read_text().count(segments()[0].name) == 1


def test_a_report_spans_more_segments_than_it_may_open(cgroup):
    with recording(*cgroup.flags, "--rotate-every", "0.1"):
        while len(segments()) < 50:
            build(cgroup, "zlib", "sleep", "0.3")
    few = run("prlimit", "--nofile=32", KTRACE, "report", "rec", "--by", "process", "--format", "json")
    assert few.returncode == 0, few.stderr
    assert json.loads(few.stdout)["rows"] == rows("process", "rec")


def test_a_segment_is_not_shipped_while_a_reader_keeps_its_wal(cgroup):
    Path("shipped").mkdir()
    with recording(*cgroup.flags, "--rotate-every", "3", "--on-rotate", "cp -t shipped"):
        cgroup.run(SCENES, "storm", "300")
        wait_until(lambda: total("processes", "tool", "rec") == 301)
        command = [KTRACE, "report", "rec", "--by", "process"]
        with subprocess.Popen([*command, "--format", "json"], stdout=subprocess.PIPE) as stuck:
            stuck.stdout.read(1)
            cgroup.run(SCENES, "storm", "10")
            wait_until(lambda: len(segments()) > 1)
            stuck.communicate()
    assert total("processes", "tool", "shipped") == 312
    assert_whole("shipped")


def test_the_cap_thins_the_oldest_and_only_its_own(cgroup):
    Path("rec").mkdir()
    Path("rec/notes.txt").write_text("mine")
    sizes = []
    with recording(*cgroup.flags, *SMALL_FOLDER, "--prometheus", "k.prom"):
        first = segments()[0]
        while first.exists():
            cgroup.run(*long_commands(10))
            time.sleep(0.3)
            sizes.append(int(run("du", "-sb", "rec").stdout.split()[0]))
    assert max(sizes) <= 8 << 20
    assert Path("rec/notes.txt").exists() and len(segments()) > 2
    assert first.with_suffix(".recipes").exists() and total("processes", "tool", "rec") == metric(
        "processes_total"
    )
    assert_whole()


def metric(name):
    lines = Path("k.prom").read_text().splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith("ktrace_" + name))


def fill_until(cgroup, condition):
    """Slowly enough that the small folder holds several segments."""
    wait_until(lambda: cgroup.run(*long_commands(5)) and (time.sleep(0.2) or condition()), 180)


@pytest.mark.slow
def test_segments_thinned_unshipped_are_counted_and_no_process_is_lost(cgroup):
    flags = [*SMALL_FOLDER, "--on-rotate", "false", "--prometheus", "k.prom"]
    with recording(*cgroup.flags, *flags):
        fill_until(cgroup, lambda: metric("thinned_unshipped_segments_total") > 1)
    meta = report("package", "rec")["meta"]
    assert meta["thinned_unshipped"] == metric("thinned_unshipped_segments_total")
    assert (meta["complete"], metric("lost_segments_total")) == (True, 0)
    assert total("processes", "tool", "rec") == metric("processes_total")


@pytest.mark.parametrize(
    "first", ["exit 1", "while [ ! -e up ]; do sleep 0.1; done"], ids=["failed", "running"]
)
def test_the_oldest_segment_outlives_others_while_it_may_yet_be_shipped(cgroup, first):
    command = f'case "$1" in *-000001.db) {first};; esac'
    with recording(*cgroup.flags, *SMALL_FOLDER, "--on-rotate", command):
        fill_until(cgroup, lambda: len(segments()) > 1)
        oldest, second = segments()[:2]
        fill_until(cgroup, lambda: not second.exists())
        assert oldest.exists()
        Path("up").touch()
    assert (report("tool", "rec")["meta"]["thinned_unshipped"] == 0) == (first == "exit 1")


def test_a_series_is_incomplete_without_its_last_segment_but_one_file_is_whole(cgroup):
    with recording(*cgroup.flags, "--rotate-every", "0.2"):
        wait_until(lambda: len(segments()) > 1)
        early = f"@{time.time()}"
        count = len(segments())
        wait_until(lambda: len(segments()) > count + 1)
    assert_whole()
    segments()[-1].unlink()
    meta = report("tool", "rec")["meta"]
    assert not meta["complete"] and f"after number {len(segments())} are missing" in " ".join(
        meta["warnings"]
    )
    assert report("tool", "rec", "--until", early)["meta"]["complete"]
    for path in segments()[1:]:
        path.unlink()
    assert not report("tool", "rec")["meta"]["complete"]
    assert_whole(segments()[0])


def test_periods_add_up_and_a_missing_segment_is_noticed(cgroup):
    with recording(*cgroup.flags, "--rotate-every", "0.3"):
        build(cgroup, "before", SCENES_MUSL, "marks", "3")
        with cgroup.start("sh", "-c", "sleep 2; true"):
            time.sleep(1)
            middle = f"@{time.time()}"
            build(cgroup, "after", SCENES_MUSL, "marks", "4")
    early, late = ("rec", "--until", middle), ("rec", "--since", middle)
    assert set(by_name("package", *early)) == {"before", "(none)"}
    assert set(by_name("package", *late)) == {"after", "(none)"}
    assert by_name("tool", *late)["sleep"]["partial"] and not by_name("tool", "rec")["sleep"]["partial"]
    for key in ("processes", "syscalls", "faults"):
        assert total(key, "tool", *early) + total(key, "tool", *late) == total(key, "tool", "rec")
    empty = report("recipe", "rec", "--until", "yesterday")
    assert (empty["rows"], empty["meta"]["warnings"]) == ([], ["nothing was recorded in that period"])
    assert ktrace("findings", "rec", "--until", "yesterday").returncode == 0
    sleeping = [path for path in segments() if "sleep" in by_name("tool", path)]
    sleeping[2].unlink()
    assert by_name("tool", "rec")["sleep"]["partial"]
    meta = report("tool", "rec")["meta"]
    assert not meta["complete"] and "1 segment is missing" in " ".join(meta["warnings"])


@live_sources
def test_a_period_holds_the_work_that_earlier_processes_did_in_it(cgroup):
    script = "read line; i=0; while [ $i -lt 200000 ]; do i=$((i + 1)); done; echo; read line"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with recording(*cgroup.flags), cgroup.start("sh", "-c", script, **pipes) as shell:
        time.sleep(0.5)
        before = f"@{time.time()}"
        time.sleep(2)
        shell.stdin.write(b"\n")
        shell.stdout.readline()
        time.sleep(2)
        after = f"@{time.time()}"
        time.sleep(1)
        shell.communicate(b"\n")
    whole = total("cpu_s", "tool", "rec")
    assert total("cpu_s", "tool", "rec", "--since", before) > 0.9 * whole > 0
    assert total("cpu_s", "tool", "rec", "--since", after) < 0.1 * whole
    assert total("cpu_s", "tool", "rec", "--until", before) < 0.1 * whole
    assert "is an estimate" in report("tool", "rec", "--since", after)["meta"]["warnings"][-1]


@pytest.mark.parametrize("companions", [["-wal"], ["-wal", "-shm"], []])
def test_a_killed_run_opens_from_a_read_only_folder(companions):
    Path("ro").mkdir()
    with subprocess.Popen(
        [KTRACE, "-q", "-o", "k.db", "--", "sh", "-c", "/bin/true; read line"], stdin=subprocess.PIPE
    ) as tracer:
        wait_until(lambda: "true" in [row["name"] for row in processes_so_far("k.db")])
        tracer.kill()
    for suffix in ["", *companions]:
        shutil.copy(f"k.db{suffix}", "ro")
    read_only = ["unshare", "--mount", "sh", "-c", 'mount -o bind,ro ro ro && exec "$@"', "sh"]
    done = run(*read_only, KTRACE, "report", "ro", "--by", "tool", "--format", "json")
    assert done.returncode == 0, done.stderr
    table = json.loads(done.stdout)
    assert not table["meta"]["complete"] and table["rows"] == (rows("tool", "k.db") if companions else [])


def test_a_name_that_is_learnt_in_a_later_segment_reaches_the_earlier_one(cgroup):
    Path("Makefile").write_text(f"all: out\nout:\n\t@{SCENES_MUSL} marks 6; sleep 1; touch $@\n")
    with recording(*cgroup.flags, "--rotate-every", "0.2", "--names", "infer"):
        cgroup.run("make")
    assert by_name("tool", "rec", "--recipe", "out")["scenes-musl"]["access"] == 6


def test_after_a_kill_every_segment_opens_and_the_next_recorder_ships_what_was_left(cgroup):
    ticker = f"while :; do {SCENES_MUSL} marks 1 $(date +%s.%N); sleep 0.05; done"
    with (
        recording(*cgroup.flags, *KEEP_WORDS, "--rotate-every", "3") as recorder,
        cgroup.start("sh", "-c", ticker) as loop,
    ):
        time.sleep(5.9)
        recorder.signal(signal.SIGKILL)
        killed = time.time()
        loop.kill()
    for path in segments():
        assert rows("tool", path)
    ticks = [float(row["argv"][3]) for row in rows("process", "rec") if row["name"] == "scenes-musl"]
    assert killed - max(ticks) <= 2
    assert report("tool", "rec")["meta"]["complete"] is False
    last, before = segments()[-1], rows("tool", segments()[-1])
    Path("shipped").mkdir()
    with recording(*cgroup.flags, "--on-rotate", "cp -t shipped"):
        pass
    assert rows("tool", Path("shipped", last.name)) == before


@pytest.mark.parametrize("commands", [20, 1000])
def test_a_full_disk_loses_nothing_at_first_and_then_an_exact_count(cgroup, commands):
    Path("small").mkdir()
    Path("rec").mkdir()
    flags = [*cgroup.flags, *KEEP_WORDS, "--on-rotate", "cp -t rec", "--rotate-every", "2"]
    with recording(*flags, folder="small", under=on_small_disk("40m")) as recorder:
        filler = f"/proc/{recorder.process.pid}/cwd/small/filler"
        run("dd", "if=/dev/zero", f"of={filler}", "bs=4k")
        cgroup.run(SCENES, "storm", "500")
        recorder.wait_for_message("recording will resume")
        with cgroup.start(
            *["sh", "-c", f"read line; {SCENES_MUSL} marks 9; true"], stdin=subprocess.PIPE
        ) as waiter:
            cgroup.run(*long_commands(commands))
            time.sleep(0.5)
            os.unlink(filler)
            recorder.wait_for_message("recording has resumed")
            waiter.communicate(b"go\n")
    assert (uncounted_processes() > 0) == (commands == 1000)
    assert total("processes", "tool", "rec") + uncounted_processes() == 501 + 2 + 2 + commands
    assert by_name("tool", "rec")["scenes-musl"]["access"] == 9


def test_a_folder_stays_readable_when_its_own_segments_fill_the_disk(cgroup):
    Path("small").mkdir()
    with recording(
        *cgroup.flags, "--rotate-every", "0.1", folder="small", under=on_small_disk("700k")
    ) as recorder:
        recorder.wait_for_message("less than --max-total")
        recorder.wait_for_message("recording will resume")
        inside = ["nsenter", "--mount", "--wd", "--target", str(recorder.process.pid)]
        done = run(*inside, KTRACE, "report", "small")
        assert done.returncode == 0, done.stderr


def test_a_ring_that_is_too_small_loses_an_exact_count(cgroup):
    with recording(*cgroup.flags, "--ring-size", "16K"):
        cgroup.run(*long_commands(50))
        cgroup.run("sh", "-c", f"for n in 1 2 3 4; do {SCENES} storm 500 & done; wait")
        time.sleep(0.5)
        cgroup.run(SCENES_MUSL, "marks", "9")
    assert report("tool", "rec")["meta"]["lost"] >= 50
    assert total("processes", "tool", "rec") + uncounted_processes() == 52 + 1 + 4 * 501 + 1
    assert by_name("tool", "rec")["scenes-musl"]["access"] == 9


def test_a_hangup_reloads_the_rules_and_a_mistake_keeps_the_old_ones(cgroup):
    rules = Path("rules.toml")
    rules.write_text("")
    with recording(*cgroup.flags, "--config", rules, "--detail", "process", "--names", "uprobe") as recorder:
        cgroup.run("env", "PKG=first", "true")
        rules.write_text("[[package]]\nvariable = 'PKG'\n")
        recorder.signal(signal.SIGHUP)
        recorder.wait_for_message("reloaded")
        cgroup.run("env", "PKG=second", "true")
        rules.write_text("[[package]]\nvariabel = 'PKG'\n")
        recorder.signal(signal.SIGHUP)
        recorder.wait_for_message("rules.toml, line 2: unknown key variabel")
        cgroup.run("env", "PKG=third", "true")
    assert set(by_name("package", "rec")) == {"(none)", "second", "third"}


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--cgroup", "/no/such"], "no version 2 cgroup"),
        *(
            ([scope, "", "--source", "proc"], f"{scope}: its value is empty")
            for scope in ("--cgroup", "--pid", "--uid")
        ),
        (["--pid", "4194305"], "no program is running"),
        (["--uid", "no-such-user"], "no user named"),
        (["--uid", "54321", "--pid", "1"], "excludes"),
        (["--uid", "54321", "--source", "ptrace"], "wrap the builder"),
        (["--uid", "54321", "--names", "fragment"], "changes a build's environment"),
        (["--uid", "54321", "--config", "absent.toml"], "cannot read absent.toml"),
        (["--uid", "54321", "--max-total", "lots"], "is not a size"),
        (["--uid", "54321", "--ring-size", "100K"], "power of two"),
        (["--uid", "54321", "--rotate-every", "-1"], "is not a time"),
        (["--uid", "54321", "--prometheus", "no/such/k.prom"], "cannot write no/such/k.prom"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_recorded(flags, words):
    done = ktrace("live", "-o", "rec", "--duration", "1", *flags)
    assert (done.returncode, segments()) == (2, [])
    assert words in done.stderr


def test_an_empty_name_is_not_this_folder():
    done = ktrace("live", "-o", "", "--duration", "1", "--uid", "54321")
    assert (done.returncode, os.listdir()) == (2, []) and "empty" in done.stderr


def test_the_metrics_replace_no_link_pipe_or_recording():
    shutil.copy(FIXTURE, "kept.db")
    os.symlink("elsewhere", "link")
    os.mkfifo("pipe")
    for name in ("kept.db", "link", "pipe"):
        before = os.lstat(name).st_ino
        done = ktrace("live", "-o", "rec", "--duration", "1", "--uid", "54321", "--prometheus", name)
        assert (done.returncode, os.lstat(name).st_ino) == (2, before) and "will not be" in done.stderr


def test_a_second_recorder_is_kept_out_and_a_removed_segment_is_replaced(cgroup):
    with recording(*cgroup.flags):
        second = ktrace("live", "-o", "rec", *cgroup.flags)
        assert (second.returncode, "another ktrace" in second.stderr) == (2, True)
        shutil.rmtree("rec", ignore_errors=True)
        wait_until(segments)
        assert ktrace("live", "-o", "rec", "--duration", "1", *cgroup.flags).returncode == 2
        cgroup.run(SCENES_MUSL, "marks", "9")
    assert by_name("tool", "rec")["scenes-musl"]["access"] == 9
