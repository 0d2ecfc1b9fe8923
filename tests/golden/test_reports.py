"""Stored recordings give these reports. KTRACE_BLESS=1 rewrites the expected text."""

import csv
import io
import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from harness import FIXTURE, by_name, ktrace, pick, report, rows, total

GOLDEN = Path(__file__).parent
RECORDINGS = sorted(GOLDEN.glob("format-*.db"))
VIEWS = ["recipe", "compile", "tool", "process", "syscall"]
# Later formats have checksums, so a recording that a test has edited with SQL is refused.
edits_with_sql = pytest.mark.parametrize("recording", [FIXTURE], ids=["format-1"], indirect=True)


@pytest.fixture(autouse=True, params=RECORDINGS, ids=lambda path: path.stem)
def recording(request, here):
    shutil.copy(request.param, "ktrace.db")
    return request.param


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_reports_read_as_they_did(recording, form):
    text = "\n".join(
        ktrace("report", "--by", view, "--format", form, "--top", "12").stdout
        for view in [*VIEWS, "dir", "path", "chain", "idle"]
    )
    text += "\n" + ktrace("findings", "--format", form).stdout
    expected = recording.with_suffix(".md" if form == "markdown" else ".txt")
    if os.environ.get("KTRACE_BLESS"):
        expected.write_text(text)
    assert text == expected.read_text()


def test_json_has_the_promised_shape():
    table = report("recipe")
    assert (table["schema_version"], table["view"]) == (1, "recipe")
    assert set(table["meta"]) >= {"wall_s", "overhead_s", "lost", "complete", "warnings", "recordings"}
    assert pick(table["meta"]["recordings"][0], ["host", "source", "command", "exit_code", "signal"]) == {
        "host": "builder",
        "source": "bpf",
        "command": ["make", "-s", "-j2"],
        "exit_code": 0,
        "signal": None,
    }
    assert pick(by_name("compile")["a.c"], ["kind", "output", "compiler", "recipe", "processes"]) == {
        "kind": "compile",
        "output": "a.o",
        "compiler": "cc",
        "recipe": "a.o",
        "processes": 3,
    }


@pytest.mark.parametrize("view", VIEWS)
def test_csv_holds_what_json_does(view):
    lines = list(csv.DictReader(io.StringIO(ktrace("report", "--by", view, "--format", "csv").stdout)))
    table = rows(view)
    assert [list(line) for line in lines] == [list(row) for row in table]
    assert [int(line["syscalls"]) for line in lines] == [row["syscalls"] for row in table]


def test_traced_text_stays_text():
    outputs = {
        form: ktrace("report", "--format", form, text=False, errors=None).stdout
        for form in ("text", "json", "csv", "markdown")
    }
    assert not any(b"\033" in output or b"\xff" in output for output in outputs.values())
    assert {"e\033[2J\ufffd", "+1=1", "<img>"} <= {row["name"] for row in json.loads(outputs["json"])["rows"]}
    assert {"'+1=1", 'a,"b"'} <= {line[0] for line in csv.reader(io.StringIO(outputs["csv"].decode()))}
    assert b"<img>" not in outputs["markdown"]


@pytest.mark.parametrize(
    ("sql_view", "view"), [("recipes", "recipe"), ("compiles", "compile"), ("processes", "process")]
)
def test_sql_views_agree_with_reports(sql_view, view):
    keys = ["syscalls", "stat", "open_failed", "processes", "max_rss_bytes", "cpu_s", "user_s", "system_s"]
    keys += ["kernel_s", "lookup_s", "wait_s", "overhead_s"]
    stored = sqlite3.connect("ktrace.db").execute(f"SELECT {', '.join(keys)} FROM {sql_view}").fetchall()
    reported = [tuple(row[key] for key in keys) for row in rows(view)]
    for left, right in zip(sorted(stored), sorted(reported), strict=True):
        assert left == pytest.approx(right)


def test_filters_sorting_and_top():
    assert set(by_name("recipe", "--recipe", "*.o")) == {"a.o", "b.o"}
    assert total("syscalls", "syscall", "--recipe", "a.o") == by_name("compile")["a.c"]["syscalls"]
    assert [row["name"] for row in rows("recipe", "--recipe", "/src/sub/l*")] == ["leaf"]
    opens = [row["open"] for row in rows("tool", "--sort", "open")]
    assert opens == sorted(opens, reverse=True) and len(set(opens)) > 3
    assert [row["name"] for row in rows("tool", "--sort", "name", "--top", "2")] == ["as", "cc"]
    assert "no row" in report("tool", "--recipe", "nothing")["meta"]["warnings"][0]


@pytest.mark.parametrize("view", [*VIEWS, "package", "dir", "path", "chain", "idle"])
def test_every_heading_sorts(view):
    headings = ktrace("report", "--by", view).stdout.splitlines()[0].split()
    assert len(set(headings)) == len(headings) > 2
    for heading in headings:
        assert len(rows(view, "--sort", heading)) == len(rows(view))


def test_a_heading_sorts_as_its_key_does():
    for heading, key in {"cpu": "cpu_s", "kernel": "kernel_s", "procs": "processes", "tool": "name"}.items():
        assert rows("tool", "--sort", heading) == rows("tool", "--sort", key)
    assert rows("tool", "--sort", "procs") != rows("tool")
    page = ktrace("report", "--format", "html", "--sort", "procs").stdout
    assert page == ktrace("report", "--format", "html", "--sort", "processes").stdout != ""


def test_a_filter_that_matches_nothing_names_the_nearest_in_place_of_a_table():
    warning = "no row lies under a recipe that matches Leaf.; the nearest is leaf"
    for view in ("recipe", "syscall", "chain"):
        done = ktrace("report", "--by", view, "--recipe", "Leaf.")
        assert (done.returncode, done.stdout) == (0, f"warning: {warning}\n")
    table = report("recipe", "--recipe", "Leaf.")
    assert (table["rows"], table["meta"]["warnings"]) == ([], [warning])
    assert "|" not in ktrace("report", "--recipe", "Leaf.", "--format", "markdown").stdout
    assert ktrace("report", "--recipe", "Leaf.", "--format", "csv").stdout.startswith("name,dir,")
    assert warning in ktrace("export", "--recipe", "Leaf.", "--format", "prometheus").stderr
    assert warning in ktrace("diff", "ktrace.db", "ktrace.db", "--recipe", "Leaf.").stdout
    assert report("recipe", "--recipe", "a.o", "--package", "zlib")["meta"]["warnings"] == [
        "no row lies in a package that matches zlib; no package has a name here"
    ]
    assert report("compile", "--recipe", "leaf")["meta"]["warnings"] == [
        "no row of this view lies under a recipe that matches leaf"
    ]


@edits_with_sql
@pytest.mark.parametrize(
    ("reason", "judged"),
    [
        ("paths came faster than they could be read", {"open", "stat", "processes"}),
        ("a process did not let its stat calls be told from fstat", {"open", "processes"}),
        ("taskstats overflowed", {"processes"}),
        ("the ring buffer was full", set()),
        ("a reason from a later version", set()),
    ],
)
def test_a_gate_is_judged_unless_a_loss_spoils_its_own_key(reason, judged):
    with closing(sqlite3.connect(shutil.copy("ktrace.db", "lossy.db"))) as database, database:
        database.execute("INSERT INTO loss VALUES (?, 7)", [reason])
    for key in ("open", "stat", "processes"):
        done = ktrace("diff", "ktrace.db", "lossy.db", "--fail-over", f"{key}=+10%", "--format", "json")
        meta = json.loads(done.stdout)["meta"]
        expected = (0, "passed") if key in judged else (2, "not judged")
        assert (done.returncode, meta["gates"][0]["status"]) == expected
        assert (meta["lost"], meta["complete"]) == (7, False)
    assert "may not be the build's" in ktrace("diff", "ktrace.db", "lossy.db", "--by", "dir").stdout


@edits_with_sql
def test_a_folder_adds_its_recordings_up_and_counts_a_copy_once(here):
    once = total("syscalls")
    shutil.copy("ktrace.db", "second.db")
    assert total("syscalls", "recipe", here, "second.db") == once
    with closing(sqlite3.connect("second.db")) as other, other:
        other.execute("UPDATE run SET series = 'another'")
    assert total("syscalls", "recipe", here, "second.db") == 2 * once
    assert len(report("recipe", here)["meta"]["recordings"]) == 2


def test_reading_changes_and_leaves_nothing(here, recording):
    assert ktrace("report", "-o", "table.txt").stdout == ""
    assert sorted(os.listdir()) == ["ktrace.db", "table.txt"]
    assert ktrace("report", "-o", "ktrace.db").returncode == 2
    assert (here / "ktrace.db").read_bytes() == recording.read_bytes()


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ([], 2, "ktrace -- make"),
        (["make"], 2, "ktrace -- make"),
        (["reprot"], 2, "reprot is not one of ktrace's commands"),
        (["record", "make"], 125, "ktrace -- make"),
        (["export", "--format", "prometheus", "--by", "tool"], 2, "leave out --by"),
        (["report", "gone.db"], 2, "gone.db"),
        (["report", "--by", "colour"], 2, "recipe"),
        (["report", "--sort", "size"], 2, "max_rss_bytes"),
        (["report", "--top", "-1"], 2, "--top"),
        (["report", "-o", "/dev/full"], 2, "/dev/full"),
        (["--"], 125, "no command"),
        (["--detail", "most", "--", "true"], 125, "lookups"),
    ],
)
def test_bad_usage_says_what_would_work(arguments, code, words):
    done = ktrace(*arguments)
    assert done.returncode == code and words in done.stderr, done.stderr


def test_help_is_a_word_too():
    assert ktrace("help").stdout == ktrace("--help").stdout != ""


@edits_with_sql
@pytest.mark.parametrize("form", ["jsonl", "prometheus", "perfetto"])
def test_an_export_passes_the_warnings_on(form):
    with closing(sqlite3.connect("ktrace.db")) as database:
        database.executescript("INSERT INTO warning VALUES ('a daemon was left')")
    done = ktrace("export", "--format", form, "-o", "exported")
    assert done.returncode == 0 and done.stderr.count("warning: a daemon was left") == 1


@pytest.mark.parametrize(
    ("command", "name", "chosen"),
    [
        ("report", "a.html", "html"),
        ("report", "a.JSON", "json"),
        ("findings", "a.md", "markdown"),
        ("report", "a.out", "text"),
        ("export", "a.prom", "prometheus"),
    ],
)
def test_a_known_extension_gives_the_format(recording, command, name, chosen):
    assert ktrace(command, "-o", name).returncode == 0
    assert Path(name).read_text() == ktrace(command, "--format", chosen).stdout


def test_format_outranks_the_extension_and_one_that_cannot_be_written_is_refused(recording):
    assert ktrace("report", "-o", "a.html", "--format", "csv").returncode == 0
    assert Path("a.html").read_text().startswith("name,")
    done = ktrace("findings", "-o", "b.html")
    assert done.returncode == 2 and "cannot write html" in done.stderr and not Path("b.html").exists()
