"""Each method of naming gives make's children their targets, or no name, and never a wrong one."""

import os
import shutil

import pytest
from harness import (
    EXTREMES,
    IN_FILE,
    KTRACE,
    NOBODY,
    SCENES_MUSL,
    by_name,
    counting_sources,
    recipes_named_by,
    record,
    report,
    rows,
    run,
    total,
    warns_once,
)
from make_cases import INFERRED_MARKS, MARKS, marks_by_recipe, without_unnamed, write_project


@pytest.mark.parametrize("jobs", ["-j1", "-j4"])
@pytest.mark.parametrize(
    ("names", "named_by", "marks"),
    [("auto", "make", MARKS), ("fragment", "fragment", MARKS), ("infer", "inferred", INFERRED_MARKS)],
)
def test_awkward_rules(here, jobs, names, named_by, marks):
    write_project(here / "project")
    done = record("make", jobs, "-C", "project", flags=["--names", names])
    seen = marks_by_recipe(here / "project")
    if (names, jobs) == ("infer", "-j4"):
        marks = without_unnamed(marks, seen)
    assert seen == marks
    table = rows("recipe")
    assert {row["named_by"] for row in table if not row["name"].startswith("(")} == {named_by}
    assert sorted(row["dir"] for row in table if row["name"] == "(make)") == [
        f"{here}/project",
        f"{here}/project/sub",
    ]
    assert ("MAKEFILES" in done.stderr) == (names == "fragment")


@pytest.mark.parametrize("head", [".EXTRA_PREREQS = tool", "export"])
def test_the_fragment_changes_nothing_that_make_does(here, head):
    rules = "all: sub\nsub:\n\t@$(MAKE) -s -e leaf\ntool leaf:\n\t@echo $@\n%::\n\t@echo fell back for $@\n"
    (here / "Makefile").write_text(f"{head}\n{rules}Makefile: ;\n")
    assert record("make", "-s", flags=["--names", "fragment"]).stdout == run("make", "-s").stdout
    assert by_name("recipe")["leaf"]["named_by"] == "fragment"


@pytest.mark.guest_core
@counting_sources
def test_each_call_that_makes_a_file_lets_its_recipe_be_inferred(here):
    creat, mknodat, openat2 = 85, 259, 437
    targets = {f"out-{number}" for number in (creat, mknodat, openat2)}
    (here / "Makefile").write_text(f"out-%:\n\t@{EXTREMES} make-file $*\n")
    record("make", *targets, flags=["--names", "infer"])
    assert recipes_named_by("inferred") == targets


def test_a_script_with_no_interpreter_line_keeps_its_target(here):
    (here / "script").write_text("exec true\n")
    (here / "script").chmod(0o755)
    (here / "Makefile").write_text("odd:\n\t@./script\n")
    record("make")
    assert by_name("recipe")["odd"]["named_by"] == "make"


@pytest.mark.guest_core
@pytest.mark.parametrize("detail", ["process", "lookups"])
def test_names_need_no_system_call_probe(here, detail):
    write_project(here)
    record("make", "-j4", flags=["--detail", detail])
    assert marks_by_recipe(here) == MARKS


def test_every_view_adds_up_to_the_same_totals(here):
    write_project(here)
    record("make", "-j4")
    for key in ("syscalls", "errors"):
        assert len({total(key, view) for view in ("recipe", "tool", "process", "syscall")}) == 1
    for key in ("processes", "execs", "stat", "open_failed", "faults"):
        assert len({total(key, view) for view in ("recipe", "tool", "process")}) == 1


def test_a_make_that_remakes_its_makefile_keeps_its_directory(here):
    (here / "sub").mkdir()
    (here / "sub/Makefile").write_text("all:\n\t@true\ninclude more.mk\nmore.mk:\n\t@touch $@\n")
    record("make", "-C", "sub")
    assert {(row["name"], row["dir"]) for row in rows("recipe")} == {
        (name, f"{here}/sub") for name in ("(make)", "all", "more.mk")
    }
    assert by_name("recipe")["(make)"]["execs"] == 2


def test_a_make_with_nothing_to_do_is_in_the_directory_it_was_sent_to(here):
    (here / "sub").mkdir()
    (here / "sub/Makefile").write_text("all:\n")
    record("make", "-C", "sub", flags=["--detail", "process"])
    assert [(row["name"], row["dir"]) for row in rows("recipe")] == [("(make)", f"{here}/sub")]


def test_a_sandbox_s_directories_are_its_own(here):
    write_project(here / "project")
    shared = [
        word
        for path in ("/usr", "/bin", "/lib", "/lib64", "/busybox", SCENES_MUSL)
        for word in ("--ro-bind-try", path, path)
    ]
    record(
        "bwrap",
        "--unshare-all",
        *shared,
        "--dev",
        "/dev",
        "--bind",
        here / "project",
        "/src",
        "--chdir",
        "/src",
        "make",
        "-j4",
    )
    assert marks_by_recipe("/src") == MARKS


@pytest.mark.guest_core
def test_a_make_first_seen_during_the_build_is_probed_then(here):
    (here / "own").mkdir()
    shutil.copy(shutil.which("make"), here / "own/make")
    (here / "Makefile").write_text(
        "last: first wait\n\t@true\nfirst:\n\t@sleep 2; touch $@\nwait:\n\t@sleep 1; touch $@\n"
    )
    record("sh", "-c", "own/make -j2")
    recipes = by_name("recipe")
    assert recipes["last"]["named_by"] == "make"
    assert recipes["first"]["named_by"] in ("make", "inferred")


@pytest.mark.guest_core
def test_without_root_uprobes_work_or_the_fallback_is_announced(here):
    write_project(here)
    copy = shutil.copy(KTRACE, here)
    rights = "+bpf,+perfmon,+dac_read_search"
    drop = [
        "setpriv",
        f"--reuid={NOBODY}",
        f"--regid={NOBODY}",
        "--clear-groups",
        f"--inh-caps={rights}",
        f"--ambient-caps={rights}",
    ]
    os.chown(here / "sub", NOBODY, NOBODY)
    done = run(*drop, copy, *IN_FILE, "--", "make", "-j4")
    assert done.returncode == 0, done.stderr
    assert marks_by_recipe(here) == MARKS
    named_by = by_name("recipe", "--recipe", "phony")["phony"]["named_by"]
    if tuple(map(int, os.uname().release.split(".")[:2])) >= (6, 6):
        assert named_by == "make", "these capabilities are enough for the newer kind of link"
        return
    assert named_by == "fragment"
    assert warns_once(report("recipe"), "MAKEFILES")
    assert run(*drop, copy, "--names", "uprobe", "--", "make").returncode == 125


@pytest.mark.parametrize(("names", "warned"), [("auto", False), ("fragment", True)])
def test_the_summary_fits_one_screen_and_names_the_next_step(here, names, warned):
    write_project(here)
    lines = record("make", "-j4", flags=["-o", "ktrace.db", "--names", names]).stderr.splitlines()[warned:]
    table = "\n".join(lines).split("\n\n")[2].splitlines()
    # A slow host gives more findings. The table makes room, down to its heading, two rows and the rest.
    assert (len(lines) < 24 or len(table) == 4) and max(map(len, lines)) <= 100, "\n".join(lines)
    assert any("Warning" in line and "fragment" in line for line in lines) == warned
    assert (
        "make -j4 exited 0" in lines[1] and "nothing lost" in lines[-2] and "Next      ktrace " in lines[-1]
    )
    assert f"{total('syscalls'):,} system calls" in "\n".join(lines)
