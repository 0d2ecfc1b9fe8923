"""Real builds, checked against make's own account of them and against strace."""

import os
import re
import shutil
from pathlib import Path

import pytest
from harness import ALL_ARGUMENTS, LOOKUPS, by_name, recipes_named_by, record, rows, run, total

FAMILIES = {
    "stat": ["stat", "lstat", "fstat", "newfstatat", "statx"],
    "open": ["open", "openat", "openat2", "creat"],
    "access": ["access", "faccessat", "faccessat2"],
    "readlink": ["readlink", "readlinkat"],
    "execve": ["execve"],
}
TRACED_TARGET = re.compile(r"^\S+: (?:update target '(.*)' due to: |target '(.*)' does not exist)")


def squeeze(text):
    return re.sub(r"""\\\n|[\s'"]""", "", text)


def lines_of_the_build():
    """The processes that `make -j2` and its sub-makes started. Configuring runs other makes, in silence."""
    processes = rows("process")
    children = {}
    for row in processes:
        if row["processes"]:
            children.setdefault(row["ppid"], []).append(row)
    makes = {row["pid"] for row in processes if row["recipe"] == "(make)"}
    below = [row for row in processes if row["argv"] == ["make", "-j2"] and row["execs"]]
    for row in below:
        below.extend(children.pop(row["pid"], []))
    return [row for row in below if row["ppid"] in makes and row["recipe"] not in ("(make)", "(shell)")]


def commands_by_target(trace):
    """What a serial `make --trace` printed under each target."""
    commands, target, recursive = {}, None, set()
    for line in trace.splitlines(keepends=True):
        if found := TRACED_TARGET.match(line):
            target = found[1] or found[2]
        elif target:
            # A recipe's lines after a sub-make are printed after all of the sub-make's.
            for owner in recursive | {target}:
                commands.setdefault(owner, []).append(line)
            if line.startswith("make "):
                recursive.add(target)
    return {target: squeeze("".join(lines)) for target, lines in commands.items()}


def build_and_check_names(here, configure, pattern):
    """Builds at -j2 under ktrace, and again at -j1, where make's own trace is not interleaved."""
    tree = here / "tree"
    tree.mkdir()
    record("sh", "-c", f"cd tree && {configure} && make -j2", flags=ALL_ARGUMENTS)
    objects = set(tree.rglob(pattern))
    shutil.rmtree(tree)
    tree.mkdir()
    check_names(run("sh", "-c", f"{configure} && make --trace", cwd=tree, check=True).stdout, objects)
    return objects


def check_names(trace, objects):
    commands = commands_by_target(trace)
    assert objects <= {Path(row["dir"] or "/", row["name"]) for row in rows("recipe")}

    # Each process that make started ran a command that make printed under the same target.
    lines = lines_of_the_build()
    assert len(lines) >= len(objects)
    for row in lines:
        command = row["argv"][2] if row["argv"][1:2] == ["-c"] else " ".join(row["argv"])
        assert squeeze(command) in commands[row["recipe"]], row

    outside = {"(none)"} | recipes_named_by("configure")
    compiles = [row for row in rows("compile") if row["kind"] == "compile" and row["recipe"] not in outside]
    assert sorted(Path(row["dir"], row["recipe"]) for row in compiles) == sorted(objects)
    assert all(row["recipe"].endswith(row["output"]) and row["open"] > 0 for row in compiles)


@pytest.mark.slow
def test_libiberty_has_a_recipe_row_and_a_compile_row_for_each_object(here, libiberty):
    assert len(build_and_check_names(here, f"{libiberty} CFLAGS=-O0", "*.o")) > 60
    assert total("processes") > 3000


@pytest.mark.exhaustive
def test_googletest_under_cmake_has_a_recipe_row_and_a_compile_row_for_each_object(here):
    assert len(build_and_check_names(here, "cmake /usr/src/googletest", "*.cc.o")) == 4


def strace_totals(log):
    calls = {
        words[-1]: int(words[3])
        for line in log.read_text().splitlines()
        if len(words := line.split()) > 4 and words[3].isdigit()
    }
    return {family: sum(calls.get(name, 0) for name in names) for family, names in FAMILIES.items()}


@pytest.mark.parametrize(
    "project",
    [
        pytest.param("libiberty", marks=pytest.mark.slow),
        pytest.param("googletest", marks=pytest.mark.exhaustive),
    ],
)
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

    # Two runs of a build need not make the same calls, so strace and ktrace watch the same run.
    strace = ["strace", "-f", "-c", "--seccomp-bpf", "-e", watched, "-o", "log"]
    assert build(lambda: record(*strace, *command)) == build(lambda: run(*command, check=True)) != {}
    of_strace = by_name("tool")["strace"]
    counts = {key: total(key) - of_strace[key] for key in [*LOOKUPS, "fstat"]}
    counts["stat"] += counts.pop("fstat")
    counts["execve"] = by_name("syscall")["execve"]["syscalls"] - of_strace["execs"]
    assert counts == strace_totals(here / "log")


@pytest.mark.slow
def test_automake(here):
    (here / "src").mkdir()
    (here / "configure.ac").write_text(
        "AC_INIT([x],[1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\n"
        "AC_CONFIG_FILES([Makefile src/Makefile])\nAC_OUTPUT\n"
    )
    (here / "Makefile.am").write_text("SUBDIRS = src\n")
    (here / "src/Makefile.am").write_text("bin_PROGRAMS = x\nx_SOURCES = a.c b.c\n")
    (here / "src/a.c").write_text("int main(void) { return 0; }\n")
    (here / "src/b.c").write_text("int b;\n")
    run("autoreconf", "-i", check=True)
    assert len(build_and_check_names(here, "../configure", "*.o")) == 2
    assert by_name("compile", "--recipe", "x")["x"]["kind"] == "link"
