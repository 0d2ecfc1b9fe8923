"""The SQL views of a new recording, read by the sqlite3 program, agree with the reports."""

import json
import shlex

import pytest
from harness import ALL_ARGUMENTS, record, report, rows, run, write_files

NOT_IN_SQL = {"wall_s", "kernel_error_s", "unexplained_s", "named_by", "host", "start"}
FROM_THE_GRAPH = {"after", "after_edge", "peak_memory_bytes"}


def select(view):
    done = run("sqlite3", "-json", "-readonly", "ktrace.db", f"SELECT * FROM {view}")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_every_column_of_every_view():
    rule = "%.o: %.c\n\tcc -c $< -DTEXT='\"two  words\"' -o $@\n"
    write_files({"a.c": "int a;\n", "b.c": "int b;\n", "Makefile": f"all: a.o b.o\n\t-false\n{rule}"})
    record("make", "-s", flags=["--source", "ptrace", *ALL_ARGUMENTS])
    for sql_view, view in {
        "recipes": "recipe",
        "packages": "package",
        "compiles": "compile",
        "processes": "process",
    }.items():
        stored, reported = (
            sorted(table, key=lambda row: (row["name"], row["cpu_s"]))
            for table in (select(sql_view), rows(view))
        )
        left_out = NOT_IN_SQL | FROM_THE_GRAPH
        if view in ("recipe", "compile"):
            left_out |= {"exit_code", "signal"}
        for left, right in zip(stored, reported, strict=True):
            assert view != "process" or shlex.split(left["command"]) == right.pop("argv")
            expected = {
                key: value
                for key, value in right.items()
                if key not in left_out and not key.endswith("_error")
            }
            expected |= {key: int(expected[key]) for key in ("partial", "estimated")}
            assert {key: left[key] for key in expected} == pytest.approx(expected)

    (recording,) = select("recording")
    meta = report("tool")["meta"]
    expected = meta["recordings"][0] | {key: meta[key] for key in ("wall_s", "lost", "overhead_s")}
    expected |= {"command": "make -s", "complete": 1}
    assert recording == pytest.approx({key: expected[key] for key in recording})
