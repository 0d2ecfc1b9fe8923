"""Builds of an extreme shape finish, are counted exactly or say what was not, and can be reported."""

import os
import resource
import subprocess
from pathlib import Path

import pytest
from harness import (
    ALL_ARGUMENTS,
    EXTREMES,
    HEAD,
    KTRACE,
    by_name,
    counting_sources,
    every_source,
    ktrace,
    record,
    report,
    rows,
    seen,
    sources_by_tier,
    total,
    wait_until,
)

VIEWS = ["recipe", "package", "compile", "tool", "process", "syscall", "dir", "chain", "idle"]


def assert_every_report_works():
    for arguments in [
        *(["report", "--by", view] for view in VIEWS),
        ["report", "--format", "html", "-o", "page.html"],
        ["export", "--format", "perfetto", "-o", "trace"],
        ["findings"],
        ["diff", "ktrace.db", "ktrace.db", "--by", "process"],
    ]:
        done = ktrace(*arguments, timeout=60)
        assert done.returncode == 0, (arguments, done.stderr)


def warnings():
    return " ".join(report("tool")["meta"]["warnings"])


@pytest.mark.alone
@sources_by_tier(bpf="slow", connector="slow", ptrace="exhaustive", proc="exhaustive")
@pytest.mark.parametrize(
    ("scene", "number", "processes", "execs"),
    [
        ("fork-storm", 20000, 20009, 1),
        ("threads", 5000, 1, 1),
        ("exec-chain", 10000, 1, 10000),
        ("deep-tree", 5000, 5000, 5000),
    ],
)
def test_a_crowd(source, scene, number, processes, execs):
    record(EXTREMES, scene, str(number))
    if source == "proc":
        assert 1 <= total("processes") <= processes and "polling did not see" in warnings()
    else:
        assert (total("processes"), total("execs"), total("running")) == (processes, execs, 0)
    if source in ("bpf", "ptrace"):
        assert total("access") == number
    if source == "bpf":
        assert_every_report_works()


@pytest.mark.alone
def test_a_storm_that_overflows_the_ring_is_counted_as_lost():
    done = ktrace("--source", "bpf", "--ring-size", "16K", "--", EXTREMES, "fork-storm", "8000")
    meta = report("tool")["meta"]
    uncounted = sum(count for why, count in meta["losses"].items() if why.endswith("went uncounted"))
    assert done.returncode == 0 and "lost" in done.stderr and not meta["complete"]
    assert total("processes") + uncounted == 8009


def with_a_large_stack():
    resource.setrlimit(resource.RLIMIT_STACK, (64 << 20, resource.RLIM_INFINITY))


@counting_sources
@pytest.mark.parametrize("whose", ["a child's", "the command's"])
def test_two_megabytes_of_arguments_are_cut_and_said_to_be(whose):
    arguments = [str(2 << 20)] if whose == "a child's" else ["0", *["x" * 999] * 2100]
    done = record(EXTREMES, "long-arguments", *arguments, flags=ALL_ARGUMENTS, preexec_fn=with_a_large_stack)
    assert "1 command line was cut to 64.0 KiB" in warnings() and len(done.stderr) < 5000
    assert 60000 < max(len(" ".join(row["argv"])) for row in rows("process")) <= 64 << 10
    assert Path("ktrace.db").stat().st_size < 1 << 20
    assert_every_report_works()


def descend():
    """To a directory whose path is three times PATH_MAX."""
    for _ in range(60):
        os.mkdir("d" * 200)
        os.chdir("d" * 200)
    Path("Makefile").write_text(f"all:\n\t@test ! -e missing; {EXTREMES} exec-chain 2; {HEAD} -1\n")


@every_source
def test_a_build_and_its_recording_past_path_max(source):
    descend()
    record("make", until=seen("-1"))
    if source in ("bpf", "ptrace"):
        assert by_name("recipe")["all"]["dir"] is None and by_name("tool")["extremes"]["access"] == 2
    assert "4,096 bytes" in warnings()
    assert_every_report_works()


def test_a_recording_whose_path_is_too_long_for_sqlite(here):
    folder = here.joinpath(*["d" * 200] * 10)
    folder.mkdir(parents=True)
    assert ktrace("-o", folder / "100%?#.db", "--", "true").returncode == 0
    assert os.listdir(folder) == ["100%?#.db"] and total("processes", "tool", folder) == 1


@counting_sources
def test_a_lookup_of_a_path_past_path_max():
    record("dash", "-c", f"test ! -e /{'x/' * 5000}")
    assert by_name("tool")["dash"]["stat_failed"] == 1


@every_source
def test_a_daemon_is_left_running_and_is_not_waited_for():
    os.mkfifo("gate")
    daemon = "setsid dash -c 'read word <gate; echo $word >heard' </dev/null >/dev/null 2>&1 & read line; :"
    done = record("dash", "-c", daemon, until=seen("read word <gate; echo $word >heard"), flags=ALL_ARGUMENTS)
    assert "1 process was not seen to end" in done.stderr and total("running") == 1
    Path("gate").write_text("alive\n")
    wait_until(lambda: Path("heard").exists() and Path("heard").read_text() == "alive\n")


@every_source
def test_two_at_once_count_only_their_own(source):
    os.mkfifo("gate")
    scripts = {"a": "echo >gate", "b": "read word <gate"}
    tracers = [
        subprocess.Popen(
            [KTRACE, "-q", "--source", source, "-o", name, "--", "dash", "-c"]
            + [f"{script}; {EXTREMES} exec-chain {ord(name)}; {HEAD} -1; : {name}"],
            stdin=subprocess.PIPE,
        )
        for name, script in scripts.items()
    ]
    for name, tracer in zip(scripts, tracers, strict=True):
        wait_until(seen("-1", name))
        tracer.stdin.close()
    assert [tracer.wait(120) for tracer in tracers] == [0, 0]
    for name in scripts:
        shells = {row["argv"][2][-1] for row in rows("process", name) if (row["argv"] or [""])[0] == "dash"}
        assert shells == {name} and report("tool", name)["meta"]["complete"]
        if source != "proc":
            assert total("execs", "tool", name) == ord(name) + 2


@pytest.mark.parametrize(
    ("outer", "inner"), [("bpf", "bpf"), ("bpf", "ptrace"), ("ptrace", "bpf"), ("connector", "connector")]
)
def test_one_inside_another_and_both_count_the_build(outer, inner):
    Path("Makefile").write_text(f"all:\n\t@{EXTREMES} deep-tree 20; {HEAD} -1\n")
    record(
        KTRACE,
        "--source",
        inner,
        "-o",
        "inner.db",
        "--",
        "make",
        flags=["--source", outer],
        until=lambda: seen("-1", "ktrace.db")() and seen("-1", "inner.db")(),
    )
    for file, source in {"ktrace.db": outer, "inner.db": inner}.items():
        assert report("tool", file)["meta"]["complete"]
        assert by_name("recipe", file)["all"]["processes"] == 22
        assert source == "connector" or by_name("tool", file)["extremes"]["access"] == 20


def test_ptrace_inside_ptrace_is_refused_with_the_reason():
    inner = [KTRACE, "--source", "ptrace", "-o", "inner.db", "--", "touch", "ran"]
    done = record(*inner, flags=["--source", "ptrace"], code=125)
    assert "already watching it" in done.stderr and not os.path.exists("ran")
