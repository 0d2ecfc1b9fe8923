"""Each failed lookup is charged to the place that caused it."""

import os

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
