"""Commands under no known builder: a shell script, Go, SCons, javac and Bazel."""

import os
import shutil
from pathlib import Path

import pytest
from harness import (
    by_name,
    counting_sources,
    findings,
    recipes_named_by,
    record,
    report,
    rows,
    run,
    table_of,
    why,
    write_files,
)

SOURCES = {
    "a.c": '#include <stdio.h>\nint a(void) { return puts("a"); }\n',
    "m.c": "int a(void);\nint main(void) { a(); return 0; }\n",
}


def needs(program, package):
    return pytest.mark.skipif(
        not shutil.which(program), reason=f"needs {program}, from the package {package}"
    )


def values(row, keys):
    return tuple(row[key] for key in keys.split())


def recipes_of(tool):
    return {row["recipe"] for row in rows("process") if row["name"] == tool}


def unmatched(view):
    table = table_of("diff", "old.db", "ktrace.db", "--by", view)["rows"]
    assert table
    return [row["name"] for row in table if row["status"] in ("added", "removed")]


@counting_sources
@pytest.mark.parametrize("shell", ["dash", "bash"])
def test_each_command_of_a_script_is_named_after_its_output(shell):
    script = """
        mkdir obj x
        for each in a m; do cc -MMD -c $each.c -o obj/$each.o; done
        ar rcs liba.a obj/a.o
        sh -c 'cc -o prog obj/m.o liba.a; :' >link.log
        ./prog >prog.txt
        seq 100000 | sort -r | gzip >list.gz
        tar cf sources.tar a.c m.c
        tar xf sources.tar -C x
        (cd obj; cc -c ../a.c ../m.c)
        grep -q main m.c
        echo done >stamp"""
    write_files(SOURCES | {"build.sh": script})
    record(shell, "-e", "build.sh")
    assert recipes_named_by("output") == {
        *("obj/a.o", "obj/m.o", "liba.a", "prog", "prog.txt", "list.gz", "sources.tar", "x")
    }
    assert recipes_named_by("program") == {"(cc)"}
    assert recipes_of("sort") == {"list.gz"} and recipes_of("sh") == {"prog"}
    assert recipes_of("grep") == recipes_of("mkdir") == {"(none)"}
    assert by_name("file")[os.path.abspath("prog.txt")]["writer"] == "prog.txt"
    assert values(by_name("recipe")["prog.txt"], "after after_edge exit_code") == ("prog", "observed", 0)
    assert why("list.gz")["outputs"]


def test_a_failed_compile_is_named_at_every_level():
    write_files({"bad.c": "?"})
    record("sh", "-ec", "cc -c bad.c; :", flags=["--detail", "process"], code=1)
    assert by_name("recipe")["bad.o"]["exit_code"] == 1
    assert report("recipe")["meta"]["failure"]["recipe"] == "bad.o"


def test_the_memory_of_unnamed_commands_adds_up():
    hold = "python3 -c 'import time; held = b\"x\" * (40 << 20); time.sleep(1.5)'"
    record("sh", "-c", f"{hold} & {hold} & wait")
    assert by_name("recipe")["(none)"]["peak_memory_bytes"] > 80 << 20


def test_a_script_is_not_told_to_use_more_jobs():
    record("sh", "-c", "for n in 1 2 3; do (sleep 0.3; echo) | cat >$n.txt & done; wait")
    assert "too-few-jobs" not in findings()


@needs("go", "golang-go")
@counting_sources
def test_go_has_a_row_for_each_compile_and_two_runs_match(here):
    write_files(
        {
            "go.mod": "module example.org/m\ngo 1.18\n",
            "lib/lib.go": "package lib\nfunc Nothing()\n",
            "lib/empty.s": "",
            "lib/one.go": "package lib\nfunc One() int { return 1 }\n",
            "main.go": 'package main\nimport "example.org/m/lib"\nfunc main() { println(lib.One()) }\n',
        }
    )
    for each in ("old", "new"):
        record("go", "build", env=os.environ | {"GOCACHE": str(here / each), "GOPROXY": "off"})
        if each == "old":
            os.rename("ktrace.db", "old.db")
            os.remove("m")
    compiles = {(row["compiler"], row["kind"], os.path.basename(row["name"])) for row in rows("compile")}
    assert compiles >= {
        ("go compile", "compile", "lib"),
        ("go compile", "compile", "main.go"),
        ("go compile", "probe", "-V=full"),
        ("go asm", "compile", "empty.s"),
        ("go link", "link", "a.out"),
    }
    assert all(row["recipe"] == row["output"] for row in rows("compile") if row["kind"] != "probe")
    assert recipes_of("go") == {"(go)"}
    assert "order" not in {row["after_edge"] for row in rows("recipe")}
    assert unmatched("recipe") == unmatched("compile") == []
    changes = table_of("diff", "old.db", "ktrace.db")["rows"]
    assert sum(row["name"].endswith("/_pkg_.a") for row in changes) == 1


@needs("scons", "scons")
@counting_sources
def test_scons_has_a_row_for_each_target():
    write_files(
        SOURCES
        | {
            "SConstruct": "program = Program('prog', ['m.c', Library('a', 'a.c')])\n"
            "Command('prog.txt', program, './$SOURCE >$TARGET')\n"
        }
    )
    record("scons", "-j2")
    assert recipes_named_by("output") == {"a.o", "m.o", "liba.a", "prog", "prog.txt"}
    assert recipes_of("scons") == {"(scons)"}
    assert values(by_name("recipe")["prog.txt"], "after after_edge") == ("prog", "observed")
    assert "order" not in {row["after_edge"] for row in rows("recipe")}
    record("scons")
    assert recipes_named_by("output") == set()


@needs("javac", "default-jdk-headless")
def test_javac_is_one_row_however_many_classes_it_writes():
    write_files({f"src/C{n}.java": f"class C{n} {{}}" for n in range(5)})
    Path("list").write_text(" ".join(f"src/C{n}.java" for n in range(5)))
    record("sh", "-ec", "javac -d out @list; javac src/C0.java; cd src; javac C1.java C2.java")
    assert {values(row, "name recipe") for row in rows("compile")} == {
        ("src/C0.java and 4 more", "out"),
        ("src/C0.java", "src/C0.class"),
        ("C1.java C2.java", "(javac)"),
    }


@pytest.mark.slow
@needs("bazel", "bazel-bootstrap")
def test_bazel_has_a_row_for_each_action_and_two_runs_match(here):
    # Stand-ins for the rules that Bazel would download.
    rules = {
        "cc": "binary import library proto_library test toolchain toolchain_suite",
        "java": "binary import library runtime toolchain",
    }
    for language, names in rules.items():
        macros = "".join(f"def {language}_{n}(**k):\n    native.{language}_{n}(**k)\n" for n in names.split())
        folder = f"rules_{language}/{language}"
        write_files({f"rules_{language}/WORKSPACE": "", f"{folder}/BUILD": "", f"{folder}/defs.bzl": macros})
    targets = """cc_binary(name="prog", srcs=["a.c", "m.c"])
genrule(name="run", outs=["prog.txt"], tools=[":prog"], cmd="$(location :prog) >$@")"""
    write_files({f"w/{name}": text for name, text in (SOURCES | {"WORKSPACE": "", "BUILD": targets}).items()})
    bazel = ["bazel", "--batch", f"--output_user_root={here}/root"]
    build = [*bazel, "build", "--override_repository=platforms=/usr/share/bazel/platforms", "//:run"]
    build += [f"--override_repository=rules_{language}={here}/rules_{language}" for language in rules]
    record("env", "-C", "w", *build)
    os.rename("ktrace.db", "old.db")
    run(*bazel, "clean", "--expunge", cwd="w", check=True)
    record("env", "-C", "w", *build)
    made = {os.path.basename(name) for name in recipes_named_by("output") if name.startswith("bazel-out/")}
    assert made >= {"a.o", "m.o", "prog", "prog.txt"}
    assert "(bazel)" in recipes_of("java")
    meta = report("critical")["meta"]
    assert meta["critical_path_s"] < 1.1 * meta["wall_s"]
    assert [name for name in unmatched("recipe") if "bazel-out/" in name] == []
