"""What the summary and the findings say of a failed build, and of what they could not check."""

import json
import os
import re
from pathlib import Path

import pytest
from harness import counting_sources, extra_tool, findings, ktrace, record, report, write_files

FAILING = {
    "Makefile": "PROBE := $(shell gcc -c none.c 2>/dev/null)\n"
    "all: clean\n\t$(MAKE) -C sub\nclean:\n\t-rm none\n",
    "sub/Makefile": "all: good.o bad.o worse.o\n%.o: %.c\n\t-@false\n\t@cd . && gcc -c $<\n",
    "sub/good.c": "",
    "sub/bad.c": "bad",
    "sub/worse.c": "worse",
}


@counting_sources
@pytest.mark.parametrize("flags", ["-s", "-k", "-Oline"])
def test_the_summary_leads_with_the_command_that_failed_the_build(here, source, flags):
    write_files(FAILING)
    done = record("make", flags, code=2)
    sub = str(here / "sub")
    assert report("recipe")["meta"]["failure"] == {
        "recipe": "bad.o",
        "dir": sub,
        "cwd": sub,
        "argv": ["gcc", "-c", "bad.c"],
        "exit_code": 1,
        "signal": None,
        "oom": False,
    }
    summary = done.stderr[done.stderr.index("ktrace: make") :].splitlines()
    assert summary[2:4] == [f"  Failed    recipe bad.o: gcc exited 1 in {sub}", "            gcc -c bad.c"]


def test_an_ignored_error_is_no_failure():
    write_files({"Makefile": "all:\n\t-false\n"})
    assert "Failed" not in record("make").stderr
    assert report("recipe")["meta"]["failure"] is None


@counting_sources
def test_an_error_of_make_itself_is_not_laid_on_an_ignored_line(source):
    write_files({"Makefile": "all: first missing\nfirst:\n\t-false\n"})
    record("make", code=2)
    assert report("recipe")["meta"]["failure"]["argv"] == ["make"]


def test_a_failed_edge_of_ninja_is_named():
    write_files(
        {"build.ninja": "rule cc\n  command = gcc -c $in -o $out\nbuild bad.o: cc bad.c\n", "bad.c": "x"}
    )
    record(extra_tool("ninja"), code=1)
    failure = report("recipe")["meta"]["failure"]
    assert (failure["recipe"], failure["argv"][0]) == ("bad.o", "gcc")


def test_rules_that_could_not_run_are_not_called_clean():
    done = record("true", flags=["--detail", "process"])
    assert "not checked" in done.stderr and "nothing worth fixing" not in done.stderr
    unchecked = json.loads(ktrace("findings", "--format", "json").stdout)["meta"]["unchecked"]
    assert {"include-search", "page-faults"} <= set(unchecked) and "make-shell" not in unchecked
    assert "--detail full" in " ".join(ktrace("findings").stdout.split())
    page = ktrace("report", "--format", "html").stdout
    assert "Not checked" in page and "Nothing is worth fixing" not in page
    assert "nothing worth fixing" in record("sleep", "0.1").stderr
    assert json.loads(ktrace("findings", "--format", "json").stdout)["meta"]["unchecked"] == []


def test_the_advice_for_a_shell_function_keeps_what_is_built():
    rules = 'all: rel\n\t@echo "' + "$(REL) " * 20 + '"\nrel:\n\t@echo 6.1 >$@\n'
    Path("Makefile").write_text("REL = $(shell cat rel)\n" + rules)
    before = record("make")
    assert re.search(r"make-shell, up to [\d.]+ [mu]?s: make ran the same", before.stderr)
    advice = re.search(r"NAME = \S.*?\$\(NAME\)", findings()["make-shell"]["fix"])[0]
    Path("Makefile").write_text(advice.replace("NAME", "REL").replace("CMD", "cat rel") + "\n" + rules)
    os.remove("rel")
    assert record("make").stdout == before.stdout
    assert "make-shell" not in findings()


def test_a_script_run_by_env_has_its_own_row():
    Path("gen").write_text("#!/usr/bin/env sh\n:\n")
    os.chmod("gen", 0o755)
    record("./gen")
    assert [(row["name"], row["processes"], row["execs"]) for row in report("tool")["rows"]] == [
        ("gen", 1, 2)
    ]
