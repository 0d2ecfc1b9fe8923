"""Programs with known counts give exactly those counts."""

import pytest
from harness import (
    ALL_ARGUMENTS,
    BARE32,
    BARE64,
    KTRACE,
    LOOKUP_KEYS,
    LOOP_SCALE,
    SCENES,
    SCENES_MUSL,
    SOURCE_FLAGS,
    by_name,
    counting_sources,
    pick,
    record,
    report,
    rows,
    run,
    total,
    warns_once,
)

# What tests/programs/bare.c does.
BARE_LOOKUPS = {
    "stat": 163,
    "stat_failed": 30,
    "fstat": 18,
    "open": 41,
    "open_failed": 40,
    "access": 17,
    "access_failed": 9,
    "readlink": 23,
    "readlink_failed": 12,
}
BARE = BARE_LOOKUPS | {"syscalls": 1267, "errors": 104, "processes": 1, "execs": 1, "exit_code": 7}


def only(view):
    (row,) = rows(view)
    return row


@pytest.mark.guest_core
@counting_sources
@pytest.mark.parametrize("program", [BARE64, BARE32], ids=["bare64", "bare32"])  # Their paths can vary.
def test_a_program_with_known_calls_gets_exactly_those(program):
    record(program, code=7)
    assert pick(only("process"), BARE) == BARE
    calls = {name: (row["syscalls"], row["errors"]) for name, row in by_name("syscall").items()}
    assert calls["getppid"] == (1000, 0)
    assert calls["execve"] == calls["exit_group"] == (1, 0)
    assert calls["readlink"] == (11, 11)
    assert calls["(unknown)"] == (2, 2)
    assert calls["newfstatat" if program == BARE64 else "fstatat64"] == (29, 20)


@pytest.mark.guest_core
@counting_sources
def test_detail_lookups_counts_the_same_lookups_and_claims_nothing_else():
    record(BARE64, flags=["--detail", "lookups"], code=7)
    assert pick(only("process"), [*LOOKUP_KEYS, "syscalls", "errors"]) == BARE_LOOKUPS | {
        "syscalls": None,
        "errors": None,
    }


@counting_sources
def test_detail_lookups_agrees_with_count_on_a_tree_of_programs():
    script = f"{SCENES} threads 50; {SCENES_MUSL} vfork 9 {BARE64}; {SCENES} exec-from-thread 3 {BARE64}; :"
    seen = []
    for detail in ("lookups", "count"):
        record("sh", "-c", script, flags=["--detail", detail])
        seen.append(
            {name: pick(row, [*LOOKUP_KEYS, "processes", "execs"]) for name, row in by_name("tool").items()}
        )
    assert seen[0] == seen[1]
    assert seen[0]["bare64"]["stat"] == 2 * 163


def test_detail_lookups_gives_a_32_bit_program_nulls_and_a_warning():
    record(BARE32, flags=["--detail", "lookups"], code=7)
    table = report("process")
    assert pick(table["rows"][0], LOOKUP_KEYS) == dict.fromkeys(LOOKUP_KEYS)
    assert warns_once(table, "32-bit")


@counting_sources
def test_detail_process_leaves_what_it_did_not_measure_null():
    record(BARE64, flags=["--detail", "process"], code=7)
    row = only("process")
    assert pick(row, ["syscalls", "stat", "faults", "kernel_s"]) == dict.fromkeys(
        ["syscalls", "stat", "faults", "kernel_s"]
    )
    assert row["processes"] == 1 and row["minor_faults"] > 0 and row["cpu_s"] > 0


@counting_sources
def test_threads_add_to_their_process_and_are_not_processes():
    record(SCENES_MUSL, "threads", "1000")
    assert pick(only("process"), ["processes", "access"]) == {"processes": 1, "access": 8000}


@counting_sources
def test_a_process_lives_until_its_last_thread_ends():
    calls = int(20000 * LOOP_SCALE)
    record(SCENES_MUSL, "leader-leaves-first", str(calls))
    assert pick(only("process"), ["access", "exit_code"]) == {"access": calls, "exit_code": 0}


@pytest.mark.guest_core
@counting_sources
def test_exec_from_a_thread_starts_a_new_program_in_the_same_process():
    record(SCENES_MUSL, "exec-from-thread", "25", BARE64, code=7)
    first, second = by_name("process")["scenes-musl"], by_name("process")["bare64"]
    assert pick(first, ["access", "processes", "exit_code"]) == {
        "access": 50,
        "processes": 1,
        "exit_code": None,
    }
    assert pick(second, BARE) == BARE | {"processes": 0}
    assert first["pid"] == second["pid"]


@pytest.mark.guest_core
@counting_sources
def test_what_a_vfork_child_does_before_exec_belongs_to_the_program_it_becomes():
    record(SCENES_MUSL, "vfork", "5", BARE32)
    parent, child = by_name("process")["scenes-musl"], by_name("process")["bare32"]
    assert (parent["access"], child["access"], child["syscalls"]) == (0, 17 + 5, 1267 + 5)
    assert child["ppid"] == parent["pid"]


@counting_sources
def test_exec_by_descriptor_keeps_its_own_call_and_the_program_s_name():
    record(SCENES_MUSL, "by-descriptor", "0", BARE64, code=7)
    assert by_name("syscall")["execveat"]["syscalls"] == 1
    assert set(by_name("tool")) == {"scenes-musl", "bare64"}


@pytest.mark.guest_core
@counting_sources
def test_a_reused_pid_is_a_new_process():
    done = run(
        "unshare",
        "--pid",
        "--fork",
        "--mount-proc",
        KTRACE,
        *SOURCE_FLAGS,
        "--",
        SCENES_MUSL,
        "reuse-pid",
        "10",
    )
    assert done.returncode == 0, done.stderr
    same_pid = sorted((row["access"], row["exit_code"]) for row in rows("process") if row["pid"] == 500)
    assert same_pid == [(10, 0), (11, 1), (12, 2)]


@pytest.mark.guest_core
@counting_sources
def test_a_sandbox_is_followed_and_its_pids_are_given_as_ktrace_sees_them():
    record("bwrap", "--unshare-all", "--clearenv", "--ro-bind", BARE64, "/inside", "/inside", code=7)
    processes = rows("process")
    (inside,) = (row for row in processes if row["name"] == "inside")
    assert pick(inside, ["stat", "readlink", "exit_code"]) == {"stat": 163, "readlink": 23, "exit_code": 7}
    assert inside["pid"] > 2 and inside["ppid"] in [row["pid"] for row in processes]


def test_a_process_outside_the_command_is_not_counted():
    run("sh", "-c", f"{SCENES} marks 3000000 & {KTRACE} -- {BARE64}; kill $!")
    assert pick(only("process"), BARE) == BARE


@counting_sources
def test_more_kinds_of_call_than_slots_lose_nothing():
    record(SCENES_MUSL, "many-kinds", "7")
    odd = [row["syscalls"] for row in rows("syscall") if row["name"].startswith("syscall_")]
    assert odd == [7] * 100


@pytest.mark.guest_core
@counting_sources
def test_a_call_that_seccomp_refuses_is_a_call_and_an_error():
    record(SCENES_MUSL, "refused", "13")
    assert pick(by_name("syscall")["getppid"], ["syscalls", "errors"]) == {"syscalls": 13, "errors": 13}


@counting_sources
def test_a_return_from_a_signal_handler_keeps_its_name():
    record(SCENES_MUSL, "handle-signals", "21")
    assert by_name("syscall")["rt_sigreturn"]["syscalls"] == 21


@counting_sources
def test_a_fork_is_one_call_though_it_returns_twice():
    record(SCENES_MUSL, "storm", "300")
    assert by_name("syscall")["fork"]["syscalls"] == 300
    assert (total("processes"), total("execs")) == (301, 1)


@pytest.mark.guest_core
def test_each_touched_page_is_one_fault():
    seen = []
    for pages in (1000, 6000):
        record("setarch", "-R", SCENES_MUSL, "touch-pages", str(pages))
        seen.append(by_name("tool")["scenes-musl"])
    assert seen[1]["faults"] - seen[0]["faults"] == 5000
    assert seen[1]["minor_faults"] - seen[0]["minor_faults"] == 5000


@pytest.mark.guest_core
@counting_sources
def test_a_vfork_child_does_not_inherit_its_parent_s_peak_memory():
    record(SCENES_MUSL, "touch-pages", "20000", SCENES, "marks", "0")
    tools = by_name("tool")
    assert tools["scenes-musl"]["max_rss_bytes"] > 19000 * 4096
    assert 0 < tools["scenes"]["max_rss_bytes"] < 5000 * 4096


@counting_sources
def test_cpu_time_is_a_process_s_own_and_not_its_children_s():
    record(SCENES_MUSL, "storm", "3", SCENES, "burn", "200000")
    tools = by_name("tool")
    assert tools["scenes"]["user_s"] + tools["scenes"]["system_s"] >= 0.6
    assert tools["scenes-musl"]["cpu_s"] < tools["scenes"]["cpu_s"] / 3


@counting_sources
def test_a_process_too_short_for_a_tick_still_has_cpu_time():
    record(SCENES_MUSL, "storm", "200")
    assert all(row["cpu_s"] > 0 for row in rows("process"))


def test_each_program_in_an_exec_chain_has_its_own_cpu_time():
    record("env", "env", "env", "env", "true")
    assert all(row["cpu_s"] > 0 for row in rows("process"))


@pytest.mark.guest_core
@counting_sources
def test_a_process_left_running_is_counted_so_far_and_not_waited_for(here):
    script = f"mkfifo gate; {SCENES_MUSL} count-signals 15 >gate 2>&1 & read x <gate"
    record("sh", "-c", script, flags=ALL_ARGUMENTS)
    table = report("process")
    (left,) = (row for row in table["rows"] if "count-signals" in row["argv"])
    run("kill", str(left["pid"]))
    assert left["exit_code"] is None and left["syscalls"] > 2
    assert warns_once(table, "not seen to end")


@counting_sources
def test_long_arguments_are_cut_with_a_warning_and_secrets_are_masked(here):
    command = [SCENES, "marks", "0", "--password=hunter2", *["x" * 100000] * 12]
    record(*command, flags=ALL_ARGUMENTS, env={"API_TOKEN": "swordfish"})
    table = report("process")
    assert table["rows"][0]["argv"][3] == "--password=***"
    assert warns_once(table, "cut to")
    stored = (here / "ktrace.db").read_bytes()
    assert b"hunter2" not in stored and b"swordfish" not in stored


def test_a_ring_that_overflows_says_how_much_was_lost():
    script = f'kill -STOP $PPID; {SCENES} storm 12 {SCENES} marks 0 "$@"; kill -CONT $PPID'
    done = run(KTRACE, "--", "sh", "-c", script, "sh", *["x" * 100000] * 9)
    meta = report("tool")["meta"]
    assert done.returncode == 0 and "incomplete" in done.stderr
    assert meta["lost"] > 0 and not meta["complete"]
    assert any("ring buffer was full" in warning for warning in meta["warnings"])
