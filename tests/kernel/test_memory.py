"""What a build held at once, where it faulted, and what the OOM killer did."""

import os

import pytest
from harness import (
    MEMORY,
    by_name,
    counting_sources,
    findings,
    ktrace,
    pick,
    record,
    report,
    rows,
    table_of,
    why,
    write_files,
)
from live import memory_cgroup

MIB = 1 << 20
PAUSE = "3000" if os.environ.get("KTRACE_EMULATED") else "600"


def peak_mib():
    return report("tool")["meta"]["peak_memory_bytes"] / MIB


@counting_sources
@pytest.mark.parametrize(
    ("use", "copies"),
    [("hold", 1), ("twice", 1), ("fork", 1), ("shared", 1), ("copy", 5), ("rewrite", 2), ("churn", 1.03)],
)
def test_a_page_counts_once_however_many_processes_have_it(use, copies):
    record(MEMORY, use, "24", PAUSE)
    assert peak_mib() == pytest.approx(24 * copies, rel=0.1)


@pytest.mark.guest_core
@pytest.mark.parametrize("detail", ["sampled", "count", "full"])
def test_the_peak_is_of_what_ran_at_once(detail):
    write_files({"Makefile": f"c: a b\n\t@{MEMORY} hold 40\na b:\n\t@{MEMORY} hold 32 {PAUSE}\n"})
    summary = record("make", "-j2", flags=["--detail", detail]).stderr
    assert peak_mib() == pytest.approx(64, rel=0.1)
    (line,) = (line for line in summary.splitlines() if line.startswith("  Memory"))
    assert sorted(part.split()[-1] for part in line.split(": ")[1].split(", ")) == ["a", "b"]
    assert by_name("recipe")["a"]["peak_memory_bytes"] / MIB == pytest.approx(32, rel=0.1)


@pytest.mark.parametrize(
    ("flags", "words"),
    [(["--detail", "process"], "--detail process does not"), (["--source", "proc"], "--source proc cannot")],
)
def test_memory_that_was_not_measured_is_null_with_a_reason(flags, words):
    summary = record(MEMORY, "hold", "8", flags=flags).stderr
    meta = report("tool")["meta"]
    assert meta["peak_memory_bytes"] is None and words in meta["unmeasured"]["peak_memory_bytes"]
    assert "Memory" not in summary


@pytest.mark.alone
@pytest.mark.guest_core
@counting_sources
def test_an_oom_kill_is_named_with_its_victim_and_what_else_ran():
    recipes = (
        f"small:\n\t@touch up; {MEMORY} hold 8 {PAUSE}0 & until [ -e down ]; do sleep 0.1; done; kill $$!\n"
    )
    recipes += f"big:\n\t@until [ -e up ]; do sleep 0.1; done; trap 'touch down' EXIT; {MEMORY} hold 200\n"
    write_files({"Makefile": "all: small big\n" + recipes})
    with memory_cgroup(64 * MIB) as procs:
        done = record("sh", "-c", f"echo $$ >{procs}; exec make -j2", code=2)
    meta = report("recipe")["meta"]
    assert meta["oom_kills"] == 1
    assert pick(meta["failure"], ["recipe", "oom"]) == {"recipe": "big", "oom": True}
    summary = " ".join(done.stderr.split())
    assert "OOM killer ended memory" in summary and "of recipe big" in summary
    assert "also running: small" in summary
    assert [row["fits"] for row in table_of("plan", "--jobs", "2,4")["rows"]] == [False, False]
    assert "OOM killer ended big" in findings()["memory-pressure"]["evidence"]
    assert (why("big")["oom"], why("small")["oom"]) == (True, False)


@pytest.mark.alone
@counting_sources
def test_another_sigkill_is_no_oom_kill():
    record("sh", "-c", "sh -c 'kill -9 $$'; exit $?", code=137)  # busybox would exec a last command.
    meta = report("tool")["meta"]
    assert (meta["oom_kills"], meta["failure"]["oom"]) == (0, False)


@pytest.mark.guest_core
@pytest.mark.parametrize("use", ["anon", "heap", "stack", "file"])
def test_faults_go_to_their_mapping(use, here):
    record(MEMORY, use, "32", "data")
    mappings, tool = rows("mapping"), by_name("tool")["memory"]
    assert mappings[0]["name"] == (str(here / "data") if use == "file" else f"[{use}]")
    assert mappings[0]["faults"] >= 0.9 * tool["faults"] > 7000
    assert sum(row["faults"] for row in mappings) == tool["faults"]
    assert sum(row["fault_s"] for row in mappings) == pytest.approx(tool["fault_s"])
    assert "(unknown)" not in {row["name"] for row in mappings}


def test_a_filter_keeps_only_that_recipes_faults():
    write_files({"Makefile": f"all: anon heap\nanon heap:\n\t@{MEMORY} $@ 16\n"})
    record("make")
    assert [rows("mapping", "--recipe", use)[0]["name"] for use in ("anon", "heap")] == ["[anon]", "[heap]"]


def test_ptrace_says_that_it_cannot_see_mappings():
    record("true", flags=["--source", "ptrace"])
    assert rows("mapping") == []
    assert "--source ptrace cannot see the mappings" in ktrace("report", "--by", "mapping").stdout


def test_sleeping_threads_wait_no_longer_than_their_process_lives():
    record(MEMORY, "threads", "0", "400")
    row = by_name("tool")["memory"]
    idle = max(row["wall_s"] - row["cpu_s"] - row["queue_s"], 0)
    # Time off the CPU inside the clone that starts a thread is in child_wait_s, and the cap is on both.
    assert row["wait_s"] + row["child_wait_s"] == pytest.approx(idle, abs=0.001)
    assert sum(call["wait_s"] for call in rows("syscall")) == pytest.approx(row["wait_s"])
