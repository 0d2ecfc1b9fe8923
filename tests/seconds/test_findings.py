"""Each rule finds the problem that is planted for it, and none speaks of a healthy build."""

import os

import pytest
from harness import KTRACE, PLANTS, findings, record, run

pytestmark = pytest.mark.alone

HEADERS = "".join(
    f"#include <{name}.h>\n" for name in ("stdio", "stdlib", "string", "signal", "pthread", "math")
)


def found(rule, *evidence):
    row = findings()[rule]
    assert row["worth_fixing"] and row["fix"], row
    assert 0 < row["cost_s"] <= row["saving_max_s"], row
    assert all(words in row["evidence"] for words in evidence), row
    return row


def folders(here, count):
    made = [here / f"empty{index}" for index in range(count)]
    for folder in made:
        folder.mkdir()
    return [str(folder) for folder in made]


def write_healthy_project(here, compiler, source):
    for name in "abcde":
        (here / name).mkdir()
        (here / name / f"{name}.h").write_text(source)
    includes = "".join(f'#include "{name}.h"\n' for name in "abcde")
    for index in range(6):
        (here / f"f{index}.c").write_text(
            f"{includes}int {'main' if index == 0 else f'f{index}'}() {{ return 0; }}\n"
        )
    (here / "Makefile").write_text(
        f"CC = {compiler}\nCFLAGS = -O2 -Ia -Ib -Ic -Id -Ie\nVERSION := $(shell echo 1)\n"
        "prog: $(patsubst %.c,%.o,$(wildcard *.c))\n\t$(LINK.o) -o $@ $^\n"
    )


@pytest.mark.parametrize(
    ("compiler", "source"),
    [("gcc", HEADERS), ("clang", HEADERS), ("g++", "#include <string>\n#include <map>\n")],
)
def test_a_healthy_build_raises_nothing(here, compiler, source):
    write_healthy_project(here, compiler, source)
    summary = record("make", "-j2").stderr
    assert list(findings()) == ["lookups"] and not findings()["lookups"]["worth_fixing"]
    assert "nothing worth fixing" in summary


def test_lookups(here):
    (here / "Makefile").write_text(f"all: light heavy\nlight:\n\ttrue\nheavy:\n\t{PLANTS} stat 50000 gone\n")
    record("make")
    row = findings()["lookups"]
    assert row["cost_s"] > 0 and "worst recipe is heavy" in row["evidence"]


def test_include_search(here):
    (here / "a.c").write_text(HEADERS + "#include <own.h>\n")
    (here / "own.h").write_text("")
    summary = record("gcc", "-c", "a.c", *("-I" + folder for folder in folders(here, 100)), "-I.").stderr
    found("include-search", "101 include directories, of which 100 never hit", f"{here}/empty")
    assert "include-search, up to" in summary and "ktrace findings" in summary


def test_path_search(here):
    path = ":".join([*folders(here, 200), os.defpath])
    record("/bin/sh", "-c", "for i in 1 2 3 4 5 6 7 8; do env true; done", env={"PATH": path})
    found("path-search", f"{here}/empty")


def test_loader_search(here):
    record("sh", "-c", "ls; ls; ls", env=os.environ | {"LD_LIBRARY_PATH": ":".join(folders(here, 60))})
    found("loader-search", "ls: 3 runs", f"{here}/empty")


@pytest.mark.parametrize("suffix", ["h", pytest.param("txt", marks=pytest.mark.slow)])
def test_make_implicit_rules(here, suffix):
    for index in range(20000):
        (here / f"f{index}.{suffix}").write_text("")
    (here / "Makefile").write_text("all: $(wildcard f*)\n")
    record("make")
    assert "-r" in found("make-implicit-rules", str(here))["fix"]
    record("make", "-r")
    assert list(findings()) == ["lookups"]


def test_make_shell(here):
    (here / "Makefile").write_text("V = $(shell uname -r)\nall:\n\t@true " + "$(V) " * 30 + "\n")
    record("make")
    found("make-shell", "$(shell uname -r): 30 runs")


def test_process_storm():
    record("sh", "-c", "for i in $(seq 300); do expr 1; done")
    found("process-storm", "expr: 300 runs")


@pytest.mark.parametrize(
    ("rule", "plant", "evidence"),
    [
        ("repeated-lookups", ["stat", "20000", "/usr/include/stdio.h"], "plants found /usr/include/stdio.h"),
        ("page-faults", ["fault", "100000"], "plants: 100,"),
        ("allocator-churn", ["churn", "5000"], "plants: 5,00"),
        ("large-fork", ["fork", "30"], "30 forks"),
        ("close-all", ["close", "20003"], "plants: 20,000 failed"),
        ("fsync", ["sync", "200"], "plants: 200 sync calls"),
        ("slow-filesystem", ["open-slowly", "30"], "lookups"),
    ],
)
def test_a_tool_s_bad_habit(rule, plant, evidence):
    record(PLANTS, *plant)
    found(rule, evidence)


def test_a_wait_for_a_fifo_is_no_slow_filesystem():
    record("sh", "-c", "mkfifo f; for i in $(seq 15); do (sleep 0.02; echo >f) & cat f; done")
    assert "slow-filesystem" not in findings()


def test_sandbox_setup():
    record("sh", "-c", "for i in 1 2 3 4 5 6 7 8; do bwrap --unshare-all --ro-bind / / true; done")
    found("sandbox-setup", "bwrap: 8 sandboxes")


def test_syscall_floor():
    run(PLANTS, "filter", "3", KTRACE, "--", PLANTS, "getppid", "10000", check=True)
    found("syscall-floor", "10,0")


def test_a_lesser_detail_says_what_it_cannot_find():
    record(PLANTS, "close", "20000", flags=["--detail", "count"])
    assert [(name, row["cost_s"]) for name, row in findings().items()] == [("lookups", None)]
    assert "--detail full" in run(KTRACE, "findings").stdout
