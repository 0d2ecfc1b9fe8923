"""First causes, in the ways in which real makefiles and manifests hide them."""

import os
from pathlib import Path

import pytest
from harness import counting_sources, extra_tool, ktrace, record, run, touch_later, triggers, why, write_files

COPY = "\t@cat $< >$@\n"


@pytest.fixture(params=["make", "make-4.2", "make-4.4"])
def make(request):
    return request.param if request.param == "make" else extra_tool(request.param.removesuffix("-4.4"))


def build_once(files, builder="make"):
    write_files(files)
    run(builder, check=True)
    touch_later()


def test_a_forced_rule_that_leaves_its_target_alone_is_always_redone_under_secondary(make):
    rule = "out: in FORCE\n\t@cmp -s in out || cp in out\n"
    build_once({"Makefile": rule + ".SECONDARY:\n.PHONY: FORCE\nFORCE:\n", "in": "same"})
    touch_later("in")
    record(make)
    assert triggers() == {"(always)": 1}


def test_a_change_is_followed_through_intermediate_files(make):
    build_once({"Makefile": f"all: p.o\n%.o: %.c\n{COPY}%.c: %.y\n{COPY}%.y: %.m4\n{COPY}", "p.m4": "text"})
    assert not Path("p.c").exists()
    touch_later("p.m4")
    record(make)
    assert triggers() == {"p.m4": 3}


def test_a_deleted_header_is_named_as_a_guess():
    build_once({"Makefile": f"a.o: a.c old.h\n{COPY}old.h:\n", "a.c": "", "old.h": ""})
    os.remove("old.h")
    record("make")
    assert (triggers(), why("a.o")["guessed"]) == ({"old.h": 1}, True)


@counting_sources
def test_what_the_script_around_make_writes_is_a_change_like_any_other():
    build_once({"Makefile": f"a.o: a.c\n{COPY}", "a.c": ""})
    record("sh", "-c", "echo >>a.c; make; echo >>a.c")
    assert triggers() == {"a.c": 1}


@counting_sources
def test_a_linked_source_has_the_name_that_the_view_of_files_gives_it():
    write_files({"src/a.c": "text"})
    os.symlink("src/a.c", "a.c")
    build_once({"Makefile": f"a.o: a.c\n{COPY}"})
    touch_later("a.c")
    record("make")
    assert triggers() == {"src/a.c": 1}


def test_what_a_changed_flag_sets_off_is_not_always_redone():
    flags = "flags: FORCE\n\t@echo $(F) | cmp -s - $@ || echo $(F) >$@\nFORCE:\n"
    build_once({"Makefile": f"a.o: flags\n{COPY}{flags}"})
    record("make", "F=-O1")
    assert triggers() == {"(always)": 1, "(unknown)": 1}
    assert "flags had been rewritten" in ktrace("why", "a.o").stdout


@pytest.mark.slow
@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_an_edit_to_cmakelists_is_the_first_cause(generator):
    lists = "cmake_minimum_required(VERSION 3.16)\nproject(p C)\n{}add_library(a a.c)\n"
    write_files({"CMakeLists.txt": lists.format(""), "a.c": ""})
    run("sh", "-c", f"cmake -S . -B out -G '{generator}' && cmake --build out", check=True)
    touch_later()
    write_files({"CMakeLists.txt": lists.format("add_compile_options(-O1)\n")})
    record("cmake", "--build", "out")
    assert {name for name in triggers() if not name.startswith("(")} == {"CMakeLists.txt"}
    assert why("*.o")["trigger"] != "(always)"


def manifest(edges, command="cat $in >$out"):
    return {"build.ninja": f"rule r\n  command = {command}\n{edges}\n"}


def test_ninja_s_order_only_input_is_no_cause():
    build_once(manifest("build a: r in || cfg", "cat in cfg >a") | {"in": "", "cfg": "c"}, "ninja")
    touch_later("in")
    touch_later("cfg")
    record("ninja")
    assert triggers() == {"in": 1}


def test_ninja_s_input_is_found_through_an_alias():
    build_once(manifest("build both: phony a b\nbuild s: r both", "touch s") | {"a": "", "b": ""}, "ninja")
    touch_later("b")
    record("ninja")
    assert triggers() == {"b": 1}


def test_ninja_s_second_output_can_be_the_missing_one():
    build_once(manifest("build p.c | p.h: r", "touch p.c p.h"), "ninja")
    os.remove("p.h")
    record("ninja")
    assert triggers() == {"(missing)": 1}


def test_an_input_that_the_recipe_itself_rewrites_is_no_cause():
    edges = "build build.ninja: r source state\n  generator = 1\nbuild all: phony\ndefault all"
    build_once({"source": "", "state": ""} | manifest(edges, "echo >state; touch build.ninja"), "ninja")
    touch_later("source")
    record("ninja")
    assert triggers() == {"source": 1}


@counting_sources
def test_a_program_that_compares_and_writes_by_itself_leads_to_its_input():
    rule = 'v.h: FORCE\n\t@read new <VERSION; read old <$@; [ $$new = "$$old" ] || echo $$new >$@\nFORCE:\n'
    build_once({"Makefile": f"a.o: v.h\n{COPY}{rule}", "VERSION": "1\n", "v.h": ""})
    write_files({"VERSION": "2\n"})
    record("make")
    assert why("a.o")["trigger"] == os.path.abspath("VERSION")


@pytest.mark.parametrize(
    "rules",
    [
        "config.h: stamp\n\t@test -f $@\n",
        f"app: lib.a\n{COPY}lib.a: stamp FORCE\n\t@ar rc $@ stamp\nFORCE:\n",
        f"app: stamp build.always\n{COPY}.PHONY: build.always\n",
    ],
)
def test_a_build_with_no_change_names_no_file(rules):
    write_files({"config.h": ""})
    touch_later()
    build_once({"Makefile": rules, "stamp": ""})
    record("make")
    assert set(triggers()) == {"(always)"}


def test_a_file_that_a_ninja_edge_only_reads_gives_way_to_an_input_that_was_rebuilt():
    edges = "build lib: r lib.c\nbuild m.o: r m.c\nbuild app: r m.o || lib\n  more = lib"
    build_once(manifest(edges, "cat $in $more >$out") | {"lib.c": "l", "m.c": "main"}, "ninja")
    touch_later("lib.c")
    run("ninja", check=True)
    touch_later("m.c")
    record("ninja")
    assert triggers() == {"m.c": 2}


@pytest.mark.slow
def test_a_build_script_s_run_follows_its_compile():
    package = '[package]\nname = "p"\nversion = "0.1.0"\n'
    write_files({"Cargo.toml": package, "src/lib.rs": "", "build.rs": "fn main() {}\n"})
    run("cargo", "build", "--offline", check=True)
    touch_later("build.rs")
    record("cargo", "build", "--offline")
    assert triggers()["build.rs"] >= 2
