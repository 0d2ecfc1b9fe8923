"""Real builds, checked against make's own account of them and against strace."""

import os
import re
import shutil
from pathlib import Path

import pytest
from harness import LOOKUP_KEYS, by_name, record, rows, run, total

FAMILIES = {
    "stat": ["stat", "lstat", "fstat", "newfstatat", "statx"],
    "open": ["open", "openat", "openat2", "creat"],
    "access": ["access", "faccessat", "faccessat2"],
    "readlink": ["readlink", "readlinkat"],
    "execve": ["execve"],
}
TRACED_TARGET = re.compile(r"^\S+: (?:update target '(.*)' due to: |target '(.*)' does not exist)")


def squeeze(text):
    return "".join(text.replace("\\\n", "").split())


def commands_by_target(trace):
    """What `make --trace` printed under each target; -O keeps a target's lines together."""
    commands, target = {}, None
    for line in trace.splitlines(keepends=True):
        if found := TRACED_TARGET.match(line):
            target = found[1] or found[2]
        elif target:
            commands[target] = commands.get(target, "") + line
    return {target: re.sub("['\"]", "", squeeze(text)) for target, text in commands.items()}


def check_names(trace, objects):
    commands = commands_by_target(trace)
    recipes = [row for row in rows("recipe") if not row["name"].startswith("(")]
    assert {row["name"] for row in recipes} <= set(commands)
    assert objects <= {Path(row["dir"], row["name"]) for row in recipes}

    # Each process that make started ran a command that make printed under the same target.
    processes = rows("process")
    makes = {row["pid"] for row in processes if row["recipe"] == "(make)"}
    lines = [
        row for row in processes if row["ppid"] in makes and row["processes"] and row["recipe"][0] != "("
    ]
    assert len(lines) >= len(objects)
    for row in lines:
        command = row["argv"][2] if row["argv"][1:2] == ["-c"] else " ".join(row["argv"])
        assert re.sub("['\"]", "", squeeze(command)) in commands[row["recipe"]], row

    compiles = [row for row in rows("compile") if row["kind"] == "compile" and row["recipe"] != "(none)"]
    assert sorted(Path(row["dir"], row["recipe"]) for row in compiles) == sorted(objects)
    assert all(row["recipe"].endswith(row["output"]) and row["open"] > 0 for row in compiles)


def test_libiberty_has_a_recipe_row_and_a_compile_row_for_each_object(here, libiberty):
    done = record("sh", "-c", f"{libiberty} >/dev/null && make -j2 -Otarget --trace")
    objects = set(here.rglob("*.o"))
    assert len(objects) > 60
    check_names(done.stdout, objects)
    assert total("processes") > 3000


def test_googletest_under_cmake_has_a_recipe_row_and_a_compile_row_for_each_object(here):
    done = record("sh", "-c", "cmake /usr/src/googletest >/dev/null && make -j2 -Otarget --trace")
    objects = set(here.rglob("*.cc.o"))
    assert len(objects) == 4
    check_names(done.stdout, objects)


def strace_totals(log):
    calls = {
        words[-1]: int(words[3])
        for line in log.read_text().splitlines()
        if len(words := line.split()) > 4 and words[3].isdigit()
    }
    return {family: sum(calls.get(name, 0) for name in names) for family, names in FAMILIES.items()}


@pytest.mark.parametrize("project", ["libiberty", "googletest"])
def test_totals_equal_strace_s_and_the_outputs_do_not_change(here, libiberty, project):
    configure = (
        f"{libiberty} CFLAGS=-O0" if project == "libiberty" else "cmake /usr/src/googletest -DBUILD_GMOCK=OFF"
    )
    command = ["sh", "-c", f"cd tree && {configure} && make -j1"]
    watched = ",".join(name for names in FAMILIES.values() for name in names)

    def build(start):
        shutil.rmtree("tree", ignore_errors=True)
        os.mkdir("tree")
        start()
        return {path: path.read_bytes() for path in here.glob("tree/**/*.[oa]")}

    def under_strace():
        outputs = build(
            lambda: run(
                "strace", "-f", "-c", "--seccomp-bpf", "-e", watched, "-o", "log", *command, check=True
            )
        )
        return strace_totals(here / "log"), outputs

    (first, plain_outputs), (second, _) = under_strace(), under_strace()
    assert build(lambda: record(*command)) == plain_outputs != {}
    counts = {key: total(key) for key in LOOKUP_KEYS}
    ours = counts | {
        "stat": counts["stat"] + counts["fstat"],
        "execve": by_name("syscall")["execve"]["syscalls"],
    }
    steady = {family: count for family, count in first.items() if second[family] == count}
    print(project, "strace:", first, second, "ktrace:", ours)
    assert len(steady) >= 3
    assert {family: ours[family] for family in steady} == steady


def test_automake(here):
    (here / "src").mkdir()
    (here / "configure.ac").write_text(
        "AC_INIT([x],[1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nAC_CONFIG_FILES([Makefile src/Makefile])\nAC_OUTPUT\n"
    )
    (here / "Makefile.am").write_text("SUBDIRS = src\n")
    (here / "src/Makefile.am").write_text("bin_PROGRAMS = x\nx_SOURCES = a.c b.c\n")
    (here / "src/a.c").write_text("int main(void) { return 0; }\n")
    (here / "src/b.c").write_text("int b;\n")
    run("sh", "-c", "autoreconf -i && ./configure", check=True)
    check_names(record("make", "-j2", "-Otarget", "--trace").stdout, {here / "src/a.o", here / "src/b.o"})
    assert by_name("compile")["x"]["kind"] == "link"
