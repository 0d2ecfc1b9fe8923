"""What `ktrace bench` gives. No test holds a time to a limit."""

import json
import os
from pathlib import Path

import pytest
from harness import AS_NOBODY, KTRACE, PLANTS, ROOT, ktrace, record, rows, run

OPEN = ["events", "reflink", "iter", "sqpoll", "build", "pti"]
ALL = [*OPEN, "floor", *(f"T{number}" for number in range(1, 17)), "filters", "switch", "faults", "cache"]
HARDWARE = "cost of PTI on hardware"
IO_URING_SETUP = 425


def bench(*words, under=(), **options):
    done = run(*under, KTRACE, "bench", "--quick", "--format", "json", *words, **options)
    assert done.returncode == 0, done.stderr
    table = json.loads(done.stdout)
    assert table["meta"]["complete"], table["meta"]["warnings"]
    return table


def cases(table, experiment=None):
    return {row["name"]: row for row in table["rows"] if experiment in (None, row["experiment"])}


def reasons(table):
    return {name: row["skipped"] for name, row in cases(table).items() if row["skipped"]}


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    return bench(cwd=tmp_path_factory.mktemp("bench"))


@pytest.mark.slow
@pytest.mark.alone
def test_every_case_runs_but_the_cost_of_pti_on_hardware(everything):
    assert list(dict.fromkeys(row["experiment"] for row in everything["rows"])) == ALL
    assert list(reasons(everything)) == [HARDWARE], reasons(everything)
    for row in everything["rows"]:
        if row["skipped"]:
            assert (row["min"], row["median"], row["rounds"]) == (None, None, 0)
        else:
            assert row["min"] <= row["median"] and row["rounds"] in (1, 3), row


@pytest.mark.slow
@pytest.mark.alone
def test_the_conditions_and_the_answers_are_given(everything):
    conditions, answers = everything["meta"]["conditions"], everything["meta"]["answers"]
    assert conditions["kernel"] == os.uname().release
    assert None not in [conditions[key] for key in ("cpu", "mitigations", "load", "filesystem", "thp", "pti")]
    assert list(answers) == [*OPEN, "T4"]
    assert answers["pti"].startswith("Open: ")
    assert not [answer for answer in answers.values() if answer.startswith("None")]


@pytest.mark.slow
@pytest.mark.alone
def test_a_ratio_is_to_the_baseline_of_the_same_run(everything):
    floor = cases(everything, "floor")
    call = floor["clock_gettime by call"]
    assert (call["baseline"], call["reference"], call["unit"]) == ("getppid", 143.8, "ns")
    assert call["ratio"] == pytest.approx(call["median"] / floor["getppid"]["median"], rel=1e-4)
    assert call["reference_ratio"] == pytest.approx(143.8 / 78.7, rel=1e-4)


@pytest.mark.slow
@pytest.mark.alone
def test_extents_are_shared_where_there_are_reflinks(everything):
    copies = cases(everything, "reflink")
    shared = [copies[f"{kind} copy_file_range 512 MiB: shared"]["min"] for kind in ("xfs", "btrfs", "ext4")]
    assert shared == [100, 100, 0]


@pytest.mark.slow
@pytest.mark.alone
def test_a_push_sees_every_short_life_and_a_slow_poll_does_not(everything):
    events = cases(everything, "events")
    assert [events[f"{it}: seen of 0.5 ms"]["min"] for it in ("bpf", "connector", "taskstats")] == [100] * 3
    assert events["proc-100ms: seen of 0.5 ms"]["min"] < 100


def test_build_reads_a_recording_and_says_what_that_lacks():
    Path("a.c").write_text("#include <stdio.h>\n")
    Path("Makefile").write_text("a.o: a.c\n\tcc -c a.c\n")
    record("make", flags=["--detail", "count"])
    [compiled] = rows("compile")
    assert "From a small build" in cases(bench("build"))["build: stat a compile"]["note"]
    table = bench("build", "--recording", "ktrace.db")
    assert cases(table)["build: open a compile"]["median"] == compiled["open"]
    assert "lookup_s is not measured" in reasons(table)["build: lookups a recipe"]
    assert table["meta"]["answers"]["build"].startswith("None in seconds here; a compile makes")
    record("make", "-B")
    assert "From ktrace.db" in cases(bench("build"))["build: stat a compile"]["note"]


def test_build_takes_no_estimate_for_a_compile_s_count():
    Path("a.c").write_text("#include <stdio.h>\n")
    record("sh", "-c", "for i in $(seq 50); do cc -c a.c; done", flags=["--detail", "light"])
    assert any(row["open"] for row in rows("compile"))
    assert (
        "open is not measured" in reasons(bench("build", "--recording", "ktrace.db"))["build: open a compile"]
    )


def test_without_root_the_rest_run():
    table = bench("reflink", "T8", "build", "filters", **AS_NOBODY)
    skipped = reasons(table)
    assert all("run as root" in skipped[name] for name in cases(table, "reflink"))
    assert not skipped.keys() & cases(table, "T8").keys()
    assert cases(table)["build: stat a compile"]["min"] > 0
    assert "run as root" in skipped["audit rules in force"]


def test_a_failed_check_gives_no_figure_and_an_incomplete_table(here):
    Path("true").symlink_to("/bin/false")
    done = ktrace("bench", "--quick", "T14", "--format", "json", env={"PATH": str(here)})
    table = json.loads(done.stdout)
    assert not table["meta"]["complete"]
    assert all(row["median"] is None and "its check failed" in row["skipped"] for row in table["rows"])


def test_text_gives_a_shared_reason_once():
    assert ktrace("bench", "reflink", **AS_NOBODY).stdout.count("cannot use loop devices") == 1


def test_a_missing_tool_is_named_with_its_package():
    skipped = reasons(bench("T2", "T6", env={"PATH": "/nonexistent"}))
    assert skipped["static musl"] == "musl-gcc is not on PATH; install musl-tools"
    assert "signal to self" not in skipped


def test_a_refused_call_skips_only_its_cases():
    table = bench("T12", under=[PLANTS, "deny", str(IO_URING_SETUP)])
    assert reasons(table).keys() == {name for name in cases(table) if "io_uring" in name}


def test_a_small_folder_is_not_filled():
    Path("small").mkdir()
    script = 'mount -t tmpfs -o size=32m none small && exec "$@"'
    table = bench("T11", "T6", "--dir", "small", under=["unshare", "-m", "sh", "-c", script, "sh"])
    assert reasons(table).keys() == cases(table, "T11").keys()
    assert all("of space in" in reason for reason in reasons(table).values())
    assert any("ran on a tmpfs" in warning for warning in table["meta"]["warnings"])


def test_against_sets_the_saved_figure_beside_the_new_one():
    saved = bench("floor")
    Path("saved.json").write_text(json.dumps(saved))
    table = bench("floor", "T6", "--against", "saved.json")
    row = cases(table)["getppid"]
    assert row["against_median"] == cases(saved)["getppid"]["median"]
    assert row["against_ratio"] == pytest.approx(row["median"] / row["against_median"], rel=1e-4)
    assert cases(table)["signal to self"]["against_median"] is None
    assert table["meta"]["against_conditions"] == saved["meta"]["conditions"]


def test_a_saved_result_stays_text_on_the_terminal():
    saved = bench("T6")
    saved["meta"]["conditions"]["cpu"] = "\x1b[2Jgone"
    Path("saved.json").write_text(json.dumps(saved))
    done = ktrace("bench", "--quick", "T6", "--against", "saved.json")
    assert "[2Jgone" in done.stdout and "\x1b" not in done.stdout


@pytest.mark.parametrize(
    "words, message",
    [
        (["T17"], "there is no experiment named T17"),
        (["--dir", "absent"], "cannot make a folder in absent"),
        (["--against", "absent"], "cannot read absent"),
        (["--against", "/dev/zero"], "/dev/zero is over 1"),
        (["--against", __file__], "is not JSON"),
        (["--recording", "absent"], "absent"),
        (["-o", "absent/out"], "cannot write absent/out"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(words, message):
    done = ktrace("bench", *words)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr and "[1/" not in done.stderr


@pytest.mark.exhaustive
def test_pti_is_told_from_its_absence_in_a_guest_and_is_called_emulated(here):
    def boot(setting, *words):
        guest = [ROOT / "tools/guest", "--append", f"pti={setting}", "--timeout", "600", "--add", here]
        guest += ["--add", KTRACE, "--", "sh", "-c", 'exec "$@" 2>/dev/null', "sh"]
        return bench("pti", *words, under=guest)

    off = boot("off")
    Path("off.json").write_text(json.dumps(off))
    on = boot("on", "--against", "off.json")
    assert [cases(table)["PTI is on"]["median"] for table in (off, on)] == [0, 1]
    assert on["meta"]["answers"]["pti"].startswith("Emulated, and no figure for hardware: with PTI, getppid")
    assert list(reasons(on)) == [HARDWARE]
