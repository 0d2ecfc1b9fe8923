"""--detail light estimates counts and says so, and --count-package makes them exact."""

import json
import os
import signal
import sqlite3
import time
from contextlib import suppress
from pathlib import Path

import pytest
from harness import (
    ALL_ARGUMENTS,
    BARE32,
    BARE64,
    LOOKUP_KEYS,
    SCENES_MUSL,
    by_name,
    ktrace,
    pick,
    record,
    report,
    rows,
    wait_until,
    warns_once,
)
from live import assert_whole, build, recording, until_exact, write_builder

LIGHT = ["--detail", "light"]
COUNTS = ["syscalls", "errors", *LOOKUP_KEYS]
# Makes calls until two seconds have passed, so for at least five windows, and then prints how many.
FOR_TWO_SECONDS = """
import os, time
end, calls = time.monotonic() + 2, 0
while time.monotonic() < end:
    calls += not os.access("/no/such/file", os.F_OK)
print(calls)
"""


@pytest.mark.alone
def test_a_count_is_estimated_within_its_error_and_marked_everywhere():
    made = int(record("/usr/bin/python3", "-c", FOR_TWO_SECONDS, flags=LIGHT).stdout)
    (row,) = rows("tool")
    assert row["estimated"] and abs(row["access"] - made) <= row["access_error"] < 3 * made
    assert all(row[key + "_error"] > 0 for key in COUNTS)
    assert (row["processes"], row["faults"]) == (1, None) and row["lookup_s"] > 0

    calls = report("syscall")
    assert warns_once(calls, "these counts are estimates")
    assert calls["rows"][0]["estimated"] and calls["rows"][0]["syscalls_error"] > 0
    text = ktrace("report", "--by", "tool").stdout
    assert f"~{row['syscalls']:,}" in text and "estimated" in text and "~ marks an estimate" in text
    findings = json.loads(ktrace("findings", "--format", "json").stdout)
    assert "close-all" in findings["meta"]["unchecked"]
    assert [each["evidence"][:12] for each in findings["rows"] if each["name"] == "lookups"] == [
        "An estimated"
    ]
    line = json.loads(ktrace("export", "--format", "jsonl").stdout)
    assert pick(line, ["estimated", "access_error"]) == pick(row, ["estimated", "access_error"])
    metrics = ktrace("export", "--format", "prometheus").stdout
    assert 'ktrace_lookups_variance_total{package="(none)",family="access"}' in metrics
    assert "ktrace_estimated_cpu_seconds_total{" in metrics
    assert sqlite3.connect("ktrace.db").execute("SELECT estimated FROM packages").fetchall() == [(1,)]

    gate = ktrace("diff", "ktrace.db", "ktrace.db", "--fail-over", "access=+10%")
    assert gate.returncode == 2 and "access is an estimate" in gate.stderr
    assert ktrace("diff", "ktrace.db", "ktrace.db", "--fail-over", "processes=+0%").returncode == 0


@pytest.mark.guest_core
def test_most_short_processes_meet_no_window_and_have_no_counts():
    record("sh", "-c", "for each in $(seq 100); do /bin/true; sleep 0.01; done", flags=LIGHT)
    short = [row for row in rows("process") if row["name"] == "true"]
    assert len(short) == 100 and all(row["estimated"] and row["syscalls"] != 0 for row in short)
    assert sum(row["syscalls"] is None and row["syscalls_error"] is None for row in short) > 50


def test_an_exact_recording_has_no_errors():
    record(BARE64, code=7)
    (row,) = rows("tool")
    assert row["estimated"] is False and {row[key + "_error"] for key in COUNTS} == {None}
    assert "~" not in ktrace("report").stdout


@pytest.mark.guest_core
def test_a_counted_package_has_the_counts_of_detail_count():
    scenes = ["threads 50", "handle-signals 20", "refused 9", "many-kinds 2", "storm 3", f"vfork 5 {BARE64}"]
    Path("work").write_text(
        "".join(f"{SCENES_MUSL} {scene}\n" for scene in scenes) + f"{BARE32}; {BARE64}; :"
    )
    command = [write_builder(), "recipes/zlib.toml", "sh", "work"]

    def steady(row):
        """How often a thread waits for another varies."""
        return LOOKUP_KEYS if "threads" in row["argv"] else COUNTS

    def counts():
        wanted = {os.path.basename(program) for program in (SCENES_MUSL, BARE32, BARE64)}
        found = [row for row in rows("process") if row["name"] in wanted]
        return [(row["name"], row["estimated"], row["open_error"], pick(row, steady(row))) for row in found]

    record(*command, flags=[*ALL_ARGUMENTS, "--detail", "count"])
    exact = counts()
    os.remove("ktrace.db")
    record(*command, flags=[*ALL_ARGUMENTS, *LIGHT, "--count-package", "gcc", "--count-package", "z*"])
    assert len(exact) == 12 and sorted(counts(), key=str) == sorted(exact, key=str)
    assert by_name("syscall")["rt_sigreturn"]["syscalls"] >= 20
    assert not any(row["estimated"] for row in rows("process"))


def test_the_uncounted_start_of_a_package_lies_within_its_error(cgroup):
    Path("rules.toml").write_text("[[package]]\nargument = '^marks$'\n")
    with recording(*cgroup.flags, *LIGHT, "--config", "rules.toml", "--count-package", "marks"):
        cgroup.run("sh", "-c", f"exec {SCENES_MUSL} marks 1000000")
    row = by_name("package", "rec")["marks"]
    assert row["estimated"] and abs(row["access"] - 1000000) <= row["access_error"]


def test_live_counts_a_package_and_then_goes_back_to_windows(cgroup):
    with recording(*cgroup.flags, *LIGHT, "--count-package", "zlib"):
        build(cgroup, "before", SCENES_MUSL, "marks", "10")
        build(cgroup, "zlib", "sh", "-c", f"{until_exact('rec')}; {SCENES_MUSL} marks 1000; :")

        def is_estimated_again():
            build(cgroup, "after", SCENES_MUSL, "marks", "10")
            return any(row["estimated"] for row in rows("package", "rec", "--package", "after"))

        wait_until(is_estimated_again)
    assert_whole()
    assert by_name("tool", "rec", "--package", "before")["scenes-musl"]["estimated"]
    counted = by_name("tool", "rec", "--package", "zlib")["scenes-musl"]
    assert (counted["access"], counted["access_error"], counted["estimated"]) == (1000, None, False)


def test_the_hook_is_detached_between_windows_and_missed_windows_are_stated(cgroup):
    def is_hooked(pid):
        # In an emulator a window ends before a listing has been read, so unlisted numbers are tried too.
        for number in range(max(map(int, os.listdir(f"/proc/{pid}/fdinfo"))) + 4):
            with suppress(FileNotFoundError):
                if "tp_name:\tsys_exit" in Path(f"/proc/{pid}/fdinfo/{number}").read_text():
                    return True
        return False

    with recording(*cgroup.flags, *LIGHT) as recorder:
        wait_until(lambda: is_hooked(recorder.process.pid))
        wait_until(lambda: not is_hooked(recorder.process.pid))
        recorder.signal(signal.SIGSTOP)
        time.sleep(1.5)
        recorder.signal(signal.SIGCONT)
        wait_until(lambda: warns_once(report("tool", "rec"), "missed, since the recorder was stopped"))


@pytest.mark.parametrize("source", ["ptrace", "connector", "proc"], indirect=True)
def test_another_source_records_processes_and_says_so():
    done = record("true", flags=[*LIGHT, "--count-package", "zlib"])
    assert "--detail light needs BPF" in done.stderr and "--count-package does nothing" in done.stderr
    assert report("tool")["meta"]["recordings"][0]["detail"] == "process"


def test_count_package_needs_light(cgroup):
    wrapped = ktrace("--count-package", "zlib", "--", "true")
    live = ktrace("live", "-o", "rec", *cgroup.flags, "--count-package", "zlib")
    assert (wrapped.returncode, live.returncode) == (125, 2)
    assert all("--count-package needs --detail light" in done.stderr for done in (wrapped, live))
