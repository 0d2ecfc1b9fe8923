"""Each source is held to what it claims, and to null for the rest.

test_counts.py also checks the counts of ptrace, and test_transparency.py runs all four sources.
"""

import os
import re
import shutil
import subprocess

import pytest
from harness import (
    ALL_ARGUMENTS,
    AS_NOBODY,
    BARE32,
    BARE64,
    CAUSES,
    HEAD,
    IN_FILE,
    KTRACE,
    LOOKUP_KEYS,
    LOOP_SCALE,
    PLANTS,
    SCENES,
    SCENES_MUSL,
    SOURCE_FLAGS,
    by_name,
    counting_sources,
    every_source,
    findings,
    ktrace,
    pick,
    processes_so_far,
    record,
    report,
    rows,
    run,
    seen,
    total,
    wait_until,
)
from make_cases import INFERRED_MARKS, MARKS, marks_by_recipe, write_project

BASICS = ["cpu_s", "user_s", "system_s", "queue_s", "minor_faults", "major_faults"]
AT_EXIT = ["max_rss_bytes", "read_bytes", "written_bytes"]
CALLS = ["syscalls", "errors", *LOOKUP_KEYS]
SECONDS = [*CAUSES, "kernel_s", "wait_s", "child_wait_s", "faults", "overhead_s"]
CLAIMS = {
    "bpf": [*BASICS, *AT_EXIT, *CALLS, *SECONDS],
    "ptrace": [*BASICS, *AT_EXIT, *CALLS],
    "connector": [*BASICS, *AT_EXIT],
    "proc": BASICS,
}
sees_every_exit = pytest.mark.parametrize("source", ["bpf", "ptrace", "connector"], indirect=True)
only_ptrace = pytest.mark.parametrize("source", ["ptrace"], indirect=True)


def commands_so_far():
    return [row["argv"] for row in processes_so_far()]


def warnings():
    return "\n".join(report("tool")["meta"]["warnings"])


@pytest.mark.guest_core
@every_source
def test_what_it_claims_has_a_value_and_the_rest_is_null(source):
    record(HEAD, "-1", until=seen("-1"))
    (row,) = rows("recipe")
    assert [key for key in CLAIMS["bpf"] if row[key] is not None] == CLAIMS[source]
    detail = "full" if "stat" in CLAIMS[source] else "process"
    assert pick(report("tool")["meta"]["recordings"][0], ["source", "detail"]) == {
        "source": source,
        "detail": detail,
    }
    assert (findings()["lookups"]["cost_s"] is None) == (source != "bpf")


@every_source
def test_slow_programs_get_their_arguments_parents_recipes_and_compiles(here):
    (here / "sub").mkdir()
    (here / "sub/cc").write_text(f"#!/usr/bin/dash\n{HEAD} -1 <&9; true\n")
    (here / "sub/cc").chmod(0o755)
    (here / "sub/Makefile").write_text(".PHONY: all\nall: a.o b.o\n%.o:\n\t@./cc -c $*.c -o $@\n")
    # make gives its standard input to one job only.
    record("/usr/bin/dash", "-c", "exec make -j2 -C sub 9<&0", until=seen("-1", count=2))
    compiles = {row["name"]: pick(row, ["recipe", "dir", "processes"]) for row in rows("compile")}
    assert compiles == {f"{n}.c": {"recipe": f"{n}.o", "dir": f"{here}/sub", "processes": 2} for n in "ab"}
    processes = {row["pid"]: row for row in rows("process")}
    heads = [row for row in processes.values() if row["argv"] == [HEAD, "-1"]]
    assert [processes[row["ppid"]]["name"] for row in heads] == ["cc", "cc"] and len(processes) == 5


@every_source
def test_cpu_time_and_faults_are_each_process_s_own():
    # By the time that head is seen, its ancestors have been read at the end of their work.
    script = f"{SCENES} burn 600000 {SCENES_MUSL} touch-pages 3000 {HEAD} -1; sleep 0.1"
    record("/usr/bin/dash", "-c", script, until=seen("-1", count=3), flags=ALL_ARGUMENTS)
    tools = by_name("tool")
    assert 0.45 < tools["scenes"]["cpu_s"] < 0.8 and tools["dash"]["cpu_s"] < 0.3
    assert 3000 <= tools["scenes-musl"]["minor_faults"] < 3500 and tools["dash"]["minor_faults"] < 1000


@every_source
def test_a_process_outside_the_command_is_not_seen():
    with subprocess.Popen([SCENES, "storm", "1000000", "/usr/bin/sleep", "0.05"]) as outsider:
        try:
            record(HEAD, "-1", until=seen("-1"))
        finally:
            outsider.kill()
    assert [row["argv"] for row in rows("process")] == [[HEAD, "-1"]]


@every_source
def test_a_name_with_parentheses_and_a_newline_is_only_a_name(here):
    (here / "a) Z 1\n(b").symlink_to(SCENES)
    record("./a) Z 1\n(b", "burn", "300000", HEAD, "-1", until=seen("-1", count=2), flags=ALL_ARGUMENTS)
    assert by_name("tool")["a) Z 1\n(b"]["cpu_s"] > 0.2


@every_source
def test_the_build_goes_on_when_ktrace_is_killed():
    script = f"echo ready; read x; {SCENES} storm 20 {SCENES} marks 100; echo finished"
    command = [KTRACE, *SOURCE_FLAGS, "--", "sh", "-c", script]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdout.readline() == b"ready\n"
    wait_until(lambda: rows("process"))
    process.kill()
    assert process.communicate(b"\n", timeout=60)[0] == b"finished\n"
    assert not report("process")["meta"]["complete"]


@every_source
def test_a_stopped_ktrace_does_not_hold_up_the_build():
    record(
        "sh", "-c", f"kill -STOP $PPID; {SCENES} storm 50 {SCENES} marks 100; kill -CONT $PPID", timeout=120
    )


@pytest.mark.guest_core
@sees_every_exit
def test_every_fork_exec_and_exit_is_counted():
    many = int(200 * LOOP_SCALE)
    record("/usr/bin/dash", "-c", f"{SCENES_MUSL} storm {many} {BARE64}; {SCENES_MUSL} threads 1; true")
    assert (total("processes"), total("execs")) == (many + 3, many + 3)
    assert (
        [row["exit_code"] for row in rows("process")].count(7) == by_name("tool")["bare64"]["execs"] == many
    )


@pytest.mark.guest_core
@sees_every_exit
def test_a_thread_that_execs_is_still_its_process():
    record(SCENES_MUSL, "exec-from-thread", "1", HEAD, "-1", until=lambda: [HEAD, "-1"] in commands_so_far())
    assert (total("processes"), total("execs")) == (1, 2)
    assert [row["argv"] for row in rows("process") if row["exit_code"] == 0] == [[HEAD, "-1"]]


@sees_every_exit
def test_bytes_read_and_written_are_each_process_s_own():
    record("/usr/bin/dash", "-c", "dd if=/dev/zero of=/dev/null bs=65536 count=160; true")
    dash, dd = sorted(rows("process"), key=lambda row: row["written_bytes"])
    assert all(10 << 20 <= dd[key] < 11 << 20 and dash[key] < 1 << 20 for key in AT_EXIT[1:])


@counting_sources
def test_blame_names_the_directory(here, source):
    (here / "sub").mkdir()
    record("sh", "-c", f"cd sub; {PLANTS} stat 25 gone/file")
    row = by_name("dir")[f"{here}/sub/gone"]
    assert row["misses"] == 25 and (row["lookup_s"] is None) == (source == "ptrace")


@only_ptrace
@pytest.mark.parametrize(
    ("flags", "marks"),
    [
        ([], MARKS),
        (["--detail", "process"], MARKS),
        (["--seccomp"], MARKS),
        (["--names", "infer"], INFERRED_MARKS),
    ],
)
def test_ptrace_names_awkward_rules(here, flags, marks):
    write_project(here / "project")
    # Inference may leave a line of a parallel make unnamed.
    record("make", "-j1" if "infer" in flags else "-j4", "-C", "project", flags=flags)
    assert marks_by_recipe(here / "project") == marks


@only_ptrace
def test_ptrace_warns_of_its_side_effects_before_the_build_starts():
    said = record("sh", "-c", "echo started >&2").stderr.partition("started")[0]
    assert all(word in said for word in ("slows", "setuid", "LeakSanitizer", "debuggers"))


def switches_and_filters(*flags):
    script = f"exec {PLANTS} calls-then 3000 grep -E '^(voluntary_ctxt|Seccomp_filters)' /proc/self/status"
    filters, switches = re.findall(r"\d+", record("/usr/bin/dash", "-c", script, flags=flags).stdout)
    return int(switches), int(filters)


@only_ptrace
def test_ptrace_stops_only_where_it_must_and_filters_only_when_asked():
    every, none, some = (
        switches_and_filters(*flags) for flags in ([], ["--detail", "process"], ["--seccomp"])
    )
    assert every[0] > 6000 and none[0] < 100 and some[0] < 1000
    assert every[1] == none[1] == some[1] - 1


@only_ptrace
@pytest.mark.parametrize("program", ["bare64", "bare32"])
def test_seccomp_counts_the_same_lookups(program):
    counts = []
    for flags in (["--detail", "count"], ["--seccomp"]):
        record(SCENES_MUSL, "storm", "3", {"bare64": BARE64, "bare32": BARE32}[program], flags=flags)
        counts.append(pick(by_name("tool")[program], LOOKUP_KEYS))
    assert counts[0] == counts[1] and counts[0]["stat"] == 3 * 163


@only_ptrace
@pytest.mark.parametrize("flags", [[], ["--seccomp"]])
def test_a_daemon_outlives_ptrace_unharmed(here, flags):
    script = "mkfifo gate; (read x <gate; cat /proc/self/status >status; mv status done) >/dev/null 2>&1 &"
    record("sh", "-c", script, flags=flags, timeout=60)
    (here / "gate").write_text("\n")
    wait_until((here / "done").exists)
    assert ("TracerPid:\t0\n" in (here / "done").read_text()) == (not flags)


@only_ptrace
def test_the_build_goes_on_when_the_tracer_itself_is_killed():
    script = f"""{SCENES} storm 30 {SCENES} handle-signals 200 &
        kill -KILL $(sed -n 's/TracerPid:.//p' /proc/$$/status); wait $! && echo finished; exit 4"""
    done = ktrace(*SOURCE_FLAGS, "--", "sh", "-c", script, timeout=120)
    assert (done.returncode, done.stdout) == (4, "finished\n") and "the build goes on" in done.stderr
    assert not report("tool")["meta"]["complete"]


@only_ptrace
def test_forks_that_are_killed_half_way_hang_nothing():
    script = f"for n in 1 2 3 4 5 6 7 8; do {SCENES} storm 100000 & sleep 0.05; kill -9 $!; wait; done"
    record("sh", "-c", script + "; sleep 0.3", timeout=120)
    assert "not seen to end" not in warnings()


@pytest.mark.parametrize("source", ["connector"], indirect=True)
def test_the_connector_says_which_programs_it_was_too_late_for():
    script = f"read line; kill -STOP $PPID; {SCENES} storm 5 {BARE64}; kill -CONT $PPID"
    record("/usr/bin/dash", "-c", script, until=seen("-c"))
    assert [row["argv"] for row in rows("process") if row["name"] == "bare64"] == [None] * 5
    assert "6 of 7 programs ended before" in warnings()


@pytest.mark.alone
def test_the_connector_counts_what_overflowed(here):
    # The kernel drops every message until the socket is empty again. 11 is NETLINK_CONNECTOR.
    script = f"""
        backlog() {{
          while read -r _ protocol port _ queued _; do
            [ "$protocol $port" != "11 $PPID" ] || bytes=$queued
          done </proc/net/netlink
          [ "${{bytes:?}}" != 0 ]
        }}
        kill -STOP $PPID; {PLANTS} rename 40000; kill -CONT $PPID
        while backlog; do :; done
        {PLANTS} rename 1"""
    # A gap shows only when the same CPU sends again.
    one_cpu = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    assert ktrace("--source", "connector", "--", *one_cpu, "sh", "-c", script).returncode == 0
    meta = report("tool")["meta"]
    assert 5000 < meta["lost"] < 45000 and not meta["complete"] and "overflowed" in warnings()


def test_polling_says_how_much_it_missed():
    flags = ["--source", "proc", "--poll-ms", "60000"]
    done = record(
        "/usr/bin/dash", "-c", f"read line; {SCENES} burn 300000; true", flags=flags, until=processes_so_far
    )
    assert (
        total("processes") == 1
        and "misses short processes" in done.stderr
        and "nothing lost" not in done.stderr
    )
    assert re.search(r"did not see \S+ m?s \((9\d|100)%\)", warnings())


def test_polling_tells_a_reused_pid_from_the_process_that_had_it():
    script = f"for n in 1 2 3; do echo 499 >/proc/sys/kernel/ns_last_pid; {HEAD} -$n; done"
    command = ["unshare", "--pid", "--fork", "--mount-proc", KTRACE, "--source", "proc", "--poll-ms", "100"]
    with subprocess.Popen([*command, "--", "/usr/bin/dash", "-c", script], stdin=subprocess.PIPE) as tracer:
        for lines in (1, 2, 3):
            wait_until(seen(f"-{lines}"))
            os.write(tracer.stdin.fileno(), b"\n" * lines)
    assert tracer.returncode == 0
    heads = [(row["pid"], row["argv"][1]) for row in rows("process") if row["name"] == "head"]
    assert sorted(heads) == [(500, "-1"), (500, "-2"), (500, "-3")]


EXEC_CHAIN = """
i=0; while [ $i -lt $(($1 % 8 * 100)) ]; do i=$((i + 1)); done
read -r now _ </proc/uptime; now=${now%.*}; end=${2:-$((now + 5))}
[ $now -ge $end ] && [ $1 -ge 30 ] || exec /usr/bin/env /usr/bin/dash chain $(($1 + 1)) $end
"""


@pytest.mark.slow
@pytest.mark.alone
@pytest.mark.parametrize("flags", ["--source proc --poll-ms 1", "--source connector"])
def test_a_process_that_is_read_during_an_exec_is_neither_repeated_nor_mixed_up(here, flags):
    (here / "chain").write_text(EXEC_CHAIN)
    record("/usr/bin/dash", "chain", "0", flags=flags.split())
    steps = [(row["name"], *row["argv"]) for row in rows("process") if "chain" in (row["argv"] or [])]
    assert len(steps) > 10
    # The connector has one race that cannot be closed; see docs/sources.md.
    assert len(steps) - len(set(steps)) <= (2 if "connector" in flags else 0)
    assert [step for step in steps if step[0] != os.path.basename(step[1])] == []


def test_polling_knows_how_the_command_ended():
    record("/usr/bin/dash", "-c", "read line; exit 4", flags=["--source", "proc"], code=4, until=seen("-c"))
    assert [row["exit_code"] for row in rows("process")] == [4]


@pytest.mark.parametrize(("mode", "code"), [(0o755, 0), (0o4755, None)])
def test_polling_takes_no_hidden_exit_code_for_0(here, mode, code):
    """The child's new parent never waits for it, so a poll finds it as a zombie."""
    os.chmod(shutil.copy(HEAD, here / "child"), mode)
    os.mkfifo("gate")
    os.chmod("gate", 0o666)
    script = f"./child -2 gate & exec {HEAD} -1"
    command = [shutil.copy(KTRACE, here), *IN_FILE, "--source", "proc", "--", "/usr/bin/dash", "-c", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, **AS_NOBODY):
        with open("gate", "w"):
            wait_until(lambda: seen("-1")() and seen("-2")())
        wait_until(lambda: not by_name("tool")["child"]["running"])
    assert [row["exit_code"] for row in rows("process") if row["name"] == "child"] == [code]


def test_ptrace_counts_as_lost_the_stats_that_it_may_not_read(here):
    os.chmod(shutil.copy("/usr/bin/true", here), 0o711)
    flags = ["--source", "ptrace", "--detail", "count"]
    run(shutil.copy(KTRACE, here), *IN_FILE, *flags, "--", "./true", **AS_NOBODY)
    assert report("tool")["meta"]["lost"] > 0 and "told from fstat" in warnings()


@pytest.mark.parametrize("flags", ["--source connector", "--source ptrace --detail process", "--seccomp"])
def test_a_peak_that_an_exec_took_away_is_warned_of(flags):
    ktrace(*flags.split(), "--", "env", "true")
    assert "max_rss_bytes leaves out 1 program" in warnings()


def test_the_connector_leaves_out_what_ktrace_did_before_the_command():
    faults = []
    for source in ("bpf", "connector"):
        record(BARE64, flags=["--source", source], code=7)
        faults.append(total("minor_faults"))
    assert faults[1] < faults[0] + 50
