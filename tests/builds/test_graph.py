"""The graph of real builders: declared edges, first causes, files, and plans."""

import os
import re
import shutil
from pathlib import Path

import pytest
from harness import (
    FIXTURE,
    MEMORY,
    by_name,
    counting_sources,
    extra_tool,
    ktrace,
    pick,
    record,
    report,
    rows,
    run,
    table_of,
    touch_later,
    triggers,
    why,
    write_files,
)
from sample_builds import write_crates

# `last` reads nothing, and waits for `long` only through a target that has no recipe.
MAKEFILE = """\
all: last other
last: group | short
\t@sleep 0.2
group: long quick
long: first
\t@sleep 0.6
first quick short:
\t@sleep 0.1
other:
\t@sleep 0.3
"""
MANIFEST = """\
rule sleep
  command = sleep $time # $out
build last: sleep | group || short
  time = 0.2
build group: phony long quick
build long: sleep first
  time = 0.6
build other: sleep
  time = 0.3
""" + "".join(f"build {name}: sleep\n  time = 0.1\n" for name in ("first", "quick", "short"))


def builder_named(name):
    return {"make-4.2": lambda: extra_tool("make-4.2"), "make-4.4": lambda: extra_tool("make")}.get(
        name, lambda: name
    )()


@pytest.mark.alone
@pytest.mark.parametrize("builder", ["make", "make-4.2", "make-4.4", "ninja"])
def test_declared_edges_give_the_critical_path_of_a_serial_build(builder):
    write_files({"Makefile": MAKEFILE, "build.ninja": MANIFEST})
    record(builder_named(builder), "-j1")
    table = report("critical")
    path = [row for row in table["rows"] if not row["name"].startswith("(")]
    assert [(row["name"], row["edge"]) for row in path] == [
        ("first", None),
        ("long", "declared"),
        ("last", "declared"),
    ]
    length = report("recipe")["meta"]["critical_path_s"]
    assert sum(row["path_s"] for row in table["rows"]) == pytest.approx(length)
    recipes = by_name("recipe")
    own = sum(recipes[row["name"]]["wall_s"] - recipes[row["name"]]["queue_s"] for row in path)
    assert own - 0.05 < length < table["meta"]["wall_s"] - 0.4
    assert (why("long")["critical"], why("other")["critical"]) == (True, False)


@pytest.mark.alone
@counting_sources
def test_each_recipe_says_whose_end_let_it_start(source):
    makefile = "all: a b c d\na:\n\t@sleep 0.2\nb:\n\t@sleep 0.9\nc:\n\t@sleep 0.2\nd: b\n\t@sleep 0.1\n"
    write_files({"Makefile": makefile})
    record("make", "-j2")
    waits = {name: (row["after"], row["after_edge"]) for name, row in by_name("recipe").items()}
    by_b = "declared" if source == "bpf" else "guessed"
    assert pick(waits, "abcd") == {"a": (None, None), "b": (None, None), "c": ("a", "slot"), "d": ("b", by_b)}
    assert ("a guess" in ktrace("why", "d").stdout) == (source == "ptrace")


@pytest.mark.parametrize("builder", ["make-4.2", "make-4.4"])
def test_other_versions_of_make_tell_what_changed(builder):
    write_files({"Makefile": "out: old new | folder\n\t@touch $@\n", "old": "", "new": "", "folder/file": ""})
    run("make", check=True)
    touch_later("folder", "new")
    record(builder_named(builder))
    assert pick(rows("trigger")[0], ["name", "guessed_recipes"]) == {
        "name": os.path.abspath("new"),
        "guessed_recipes": 0,
    }


SOURCES = {
    "src/main.c": '#include "shared.h"\n#include <stdio.h>\nint main(void) { return 0; }\n',
    "src/lib/util.c": '#include "shared.h"\n#include "own.h"\n#include <stdlib.h>\n',
    "src/lib/own.h": "",
    "include/shared.h": "",
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(p C)\ninclude_directories(include)\n"
    "add_library(util src/lib/util.c)\nadd_executable(main src/main.c)\ntarget_link_libraries(main util)\n",
}


@pytest.mark.slow
@counting_sources
@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_cmake_project(generator, here):
    write_files(SOURCES)
    run("cmake", "-S", ".", "-B", "out", "-G", generator, check=True)
    record("cmake", "--build", "out")
    tree = {row["name"]: row for row in rows("tree")}
    compiles = {Path(row["name"]).name: row for row in rows("compile") if row["kind"] == "compile"}
    assert tree[f"{here}/src/lib"]["cpu_s"] == pytest.approx(compiles["util.c"]["cpu_s"])
    assert tree[f"{here}/src"]["cpu_s"] == pytest.approx(
        compiles["util.c"]["cpu_s"] + compiles["main.c"]["cpu_s"]
    )
    assert tree[str(here)]["processes"] == sum(row["processes"] for row in rows("tool"))
    assert {row["name"] for row in rows("tree", "--depth", "1")} == {str(here), f"{here}/src", f"{here}/out"}
    assert compiles["util.c"]["exit_code"] == 0
    for changed, objects in {"src/lib/own.h": 1, "include/shared.h": 2, "src/main.c": 1}.items():
        touch_later(changed)
        record("cmake", "--build", "out")
        assert set(triggers()) - {"(always)"} == {changed}
        assert [row["reason"] for row in table_of("why", "*.o")["rows"]] == ["changed"] * objects
        assert why("main")["trigger"] == str(here / changed)


@counting_sources
def test_a_compile_has_every_header_of_its_dependency_file():
    write_files(SOURCES | {"Makefile": "main.o: src/main.c\n\tcc -Iinclude -MD -c $< -o $@\n"})
    record("make")
    headers = {os.path.realpath(word) for word in re.findall(r"[^\s\\]+", Path("main.d").read_text())[1:]}
    files = by_name("file", "--recipe", "main.o")
    assert len(headers) > 10 and headers <= set(files)
    assert {name for name, row in files.items() if row["writer"]} == {
        os.path.abspath("main.o"),
        os.path.abspath("main.d"),
    }
    assert ktrace("report", "--by", "file").stdout.splitlines()[1].split()[-2].startswith(os.getcwd())


def test_ninja_tells_a_changed_command_from_a_forced_edge():
    manifest = "rule t\n  command = touch $out # {}\nbuild force: phony\nbuild a: t | force\nbuild b: t in\n"
    write_files({"build.ninja": manifest.format("one"), "in": ""})
    run("ninja", check=True)
    record("ninja")
    assert triggers() == {"(always)": 1}
    touch_later("in")
    record("ninja")
    assert triggers() == {"(always)": 1, "in": 1}
    write_files({"build.ninja": manifest.format("two")})
    record("ninja")
    assert triggers() == {"(always)": 1, "(unknown)": 1}


@pytest.mark.slow
@counting_sources
def test_cargo_s_first_cause_is_the_changed_source():
    write_crates()
    run("cargo", "build", "--offline", check=True)
    touch_later("base/src/lib.rs")
    record("cargo", "build", "--offline")
    assert triggers() == {"base/src/lib.rs": 2}
    assert pick(why("app"), ["after", "after_edge"]) == {"after": "base", "after_edge": "observed"}


@pytest.mark.alone
def test_a_plan_finds_the_jobs_that_fit():
    write_files({"Makefile": f"all: a b c d e f\na b c d e f:\n\t@{MEMORY} hold 20 400\n"})
    record("make", "-j2")
    table = table_of("plan", "--jobs", "6,1,3", "--cores", "8", "--memory", "80M")
    one, three, six = table["rows"]
    assert [(row["jobs"], row["cores"], row["fits"]) for row in table["rows"]] == [
        (1, 8, True),
        (3, 8, True),
        (6, 8, False),
    ]
    assert one["wall_s"] > 2.5 * three["wall_s"] > 4 * six["wall_s"] > 4 * 0.4
    assert three["peak_memory_bytes"] == pytest.approx(60 << 20, rel=0.15)
    assert table["meta"]["best_jobs"] == 3
    assert table_of("plan", "--cores", "8")["meta"]["best_jobs"] == 6
    assert table_of("plan", "--memory", "1M")["meta"]["best_jobs"] is None
    assert "Best: -j3" in ktrace("plan", "--cores", "8", "--memory", "80M").stdout


@pytest.mark.parametrize("flags", [["--jobs", "0"], ["--jobs", "x"], ["--cores", "0"], ["--memory", "lots"]])
def test_a_plan_refuses_bad_numbers(flags):
    done = ktrace("plan", FIXTURE, *flags)
    assert done.returncode == 2 and flags[0] in done.stderr


def test_format_1_says_what_it_lacks():
    shutil.copy(FIXTURE, "ktrace.db")
    lacking = [report(view) for view in ("mapping", "file", "trigger", "critical")]
    lacking += [table_of("plan", "--jobs", "2"), table_of("why", "leaf")]
    for table in lacking:
        assert any("format 1 does not hold" in text for text in table["meta"]["warnings"]), table["view"]
        assert pick(table["meta"], ["peak_memory_bytes", "oom_kills", "critical_path_s"]) == dict.fromkeys(
            table["meta"]["unmeasured"]
        )
    assert lacking[-2]["rows"][0]["wall_s"] is None and lacking[-1]["rows"][0]["reason"] is None
    assert {row["after"] for row in rows("recipe")} == {None}


NAP = "\t@sleep 0.2\n"
HIDDEN_ORDER = {
    "wait": ("make-4.4", f"all: a b .WAIT c d\na b c d:\n{NAP}"),
    "remade include": ("make", f"a:\n{NAP}-include cfg\ncfg: FORCE\n{NAP}FORCE:\n"),
    "grouped targets": (
        "make",
        f"all: u v w\nu: p.c\n\t@true\nv: p.h\n{NAP}w:\n\t@sleep 0.3\np.c p.h &:\n{NAP}\t@touch p.c p.h\n",
    ),
    "shell calls": ("make", "all: a b c\na b c:\n\t@$(shell sleep 0.15)sleep 0.3\n"),
    "double colons": ("make", f"all:: a\n{NAP}all:: b\n{NAP}a b:\n\t@sleep 0.3\n"),
    "a pool": (
        "ninja",
        "pool p\n  depth = 1\nrule r\n  command = sleep 0.2 # $out\n  pool = p\nbuild a: r\nbuild b: r\n",
    ),
}


@pytest.mark.alone
@pytest.mark.parametrize("case", HIDDEN_ORDER)
def test_a_plan_keeps_an_order_that_no_prerequisite_gives(case):
    builder, text = HIDDEN_ORDER[case]
    write_files({"Makefile": text, "build.ninja": text})
    record(builder_named(builder), "-j4")
    table = table_of("plan", "--jobs", "8")
    # Each order that is lost takes 0.2 s or more off the plan. A busy host lengthens only the recording.
    queued = sum(row["queue_s"] for row in rows("recipe"))
    assert -0.12 - queued < table["rows"][0]["wall_s"] - table["meta"]["wall_s"] < 0.12


def test_a_period_that_leaves_out_a_writer_does_not_call_its_output_changed():
    makefile = "c: b\n\t@cat b >c\nb: a | pause\n\t@cat a >b\na: source\n\t@cat source >a\n"
    makefile += "pause: | a\n\t@date +%s >began; sleep $(T)\n.PHONY: pause\n"
    write_files({"Makefile": makefile, "source": ""})
    run("make", "T=0", check=True)
    touch_later("source")
    record("make", "T=2.2")
    since = ["--since", f"@{int(Path('began').read_text()) + 2}"]
    assert triggers(*since) == {"(unknown)": 2, "(always)": 1}
    assert why("c", *since)["after"] == "b"
    assert "began in that period" in ktrace("why", "a", *since).stderr
