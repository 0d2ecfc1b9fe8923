"""Advice names the culprit, is not given where it has been followed, and has a ceiling that holds."""

import os
import subprocess

import pytest
from harness import PLANTS, findings, ktrace, record, run, table_of, write_files
from slow_builds import SLOW_BUILDS, make, sources

pytestmark = pytest.mark.alone

# The words that each finding must have.
EVIDENCE = {
    "always-rebuilt": ["v.h is forced to run", "6 other recipes"],
    "compiled-twice": ["4 sources", ".pic.o"],
    "static-and-shared": ["6 sources twice"],
    "dependency-pass": ["10 sources"],
    "costly-header": ["8 compiles", "all.h"],
    "configure-checks": ["checks"],
    "builder-time": ["make itself", "expanding functions"],
    "libtool": ["6 compiles"],
    "slow-shell": ["libtool: 6 runs"],
    "slow-linker": ["big"],
    "library-load": ["tool loads libtables.so on each of 30 runs"],
    "large-fork": ["builder: 40 forks"],
    "too-few-jobs": ["no -j"],
    "serial-stretch": ["tables.o", "has it as a prerequisite"],
    "kernel-time": ["dd", "I/O", "for copy"],
    "costly-tool": ["gen.py", "for table"],
    "slow-compile": ["huge.c"],
    "waiting": ["sleep waited in clock_nanosleep, for ready"],
}
QUICK = (
    "always-rebuilt",
    "dependency-pass",
    "builder-time",
    "large-fork",
    "too-few-jobs",
    "kernel-time",
    "waiting",
)


def worth_fixing():
    return {name: row for name, row in findings().items() if row["worth_fixing"]}


@pytest.mark.parametrize(
    "rule", [pytest.param(rule, marks=() if rule in QUICK else pytest.mark.slow) for rule in EVIDENCE]
)
def test_a_problem_is_named_and_its_fix_silences_it(rule):
    if rule in ("too-few-jobs", "serial-stretch") and len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two cores")
    build = SLOW_BUILDS[rule]()
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:2])
    try:
        record(*build.slow)
        row = worth_fixing()[rule]
        assert all(words in row["evidence"] for words in EVIDENCE[rule]), row
        assert row["fix"] and 0.02 <= row["share"] <= 1 and row["cost_s"] <= row["saving_max_s"], row
        subprocess.run(build.prepare, shell=True, check=True)
        record(*build.fixed)
        after = worth_fixing().get(rule)
        assert after is None or after["cost_s"] < row["cost_s"] / 2, after
    finally:
        os.sched_setaffinity(0, cores)


def test_reading_makefiles_is_not_blamed_on_built_in_rules():
    headers = [f"some_long_header_name_{index}.h" for index in range(400)]
    write_files(dict.fromkeys(headers, ""))
    rule = " \\\n ".join(headers) + "\n" + "".join(f"{name}:\n" for name in headers)
    write_files(
        {f"o{index}.d": f"o{index}.o: {rule}" for index in range(400)}
        | {f"o{index}.o": "" for index in range(400)}
    )
    record(*make("Makefile", ".SUFFIXES:\nall: $(wildcard *.o)\n-include $(wildcard *.d)\n"))
    assert list(worth_fixing()) == ["builder-time"]
    assert "of makefiles, from 4" in findings()["builder-time"]["summary"]


def test_a_shell_call_that_each_sub_make_runs_once_is_not_told_to_use_colon_equals():
    write_files({f"d{index}/Makefile": "V := $(shell sleep 0.02)\nall: ;\n" for index in range(8)})
    record(*make("Makefile", "D := $(wildcard d*)\n.PHONY: $D\nall: $D\n$D: ; $(MAKE) -C $@\n"))
    row = worth_fixing()["make-shell"]
    assert "8 runs in 8 makes" in row["evidence"] and "export" in row["fix"] and "$(eval" not in row["fix"]


def test_a_loop_between_fork_and_exec_is_the_parent_s():
    loop = "for (int fd = 3; fd < 20000; fd++) close(fd);"
    child = f'if (fork()) wait(0); else {{ {loop} execl("/bin/true", "true", NULL); }}'
    write_files(
        {
            "r.c": f"#include <sys/wait.h>\n#include <unistd.h>\n"
            f"int main() {{ for (int n = 0; n < 10; n++) {child} }}"
        }
    )
    run("cc", "r.c", "-o", "runner", check=True)
    record("./runner")
    evidence = worth_fixing()["close-all"]["evidence"]
    assert "runner: 199,9" in evidence and "true" not in evidence


def test_a_script_s_storm_of_stats_is_found_with_its_directory_and_recipe(here):
    write_files({"wrap": "for n in {1..30000}; do [ -f libs/lib$n.so ]; done; exit 0\n", "libs/README": ""})
    record(*make("Makefile", "link: ; bash wrap\n"))
    evidence = worth_fixing()["kernel-time"]["evidence"]
    assert all(words in evidence for words in ("wrap: lookups", f"{here}/libs", "for link")), evidence


def test_work_that_was_asked_for_is_not_called_redone():
    rules = sources(3, 30) + "all: $(S:=.o)\ncheck: ; $(CC) -O2 -c s0.c -o checked.o\n"
    record(*make("Makefile", rules))
    for arguments in (["-sB"], ["check"]):
        record("make", *arguments)
        assert "always-rebuilt" not in findings()


def test_compiles_with_different_flags_are_not_alike():
    rules = sources(3, 30) + "all: $(S:=.o) $(S:=.test.o)\n%.test.o: %.c ; $(CC) -DTEST -c $< -o $@\n"
    record(*make("Makefile", rules))
    assert "compiled-twice" not in findings()


def test_far_more_jobs_than_cores_get_a_trial():
    jobs = 8 * len(os.sched_getaffinity(0))
    rules = f"all: $(addprefix t,$(shell seq {jobs}))\nt%: ; {PLANTS} getppid 200000\n"
    record(*make("Makefile", rules, "-j"), flags=["--detail", "sampled"])
    row = findings()["too-many-jobs"]
    assert "-j with no limit" in row["summary"] and int(row["trial"].removeprefix("-j")) <= jobs // 4


def test_silence_names_what_was_checked_and_the_largest_costs():
    record(*make("Makefile", sources(2, 30) + "all: $(S:=.o)\n", "-j2"))
    meta = table_of("findings")["meta"]
    assert "slow-linker" in meta["checked"] and meta["unchecked"] == []
    largest = meta["largest_costs"][0]
    assert (largest["name"], largest["clock"]) == ("cc1", "cpu") and "2 runs" in largest["explanation"]


def test_the_rules_of_the_graph_are_not_run_on_several_builds():
    for name in ("a.db", "b.db"):
        assert ktrace("-o", name, "--", "true").returncode == 0
    assert "too-few-jobs" in table_of("findings", "a.db", "b.db")["meta"]["unchecked"]


@pytest.mark.parametrize(("source", "found"), [("bpf", True), ("ptrace", False)], indirect=["source"])
def test_more_jobs_than_cores_are_not_advised_from_ptrace_s_sleeps(found):
    core = {min(os.sched_getaffinity(0))}
    write_files({"Makefile": "all: a b c d\na b c d:\n\t@sleep 0.2\n"})
    record("make", "-j1", preexec_fn=lambda: os.sched_setaffinity(0, core))
    assert ("too-few-jobs" in findings()) == found


def test_the_optimiser_s_time_is_not_blamed_on_a_header():
    record(*make("Makefile", sources(8, 60, "#include <stdio.h>\n") + "all: $(S:=.o)\n", "-j2"))
    assert "costly-header" not in findings()


@pytest.mark.parametrize(
    "command",
    [["make", "PAUSE=$(shell sleep 0.3)"], ["sh", "-c", "sleep 0.3; make"]],
    ids=["shell", "script"],
)
def test_a_wait_outside_any_recipe_is_found(command):
    write_files({"Makefile": "V := $(PAUSE)\n.NOTPARALLEL:\nunexport PAUSE\nall: ; touch a\n"})
    record(*command)
    row = worth_fixing()["waiting"]
    assert "sleep waited in clock_nanosleep" in row["summary"] and row["share"] > 0.5


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("/usr/bin/python3 -X utf8 gen.py", "gen.py"),
        ("perl -I . gen.pl", "gen.pl"),
        ("awk -v x=1 -f gen.awk", "gen.awk"),
    ],
)
def test_a_script_is_named_whatever_its_interpreter_s_options(command, name):
    loop = "for (1..2000000) {}"
    write_files(
        {"gen.py": "sum(range(2000000))", "gen.pl": loop, "gen.awk": "BEGIN { for (i = 0; i < 2e6; i++); }"}
    )
    record(*make("Makefile", f"all: ; {command}\n"))
    assert table_of("findings")["meta"]["largest_costs"][0]["name"] == name


def test_a_costly_shell_call_is_found_though_it_runs_once():
    write_files({"gen.py": "import time\nwhile time.process_time() < 0.4: sum(range(99999))\n"})
    record(*make("Makefile", "V := $(shell /usr/bin/python3 gen.py)\nall: ;\n"))
    assert "gen.py took" in worth_fixing()["costly-tool"]["summary"]


def test_compiles_that_read_different_headers_are_not_alike():
    write_files({"a/config.h": "int a;", "b/config.h": "int b;", "s.c": "#include <config.h>\n"})
    record(*make("Makefile", "all: a.o b.o\na.o b.o: ; CPATH=$(basename $@) $(CC) -c s.c -o $@\n"))
    assert "compiled-twice" not in findings()


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        (".PHONY: runtime\nruntime: ; $(CC) -O2 -c s0.c", "runtime is forced to run"),
        ("s0.o: s0.c ; $(CC) -O2 -c s0.c -o obj/$@", "s0.o writes obj/s0.o in place of its target"),
        ("a.o: FORCE ; $(CC) -O2 -c s0.c -o $@.tmp; cmp -s $@.tmp $@ || mv $@.tmp $@\nFORCE:", None),
    ],
)
def test_why_a_recipe_always_runs(rule, words):
    os.mkdir("obj")
    command = make("Makefile", sources(1, 30) + rule + "\n")
    run(*command, check=True)
    record(*command)
    row = findings().get("always-rebuilt")
    assert words in row["evidence"] if words else row is None


def test_a_healthy_meson_setup_has_no_headline():
    write_files({"meson.build": "project('a', 'c')\nexecutable('a', 'a.c')\n", "a.c": "int main() {}\n"})
    record("meson", "setup", "build")
    assert worth_fixing() == {}
