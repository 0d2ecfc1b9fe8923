"""Several sources watch one run.

`compare` records nothing, so a test cannot wait for a source. Instead, the compiles last ten times the
longest polling period that has to see them.
"""

import json
import os
import shutil

import pytest
from harness import AS_NOBODY, BARE64, KTRACE, SCENES, ktrace, run

SOURCES = ["bpf", "connector", "proc-1ms", "proc-10ms", "proc-100ms"]


@pytest.fixture
def compiler(here):
    (here / "cc").write_text("#!/usr/bin/dash\nsleep $DELAY; true\n")
    (here / "cc").chmod(0o755)


def compare(*arguments, code=0):
    done = ktrace("compare", "--format", "json", *arguments)
    assert done.returncode == code, done.stderr
    return json.loads(done.stdout), done.stderr


def test_each_source_gets_a_row_of_what_it_saw(compiler):
    script = f"echo noise; {SCENES} storm 100 {BARE64}; DELAY=1 ./cc -c a.c; exit 3"
    table, said = compare("--", "/usr/bin/dash", "-c", script, code=3)
    assert "noise" in said and os.listdir() == ["cc"]
    assert [row["name"] for row in table["rows"]] == SOURCES
    bpf, connector, _, _, slow = table["rows"]
    assert bpf["processes"] == bpf["argv_known"] == connector["processes"] == 104
    assert 3 <= slow["argv_known"] <= slow["processes"] < 104 and slow["minor_faults"] < bpf["minor_faults"]
    for row in table["rows"]:
        assert (row["compiles"], row["lost"]) == (1, 0) and row["observer_cpu_s"] > 0
        assert 0 < row["latency_p50_s"] <= row["latency_p99_s"] < table["meta"]["wall_s"]


def test_by_compile_a_source_that_missed_one_has_nulls(compiler):
    script = "DELAY=1 ./cc -c a.c; DELAY=1 ./cc -c a.c -o again.o; true"
    table, _ = compare("--by", "compile", "--poll-ms", "20,60000", "--", "/usr/bin/dash", "-c", script)
    seen = [(row["name"], row["source"], row["processes"], row["open"] is not None) for row in table["rows"]]
    one = [("bpf", 2, True), ("connector", 2, False), ("proc-20ms", 2, False), ("proc-60000ms", None, False)]
    assert seen == [("a.c", *row) for row in one] * 2
    assert [row["output"] for row in table["rows"]][4:] == ["again.o"] * 4


def test_a_source_that_cannot_start_is_null_and_says_why(here):
    done = run(shutil.copy(KTRACE, here), "compare", "--format", "json", "--", "sleep", "0.3", **AS_NOBODY)
    table = json.loads(done.stdout)
    bpf, _, fast, *_ = table["rows"]
    assert set(bpf.values()) == {"bpf", None} and fast["processes"] == 1
    assert fast["argv_known"] is None
    first, *_, last = table["meta"]["warnings"]
    assert first.startswith("bpf: it could not start") and first.endswith("sudo ktrace compare")
    assert last.startswith("proc-100ms: polling did not see")


@pytest.mark.parametrize("flags", [["--poll-ms", "0"], ["--poll-ms", "1,x"], ["-o", "no/such/folder"]])
def test_bad_options_are_refused_before_the_command_runs(flags):
    done = ktrace("compare", *flags, "--", "touch", "ran")
    assert (done.returncode, os.listdir()) == (125, []) and "fix:" in done.stderr
