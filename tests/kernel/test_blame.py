"""Each failed lookup is charged to the place that caused it."""

import os
import signal
from pathlib import Path

import pytest
from harness import BARE32, PLANTS, record, report, rows, total, warns_once


def misses(view="dir", *arguments):
    return {(row["name"], row["origin"]): row["misses"] for row in rows(view, *arguments)}


@pytest.mark.guest_core
def test_relative_paths_are_resolved(here):
    (here / "a/b").mkdir(parents=True)
    script = f"""{PLANTS} stat 3 x/gone; {PLANTS} stat-at 5 a/b ../c/gone; cd a; {PLANTS} stat 7 ./b/gone
        {PLANTS} stat-at 11 b /no/such/file; {PLANTS} stat 13 /dev/null/x"""
    record("sh", "-c", script)
    assert (
        misses().items()
        >= {
            (f"{here}/x", None): 3,
            (f"{here}/a/c", None): 5,
            (f"{here}/a/b", None): 7,
            ("/no/such", None): 11,
            ("/dev/null", None): 13,
        }.items()
    )
    assert {row["hits"] for row in rows("dir")} == {None}


@pytest.mark.guest_core
def test_a_32_bit_program_s_misses_are_all_blamed():
    record(BARE32, code=7, flags=["--paths"])
    assert total("misses", "dir") == total("misses", "path") > 70


def test_paths_holds_every_file_with_its_hits(here):
    (here / "there").write_text("")
    record("sh", "-c", f"{PLANTS} stat 150 there; {PLANTS} stat 9 gone", flags=["--paths"])
    found = {row["name"]: (row["hits"], row["misses"]) for row in rows("path")}
    assert (found[f"{here}/there"], found[f"{here}/gone"]) == ((150, 0), (0, 9))
    assert total("hits", "path") == total("hits", "dir")


def test_without_paths_the_view_says_what_is_missing():
    record("true")
    table = report("path")
    assert table["rows"] == [] and warns_once(table, "--paths")


def test_path_entries_of_a_shell_of_execvp_and_of_make(here):
    (here / "Makefile").write_text("all:\n\t@true\n")
    script = f"PATH=/first:relative:$PATH; env true; {PLANTS} exec 1 true; make"
    record("/usr/bin/dash", "-c", script)
    found = misses()
    # dash looks for env and for make; env, plants and make each look for true.
    assert found["/first", "PATH"] == found[f"{here}/relative", "PATH"] == 5
    assert found[f"{here}/RCS", "make"] > 0
    assert misses("dir", "--recipe", "(make)")["/first", "PATH"] == 1


def test_the_loader_s_misses_go_to_the_library_path_entry(here):
    (here / "lib").mkdir()
    record("env", f"LD_LIBRARY_PATH={here}/lib:/no/lib/", PLANTS, "getppid", "0", env={"PATH": os.defpath})
    found = misses()
    assert set(found) >= {(f"{here}/lib", "loader"), ("/no/lib", "loader"), ("/etc", "loader")}
    assert {origin for _, origin in found} == {"loader"}
    assert sum(found.values()) == sum(total(key) for key in ("stat_failed", "open_failed", "access_failed"))


def test_a_flood_of_misses_is_all_blamed():
    record(PLANTS, "stat", "150000", "/no/such/file")
    assert misses()["/no/such", None] == 150000


@pytest.mark.guest_core
def test_what_a_search_sends_does_not_grow_with_its_misses(here):
    """The recorder is stopped meanwhile, and its ring could hold 500 of these misses one by one."""
    dirs = " ".join(f"inc{number}" for number in range(30))
    script = f"kill -STOP $PPID; {PLANTS} search 1000 {dirs}; kill -CONT $PPID"
    record("sh", "-c", script, flags=["--source", "bpf", "--ring-size", "64K"])
    assert misses().items() >= {(f"{here}/{name}", None): 1000 for name in dirs.split()}.items()


@pytest.mark.parametrize("order", ["a b slow c d", "a b c d slow"])
def test_a_slow_directory_keeps_its_seconds_wherever_it_comes_in_a_search(here, order):
    """Each link of the chain has two thousand parts to resolve."""
    (here / "link0").mkdir()
    for number in range(1, 30):
        (here / f"link{number}").symlink_to("./" * 2000 + f"link{number - 1}")
    (here / "slow").symlink_to("link29")
    record(PLANTS, "search", "50", *order.split())
    seconds = {row["name"]: row["lookup_s"] for row in rows("dir")}
    assert seconds[f"{here}/slow"] > seconds[f"{here}/a"] + seconds[f"{here}/b"]


def test_a_path_that_is_too_long_to_sum_is_blamed_all_the_same(here):
    deep = "/no" + "/deep" * 200
    record("sh", "-c", f"{PLANTS} search 3 {deep}; {PLANTS} stat 5 /no/name/{'x' * 200}")
    assert misses().items() >= {(deep, None): 3, ("/no/name", None): 5}.items()


STOPPED = f"{PLANTS} search-then-stop 9 /held/a /held/b >/dev/null 2>&1 & echo $! >pid"
UNTIL_STOPPED = 'until grep -q "^State:.T" /proc/$!/status; do sleep 0.01; done'
HELD = {("/held/a", None): 9, ("/held/b", None): 9}


@pytest.mark.guest_core
def test_the_misses_of_a_process_that_outlives_the_build_are_blamed():
    try:
        record("sh", "-c", f"{STOPPED}; {UNTIL_STOPPED}")
    finally:
        os.kill(int(Path("pid").read_text()), signal.SIGKILL)
    assert misses().items() >= HELD.items()


@pytest.mark.slow
def test_a_flood_of_new_paths_makes_no_other_process_lose_its_misses():
    """These are enough for the recorder to forget its steps several times over."""
    flood = f"{PLANTS} stat-many 200000 /flood"
    script = f"{STOPPED}; {UNTIL_STOPPED}; {flood}; kill -CONT $!; wait"
    record("sh", "-c", script, flags=["--ring-size", "64M"])
    assert misses().items() >= (HELD | {("/flood", None): 200000}).items()
