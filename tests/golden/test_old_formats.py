"""A recording of each released format gives what it always did. What it does not hold is null, also beside
recordings that hold it. KTRACE_BLESS=1 rewrites the expected files."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from harness import FIXTURE, ktrace, report, rows, total

VIEWS = ["recipe", "package", "compile", "tool", "process", "syscall", "dir", "path", "chain", "idle"]
OUTPUTS = {
    **{f"{view}.json": ["report", "--by", view, "--format", "json"] for view in VIEWS},
    "findings.json": ["findings", "--format", "json"],
    "diff.json": ["diff", "ktrace.db", "other.db", "--fail-over", "open=+1%", "--format", "json"],
    "export.jsonl": ["export", "--format", "jsonl"],
    "export.prom": ["export", "--format", "prometheus"],
    "export.pftrace": ["export", "--format", "perfetto"],
}
GRAPH_VIEWS = ["file", "mapping", "tree", "trigger", "critical"]
FORMAT_2_OUTPUTS = {
    **{name: command for name, command in OUTPUTS.items() if name != "diff.json"},
    **{f"{view}.json": ["report", "--by", view, "--format", "json"] for view in GRAPH_VIEWS},
    "why.json": ["why", "prog", "--format", "json"],
    "plan.json": ["plan", "--format", "json"],
    "thinned-package.json": ["report", "thinned", "--by", "package", "--format", "json"],
    "thinned-recipe.json": ["report", "thinned", "--by", "recipe", "--format", "json"],
}


def assert_gives(command, expected):
    done = ktrace(*command, text=False, errors=None)
    assert (done.returncode, done.stderr) == (0, b"")
    if os.environ.get("KTRACE_BLESS"):
        expected.parent.mkdir(exist_ok=True)
        expected.write_bytes(done.stdout)
    assert done.stdout == expected.read_bytes()


@pytest.mark.parametrize("name", OUTPUTS)
def test_format_1_gives_the_same_bytes(name):
    shutil.copy(FIXTURE, "ktrace.db")
    with closing(sqlite3.connect(shutil.copy(FIXTURE, "other.db"))) as other:
        other.executescript(
            "DELETE FROM image WHERE tool IN (SELECT id FROM string WHERE value = 'cc1');"
            "UPDATE string SET value = 'renamed' WHERE value = 'leaf'"
        )
    assert_gives(OUTPUTS[name], FIXTURE.with_suffix("") / name)


@pytest.mark.parametrize("name", FORMAT_2_OUTPUTS)
def test_format_2_and_its_summaries_give_the_same_bytes(name):
    shutil.copy(FIXTURE.with_name("format-2.db"), "ktrace.db")
    shutil.copytree(FIXTURE.with_name("format-2-thinned"), "thinned")
    assert_gives(FORMAT_2_OUTPUTS[name], FIXTURE.with_name("format-2") / name)


def test_sql_views_have_the_columns_of_format_1_in_their_order():
    assert ktrace("-o", "new.db", "--source", "ptrace", "--", "true").returncode == 0
    old, new = (sqlite3.connect(f"file:{path}?mode=ro", uri=True) for path in (FIXTURE, "new.db"))
    with closing(old), closing(new):
        for view in ("recording", "recipes", "packages", "compiles", "processes"):
            before, after = (
                [column[0] for column in each.execute(f"SELECT * FROM {view}").description]
                for each in (old, new)
            )
            assert after[: len(before)] == before


def test_format_1_has_no_queue_time():
    shutil.copy(FIXTURE, "old.db")
    assert {row["queue_s"] for row in rows("process", "old.db")} == {None}
    assert report("tool", "old.db")["meta"]["warnings"] == []


def test_two_formats_in_one_folder_add_up(here):
    shutil.copy(FIXTURE, "old.db")
    assert ktrace("-o", "new.db", "--source", "ptrace", "--", "sleep", "0.1").returncode == 0
    with closing(sqlite3.connect("new.db")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (2,)
        (queued,) = database.execute("SELECT queue_s FROM recipes").fetchone()
    table = report("tool", here)
    known = {row["name"]: row["queue_s"] for row in table["rows"] if row["queue_s"] is not None}
    assert known == {"sleep": pytest.approx(queued)}
    assert total("processes", "tool", here) == total("processes", "tool", "old.db") + 1
    assert any("queue_s leaves out" in text for text in table["meta"]["warnings"])
    assert ktrace("diff", "old.db", "new.db").returncode == 0
