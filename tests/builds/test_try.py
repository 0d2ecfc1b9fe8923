"""`ktrace try` compares a command with its variants, and harms nothing."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from harness import (
    AS_NOBODY,
    KTRACE,
    PLANTS,
    counting_sources,
    ktrace,
    pick,
    record,
    run,
    wait_until,
    write_files,
)

# Sleeps are steady on a busy host, where work is not.
SLEEPERS = "all: a b c d\na b c d:\n\t@sleep 0.1; echo $@ $(WORD_$@) >$@\nclean:\n\trm -f a b c d\n"
JOBS = f"-j{max(4, len(os.sched_getaffinity(0)))}"
CLEAN = ["--prepare", "make clean"]


def tried(*arguments, **options):
    done = ktrace("try", "--format", "json", *arguments, **options)
    assert done.returncode == 0, done.stderr
    table = json.loads(done.stdout)
    return table["meta"], {row["name"]: row for row in table["rows"]}


@pytest.mark.alone
def test_the_summary_leads_to_a_trial_and_that_to_a_line_that_works(here):
    write_files({"Makefile": SLEEPERS})
    os.mkdir("bin")
    os.symlink(KTRACE, "bin/ktrace")
    environment = os.environ | {"PATH": f"{here}/bin:{os.environ['PATH']}"}
    line = record("make", "-s").stderr.splitlines()[-1].strip()
    assert line == "ktrace try --prepare 'make clean' -- make -s"
    done = run("sh", "-c", line, env=environment)
    assert "For too-few-jobs" in done.stdout and "parallelism" in done.stdout, done.stderr
    assert "left" in done.stderr
    assert done.stdout.splitlines()[-2:] == ["Use:", f"  make -s {JOBS}"]


@pytest.mark.alone
def test_each_verdict():
    variants = ["--with", "sleep 0.02", "--with", "sleep 0.3", "--with", "false", "--with", "no-such-program"]
    meta, rows = tried("--runs", "5", *variants, "--", "sleep", "0.15")
    assert [row["verdict"] for row in rows.values()] == ["baseline", "faster", "slower", "failed", "failed"]
    assert pick(rows["sleep 0.02"], ["runs", "cause", "outputs"]) == {
        "runs": 5,
        "cause": "waiting",
        "outputs": "same",
    }
    assert rows["false"]["wall_s"] is None and "exited 1" in rows["false"]["summary"]
    assert meta["best"] == "sleep 0.02"


@counting_sources
def test_outputs_that_differ_are_named_and_the_plain_ones_are_left(source):
    write_files({"Makefile": SLEEPERS.replace("0.1", "0")})
    variants = ["--env", "WORD_c=x", "--env", "UNUSED=1", "--with", "make a b c"]
    meta, rows = tried("--source", source, "--runs", "1", *CLEAN, *variants, "--", "make")
    assert {name: (row["outputs"], row["differing"]) for name, row in rows.items()} == {
        "(plain)": ("same", []),
        "WORD_c=x": ("differ", ["c"]),
        "UNUSED=1": ("same", []),
        "make a b c": ("differ", ["d"]),
    }
    assert meta["outputs"] == 4 and [Path(name).read_text() for name in "cd"] == ["c\n", "d\n"]


def test_outputs_are_unknown_if_two_plain_runs_differ():
    _, rows = tried(
        "--runs", "1", "--env", "A=1", "--env", "B=1", "--", "sh", "-c", "date +%N >when; echo $B >b"
    )
    assert [(row["outputs"], row["differing"]) for row in rows.values()] == [
        ("unknown", ["when"]),
        ("unknown", []),
        ("differ", ["b"]),
    ]


@pytest.mark.parametrize("built", [False, True])
def test_a_second_run_with_nothing_to_do_asks_for_prepare(built):
    write_files({"Makefile": SLEEPERS.replace("0.1", "0")})
    if built:
        run("make", check=True)
    done = ktrace("try", "--", "make")
    assert (done.returncode, done.stdout) == (2, "") and "--prepare" in done.stderr
    assert sorted(os.listdir()) == ["Makefile", "a", "b", "c", "d"]


def test_a_plain_command_that_fails_is_an_error_with_its_last_words():
    done = ktrace("try", "--", "sh", "-c", "echo no room; exit 3")
    assert (
        (done.returncode, done.stdout) == (2, "") and "no room" in done.stderr and "exited 3" in done.stderr
    )
    assert "--prepare false exited 1" in ktrace("try", "--prepare", "false", "--", "true").stderr


@pytest.mark.parametrize("send", [os.killpg, os.kill])
def test_an_interrupt_gives_the_results_so_far(here, send):
    os.mkdir("tmp")
    command = [
        KTRACE,
        "try",
        "--format",
        "json",
        "--runs",
        "999",
        "--env",
        "A=1",
        "--",
        "sh",
        "-c",
        "echo out; echo >>log",
    ]
    options = {
        "stdout": subprocess.PIPE,
        "start_new_session": True,
        "env": os.environ | {"TMPDIR": f"{here}/tmp"},
    }
    with subprocess.Popen(command, **options) as process:
        wait_until(lambda: os.path.exists("log") and os.path.getsize("log") > 10)
        send(process.pid, signal.SIGINT)
        table = json.loads(process.communicate(timeout=60)[0])
    assert process.returncode == -signal.SIGINT and not table["meta"]["complete"]
    assert 3 <= table["rows"][1]["runs"] < 999 and os.listdir("tmp") == []


def test_the_budget_ends_it():
    meta, rows = tried("--runs", "999", "--budget", "0.3", "--env", "A=1", "--", "sleep", "0.05")
    assert meta["budget_spent"] and 1 <= rows["A=1"]["runs"] <= 3


def test_no_traced_name_reaches_a_shell_and_a_list_keeps_its_items():
    targets = "".join(f"all: {name}\n{name}: ; @sleep 0.1\n" for name in ("`touch\\ owned`", "x", "y", "z"))
    write_files({"Makefile": targets, "build": "make -s\n"})
    _, rows = tried("--runs", "1", "--", "sh", "build", env=os.environ | {"MAKEFLAGS": "-k"})
    assert rows[f"MAKEFLAGS={JOBS}"]["command"] == f'MAKEFLAGS="$MAKEFLAGS "{JOBS} sh build'
    assert not os.path.exists("owned")


def test_a_tool_that_is_not_installed_is_not_offered(here):
    record(PLANTS, "sync", "200")
    write_files({"bin/eatmydata": ""})

    def trial():
        rows = json.loads(ktrace("findings", "--format", "json", env={"PATH": f"{here}/bin"}).stdout)["rows"]
        return next(row["trial"] for row in rows if row["name"] == "fsync")

    assert trial() is None
    os.chmod("bin/eatmydata", 0o755)
    assert trial() == "eatmydata"


def test_it_works_with_no_privilege():
    """ptrace cannot tell its own stops from sleep, so it advises no more jobs than cores."""
    cores = len(os.sched_getaffinity(0))
    if cores == 1:
        pytest.skip("needs two cores")
    write_files({"Makefile": SLEEPERS})
    _, rows = tried("--runs", "1", *CLEAN, "--", "make", **AS_NOBODY)
    assert rows[f"-j{cores}"]["outputs"] == "same"


def test_a_file_that_is_replaced_only_when_it_differs_is_compared(here):
    recipe = "echo $V >t; cmp -s t cfg.h || mv t cfg.h; rm -f t; touch app"
    write_files({".cache/project/Makefile": f"V = 1\napp: ; {recipe}\n"})
    options = ["--runs", "1", "--prepare", "rm -f app", "--with", "make V=2"]
    _, rows = tried(*options, "--", "make", cwd=".cache/project")
    assert pick(rows["make V=2"], ["differing", "result"]) == {"differing": ["cfg.h"], "result": "unclear"}
    assert Path(".cache/project/cfg.h").read_text() == "1\n"


def test_an_output_that_is_not_written_differs_though_it_holds_the_time():
    _, rows = tried("--runs", "1", "--with", "true", "--", "sh", "-c", "date +%N >app")
    assert rows["true"]["differing"] == ["app"]


def test_a_variant_that_stays_in_force_ends_the_trial():
    write_files({"build": 'if [ "$1" ]; then echo $1 >setting; fi; cat setting >out\n', "setting": "slow\n"})
    done = ktrace("try", "--runs", "3", "--with", "sh build fast", "--", "sh", "build")
    assert done.returncode == 2 and "since sh build fast ran" in done.stderr, done.stderr
    assert "Nothing was timed. The tree holds what sh build fast built." in done.stdout


def test_a_trial_is_applied_where_it_wins_or_not_at_all():
    write_files({"Makefile": SLEEPERS})
    _, rows = tried("--runs", "1", *CLEAN, "--", "env", "X=1", "make", "-j1")
    assert rows[JOBS]["command"] == f"env X=1 make {JOBS}"
    assert list(tried("--runs", "1", *CLEAN, "--", "sh", "-c", "MAKEFLAGS=-s make")[1]) == ["(plain)"]
    assert "sets that variable itself" in ktrace("try", "--env", "V=2", "--", "make", "V=1").stderr


def test_a_prepare_that_undoes_nothing_is_refused():
    write_files({"Makefile": SLEEPERS.replace("0.1", "0")})
    done = ktrace("try", "--prepare", "rm -f wrong", "--", "make")
    assert done.returncode == 2 and "finds nothing to do" in done.stderr
    assert tried("--runs", "1", "--prepare", "rm -f wrong; true", "--", "make")[1]["(plain)"]["runs"] == 1


def test_a_source_that_cannot_record_is_not_blamed_on_the_command():
    done = ktrace("try", "--source", "bpf", "--", "true", **AS_NOBODY)
    assert done.returncode == 2 and "BPF" in done.stderr and "true exited" not in done.stderr, done.stderr
