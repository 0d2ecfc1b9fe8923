"""`ktrace diff` on real builds."""

import csv
import io
import json
import os
import re
import signal
from pathlib import Path

import pytest
from harness import ktrace, record, write_files

SOURCES = {f"{name}.c": f"#include <stdio.h>\n#include <stdlib.h>\nint {name};\n" for name in "abcd"}
MAKEFILE = """\
O = .
$(O)/lib.a: $(addprefix $(O)/,a.o b.o c.o d.o) $(MORE)
\tar rc $@ $^
$(O)/%.o: %.c
\tmkdir -p $(O) && $(CC) $(CFLAGS) -c $< -o $@
"""


def build(name, *words, folder=None, flags=()):
    """In a new folder, unless one is given."""
    write_files(
        {f"{folder or name}/{file}": text for file, text in (SOURCES | {"Makefile": MAKEFILE}).items()}
    )
    record("make", "-C", folder or name, "-j2", *words, flags=flags)
    os.rename("ktrace.db", name + ".db")
    return name + ".db"


def diff(*arguments, code=0):
    done = ktrace("diff", *arguments, "--format", "json")
    assert done.returncode == code, done.stderr
    return json.loads(done.stdout)


def unmatched(*arguments):
    return {
        (row["name"], row["status"]) for row in diff(*arguments)["rows"] if None in (row["old"], row["new"])
    }


@pytest.mark.slow
@pytest.mark.alone
def test_twenty_runs_pass_the_gate_and_useless_includes_fail_it(here):
    gate = ["--fail-over", "open=+10%", "--fail-over", "stat=+10%", "--fail-over", "processes=+0%"]
    first = build("first")
    for number in range(20):
        table = diff(first, build(f"run{number}"), *gate)
        assert [each["status"] for each in table["meta"]["gates"]] == ["passed"] * 3
        assert all(row["change"]["open"] == 0 and row["old"] for row in table["rows"])

    write_files({f"inc{number}/unused.h": "" for number in range(30)})
    worse = build("worse", "CFLAGS=" + " ".join(f"-I{here}/inc{number}" for number in range(30)))
    table = diff(first, worse, *gate, code=1)
    assert table["meta"]["cause"] == "lookups"
    assert {row["name"] for row in table["rows"] if row["cause"] == "lookups"} == {
        f"{name}.o" for name in "abcd"
    }
    for form in ("text", "markdown"):
        done = ktrace("diff", first, worse, "--format", form, *gate)
        assert "The cause of the change is lookups" in done.stdout
        assert re.search(r"open=\+10% failed: .* the cause is lookups", done.stderr)
    added = {name for name, status in unmatched(first, worse, "--by", "dir") if status == "added"}
    assert added >= {f"{here}/inc{number}" for number in range(30)}
    assert ktrace("diff", worse, first, *gate).returncode == 0


@pytest.mark.parametrize(
    "view", ["recipe", "compile", "process", "tool", "syscall", "package", "dir", "path"]
)
def test_rows_match_across_folders_and_temporary_names(view):
    one, other = (build(name, flags=["--paths"]) for name in ("one", "deep"))
    # Which calls make needs depends on when its children end.
    assert {name for name, _ in unmatched(one, other, "--by", view)} <= {"pselect6", "rt_sigreturn"}


def test_rows_match_across_output_folders():
    one, other = (build(name, f"O={name}", folder="tree") for name in ("debug", "release"))
    assert unmatched(one, other) == unmatched(one, other, "--by", "compile") == set()


@pytest.mark.parametrize("line", ["cmake -B $0 && cmake --build $0", "meson setup $0 && ninja -C $0"])
def test_a_project_configures_alike_in_two_folders(line):
    write_files({"CMakeLists.txt": "project(p C)\nadd_library(l l.c)\n", "l.c": "int l;\n"})
    write_files({"meson.build": "project('p', 'c')\nstatic_library('l', 'l.c')\n"})
    for name in ("one", "other"):
        record("sh", "-c", line, name, env=os.environ | {"CC": "gcc"})
        os.rename("ktrace.db", name + ".db")
    assert unmatched("one.db", "other.db") == unmatched("one.db", "other.db", "--by", "compile") == set()


@pytest.mark.alone
def test_a_row_that_came_or_went_has_one_side():
    write_files({"more/e.c": "int e;\n"})
    fewer, more = build("fewer"), build("more", "MORE=e.o")
    assert (unmatched(fewer, more), unmatched(more, fewer)) == ({("e.o", "added")}, {("e.o", "removed")})
    assert diff(fewer, more)["meta"]["cause"] == "spawn"
    lines = csv.DictReader(io.StringIO(ktrace("diff", fewer, more, "--format", "csv").stdout))
    [line] = [line for line in lines if line["name"] == "e.o"]
    assert (line["old_open"], line["new_open"]) == ("", line["change_open"])


@pytest.mark.alone
def test_a_heavy_header_is_blamed_on_user_time_though_faults_rose_too():
    write_files({"heavy.h": "#include <regex>\n"})
    plain = build("plain", "CC=g++", "a.o")
    heavy = build("heavy", "CC=g++", "a.o", "CFLAGS=-include ../heavy.h")
    table = diff(plain, heavy)
    row = table["rows"][0]
    assert row["new"]["minor_faults"] > 2 * row["old"]["minor_faults"]
    assert (table["meta"]["cause"], row["name"], row["cause"]) == ("user time", "a.o", "user time")


def test_a_gate_that_cannot_be_judged_exits_2():
    full, bare = build("full"), build("bare", flags=["--detail", "process"])
    assert ktrace("-o", "cut.db", "--", "sh", "-c", "kill -KILL $PPID").returncode == -signal.SIGKILL
    record("sh", "-c", "exit 2", code=2)
    for files, key, words in [
        ((full, "ktrace.db"), "open", "only the new build failed"),
        ((bare, bare), "open", "open was not measured"),
        ((full, bare), "processes", "the same --source and --detail"),
        ((full, "cut.db"), "open", "the new recording is incomplete"),
        ((full, full), "opens", "names no metric"),
    ]:
        done = ktrace("diff", *files, "--fail-over", f"{key}=+10%")
        assert (done.returncode, words in done.stderr) == (2, True), done.stderr
    done = ktrace("diff", full, full, "--recipe", "nothing", "--fail-over", "open=+10%")
    assert done.returncode == 2
    assert "may not be the build's" in ktrace("diff", full, bare, check=True).stdout


def test_markdown_leads_with_a_verdict_and_gives_each_warning_once():
    for name, script in (("old.db", "true"), ("new.db", "ls -R /usr/include >/dev/null")):
        ktrace("--source", "ptrace", "-o", name, "--", "sh", "-c", script, check=True)
    text = ktrace("diff", "old.db", "new.db", "--fail-over", "open=+10%", "--format", "markdown").stdout
    title, verdict, *rest = filter(None, text.splitlines())
    assert title.startswith("## ktrace diff: sh -c") and verdict.startswith("**A gate failed. ")
    warnings = [line for line in rest if line.startswith("**Warning:**")]
    assert warnings and all(line.startswith("**Warning:** both: ") for line in warnings)
    same = ktrace("diff", "old.db", "old.db", "--format", "markdown").stdout
    assert "**No change in the totals beyond noise.**" in same and "|" not in same.split("<details>")[0]


def test_a_folder_of_more_builds_is_not_summed_against_one_of_fewer():
    for name, command in (
        ("old/1", "ls"),
        ("new/1", "ls"),
        ("new/2", "ls"),
        ("odd/1", "ls"),
        ("odd/2", "id"),
    ):
        Path(name).parent.mkdir(exist_ok=True)
        ktrace("-o", f"{name}.db", "--", command, check=True)
    evened = ktrace("diff", "old", "new", "--fail-over", "processes=+10%")
    assert evened.returncode == 0 and "1 earlier run is left out" in evened.stdout
    unlike = ktrace("diff", "old", "odd", "--fail-over", "processes=+10%")
    assert unlike.returncode == 2 and "different numbers of builds" in unlike.stderr
