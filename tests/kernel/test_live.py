"""`ktrace live` sees what lies in its scope, also what was already running, and counts it once."""

import os
import re
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
from harness import (
    ALL_ARGUMENTS,
    HEAD,
    KTRACE,
    LOOP_SCALE,
    SCENES,
    SCENES_MUSL,
    UNUSED_UID,
    by_name,
    ktrace,
    record,
    report,
    rows,
    run,
    seen,
    total,
    wait_until,
)
from live import (
    assert_whole,
    build,
    live_sources,
    recording,
    segments,
    started_in_shell,
    uncounted_processes,
    write_builder,
)

SLEEP = "/usr/bin/sleep"  # The shell of the guest has one built in.
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}


def tell(process, line="go"):
    process.stdin.write(line + "\n")
    process.stdin.flush()


def recorded_jobs():
    """The argument of each head, which is held until it is seen, and of each sleep, which must not be."""
    return sorted(row["argv"][1] for row in rows("process", "rec") if row["name"] in ("head", "sleep"))


@pytest.mark.guest_core
@live_sources
def test_a_cgroup_takes_in_those_below_it_and_nothing_else(cgroup):
    (cgroup.folder / "in").mkdir()
    as_proc_spells_it = "/" + str((cgroup.folder / "in").relative_to(cgroup.mount))
    with recording("--cgroup", as_proc_spells_it):
        cgroup.run(SLEEP, "0.3", below="inside-not")
        leave = f"echo $$ >{cgroup.folder}/inside-not/cgroup.procs; /usr/bin/sleep 0.4; true"
        cgroup.run("sh", "-c", leave, below="in")
        cgroup.run(HEAD, "-1", below="in", until=seen("-1", "rec"))
        cgroup.run("sh", "-c", f"{HEAD} -2; true", below="in/deeper", until=seen("-2", "rec"))
    assert recorded_jobs() == ["-1", "-2"]
    assert_whole()


@live_sources
def test_a_job_that_begins_outside_and_then_enters_the_cgroup_is_seen(cgroup, source):
    """Polling watches a stranger for its first 2 s, and the connector must not lag; see docs/farm.md."""
    script = f'{SLEEP} 0.2; echo slept; read line; exec "$@"'
    with (
        recording(*cgroup.flags),
        subprocess.Popen(["sh", "-c", script, "-", *cgroup.command(HEAD, "-1")], **PIPES) as job,
    ):
        job.stdout.readline()
        if source == "connector":  # Once it has seen a later program, it has read the events of the sleep.
            cgroup.run("dash", "-c", "read line; :", until=seen("dash", "rec"))
        tell(job)
        wait_until(lambda: "-1" in recorded_jobs())
    jobs = [
        (row["argv"], row["partial"]) for row in rows("process", "rec") if row["name"] in ("head", "sleep")
    ]
    assert jobs == [([HEAD, "-1"], False)]


@live_sources
def test_a_job_that_begins_as_root_and_then_becomes_the_user_is_seen():
    script = f"{SLEEP} 0.2; exec /usr/bin/setpriv --reuid {UNUSED_UID} {HEAD} -1"
    with recording("--uid", str(UNUSED_UID)):
        run("sh", "-c", script, until=lambda: "-1" in recorded_jobs())
    assert recorded_jobs() == ["-1"]


@live_sources
def test_a_tree_takes_in_the_descendants_that_were_there_and_that_come():
    script = f"exec 9<&0; {HEAD} -1 <&9 & echo up; read line <gate; {HEAD} -2; wait"
    os.mkfifo("gate")
    with subprocess.Popen(["sh", "-c", script], **PIPES) as root:
        root.stdout.readline()
        with recording("--pid", str(root.pid)):
            run(SLEEP, "0.3")
            Path("gate").write_text("\n")
            wait_until(lambda: {"-1", "-2"} <= set(recorded_jobs()))
            root.communicate()
    assert recorded_jobs() == ["-1", "-2"]
    assert {row["ppid"] for row in rows("process", "rec") if row["name"] == "head"} == {root.pid}


@pytest.mark.guest_core
@live_sources
def test_a_user_is_told_from_others():
    with recording("--uid", str(UNUSED_UID)):
        run(SLEEP, "0.3", user=54322)
        run("sh", "-c", f"{HEAD} -1; true", user=UNUSED_UID, until=seen("-1", "rec"))
    assert recorded_jobs() == ["-1"]


def test_the_host_is_all_of_the_pid_namespace_but_ktrace():
    start = started_in_shell(f"{KTRACE} live -o rec --source bpf", "log")
    script = f"""{start}
        {SCENES_MUSL} marks 77; echo up; read line; kill $!; wait $!"""
    with subprocess.Popen(
        ["unshare", "--pid", "--fork", "--mount-proc", "sh", "-c", script], **PIPES
    ) as host:
        host.stdout.readline()
        run(SCENES, "marks", "1")
        host.communicate("go\n")
    assert host.returncode == 0
    tools = by_name("tool", "rec")
    assert tools["scenes-musl"]["access"] == 77
    assert not {"scenes", "ktrace"} & set(tools)
    assert [row["pid"] for row in rows("process", "rec") if row["ppid"] is None and row["partial"]][:1] == [1]


@pytest.mark.guest_core
@live_sources
def test_a_build_that_was_running_is_picked_up_and_marked(cgroup, source):
    Path("Makefile").write_text(
        f"all: early late\nearly:\n\t@{SCENES_MUSL} marks 5; echo up; read line\n"
        f"late:\n\t@{SCENES_MUSL} marks 7; {HEAD} -1\n"
    )
    with cgroup.start(write_builder(), "recipes/old.toml", "make", **PIPES) as builder:
        builder.stdout.readline()
        with recording(*cgroup.flags):
            tell(builder)
            wait_until(seen("-1", "rec"))
            builder.communicate()
            build(cgroup, "new", HEAD, "-2", until=lambda: "-2" in recorded_jobs())
    packages = by_name("package", "rec")
    assert (packages["old"]["partial"], packages["new"]["partial"]) == (True, False)
    assert by_name("tool", "rec")["make"]["processes"] == 0
    assert [row["package"] for row in rows("process", "rec") if row["argv"] == [HEAD, "-1"]] == ["old"]
    if source == "bpf":
        recipes = by_name("recipe", "rec", "--package", "old", "--recipe", "late")
        assert (recipes["late"]["named_by"], recipes["late"]["partial"]) == ("make", False)
        assert by_name("tool", "rec")["scenes-musl"]["access"] == 7
        assert packages["old"]["exit_code"] == 0


def test_a_long_lived_process_is_reported_as_it_goes_and_counted_once(cgroup):
    script = "while read line; do for n in 1 2 3 4 5 6 7 8 9 10; do [ -e /no/$n ]; done; done; exit 3"

    def shell(*arguments):
        return [row for row in rows("process", *arguments) if row["argv"] == ["dash", "-c", script]]

    record("dash", "-c", script, flags=ALL_ARGUMENTS, input="go\n" * 3, code=3)
    (wrapped,) = shell()
    with (
        recording(*cgroup.flags, *ALL_ARGUMENTS, "--rotate-every", "0.7"),
        cgroup.start("dash", "-c", script, **PIPES) as process,
    ):
        for rounds in (1, 2, 3):
            tell(process)
            wanted = wrapped["stat_failed"] - 30 + 10 * rounds
            wait_until(lambda n=wanted: [(r["stat_failed"], r["running"]) for r in shell("rec")] == [(n, 1)])
    (live,) = shell("rec")
    assert len(segments()) > 2
    for key in ("processes", "execs", "stat", "stat_failed", "open", "exit_code", "running", "partial"):
        assert live[key] == wrapped[key], key
    assert sum(total("stat", "tool", path) for path in segments()) == total("stat", "tool", "rec")
    assert sum(total("processes", "tool", path) for path in segments()) == 1
    assert_whole()


def test_snapshots_of_busy_threads_change_no_count(cgroup):
    command = ["sh", "-c", f"{SCENES} marks $0 & {SCENES} threads $0; wait"]
    command.append(str(int(20000 * LOOP_SCALE)))
    roomy = ["--ring-size", "128M"]  # Each of these lookups also sends its path.
    with recording(*cgroup.flags, *roomy, "--rotate-every", "0.1"):
        rounds, began = 0, time.monotonic()
        while time.monotonic() < began + 2:
            cgroup.run(*command)
            rounds += 1
    record(*command, flags=roomy)
    assert by_name("tool", "rec")["scenes"]["access"] == rounds * by_name("tool")["scenes"]["access"]
    assert_whole()


def test_the_threads_of_a_running_process_are_one_process(cgroup):
    script = """import os, sys, threading
go = threading.Event()
def work():
    go.wait()
    for _ in range(100): os.access("/no/such", os.F_OK)
threads = [threading.Thread(target=work) for _ in range(3)]
for thread in threads: thread.start()
print(flush=True); sys.stdin.readline(); go.set()
for thread in threads: thread.join()
os._exit(5)"""
    with cgroup.start("/usr/bin/python3", "-c", script, **PIPES) as process:
        process.stdout.readline()
        with recording(*cgroup.flags):
            process.communicate("go\n")
    (row,) = rows("process", "rec")
    assert (row["access"], row["exit_code"], row["partial"], row["running"]) == (300, 5, True, 0)


@pytest.mark.guest_core
def test_a_stopped_reader_loses_an_exact_count_and_resumes(cgroup):
    with recording(*cgroup.flags, "--ring-size", "64K", "--detail", "count") as recorder:
        with cgroup.start("sh", "-c", "echo up; read line", **PIPES) as unlucky:
            unlucky.stdout.readline()
            recorder.signal(signal.SIGSTOP)
            cgroup.run(SCENES, "storm", "300")
            unlucky.communicate("go\n")
        recorder.signal(signal.SIGCONT)
        recorder.wait_for_message("lost: the ring buffer was full")
        cgroup.run(SCENES_MUSL, "marks", "9")
        wait_until(lambda: total("running", "tool", "rec") == 0)
    assert uncounted_processes() > 0
    assert total("processes", "tool", "rec") + uncounted_processes() == 1 + 301 + 1
    assert by_name("tool", "rec")["scenes-musl"]["access"] == 9
    assert report("tool", "rec")["meta"]["complete"] is False


@live_sources
def test_packages_are_named_by_variable_directory_and_cgroup(cgroup, here):
    Path("rules.toml").write_text("""
        [[package]]
        variable = "PKG"
        [[package]]
        cwd = '/work/(\\w+)$'
        [[package]]
        cgroup = '/ktrace-test-\\w+/build-(\\w+)$'""")
    Path("work/placed").mkdir(parents=True)
    with recording(*cgroup.flags, "--config", "rules.toml"):
        commands = [
            cgroup.command("/usr/bin/env", "PKG=valued", HEAD, "-1"),
            cgroup.command("sh", "-c", f"cd work/placed; {HEAD} -2; true"),
            cgroup.command(HEAD, "-3", below="build-grouped"),
        ]
        jobs = [subprocess.Popen(command, **PIPES) for command in commands]
        wait_until(lambda: len(recorded_jobs()) == 3)
        for job in jobs:
            job.communicate()
    named = {row["argv"][1]: row["package"] for row in rows("process", "rec") if row["name"] == "head"}
    assert named == {"-1": "valued", "-2": "placed", "-3": "grouped"}


def test_a_probe_on_a_make_does_not_keep_its_mount_busy(cgroup):
    Path("Makefile").write_text(
        "all: first second\nfirst:\n\t@/usr/bin/sleep 2\nsecond:\n\t@/usr/bin/sleep 0\n"
    )
    script = "mkdir m && mount -t tmpfs none m && cp /usr/bin/make m && m/make && umount m"
    with recording(*cgroup.flags):
        cgroup.run("unshare", "--mount", "sh", "-c", script)
    assert by_name("recipe", "rec", "--recipe", "second")["second"]["named_by"] == "make"


@pytest.mark.guest_core
def test_a_make_that_is_overwritten_loses_its_probes_first_and_its_successor_gets_its_own(cgroup):
    Path("Makefile").write_text("first:\n\t@/usr/bin/sleep 2\nsecond third: first\n\t@/usr/bin/sleep 0\n")
    shutil.copy("/usr/bin/make", "make")
    with recording(*cgroup.flags):
        cgroup.run("./make", "second")
        # busybox has code where make had its functions, and a breakpoint would need a private copy of a page.
        shutil.copy(shutil.which("busybox"), "make")
        maps = run("busybox", "cat", "/proc/self/smaps", executable="./make").stdout
        assert re.search(r"r-xp[^\n]*/make\n.*?Anonymous: +(\d+)", maps, re.DOTALL)[1] == "0"
        shutil.copy("/usr/bin/make", "make")
        cgroup.run("./make", "third")
    names = by_name("recipe", "rec", "--recipe", "[st]*")
    assert [names[target]["named_by"] for target in ("second", "third")] == ["make", "make"]


def test_a_sandbox_s_own_filesystem_is_let_go_of_soon(cgroup):
    def holds_the_copy():
        usual = os.stat("/usr/bin/make")
        for path in Path(f"/proc/{recorder.process.pid}/fd").iterdir():
            with suppress(FileNotFoundError):
                if (held := path.stat()).st_size == usual.st_size and held.st_dev != usual.st_dev:
                    return True
        return False

    Path("Makefile").write_text("all:\n\t@read line\n")
    script = "mkdir m && mount -t tmpfs none m && cp /usr/bin/make m && m/make"
    with recording(*cgroup.flags) as recorder:
        with cgroup.start("unshare", "--mount", "sh", "-c", script, stdin=subprocess.PIPE) as sandbox:
            wait_until(holds_the_copy)
            sandbox.communicate(b"\n")
        wait_until(lambda: not holds_the_copy(), 40)


@pytest.mark.parametrize("fallback", ["connector", "proc"])
def test_without_bpf_it_says_loudly_what_is_missing(cgroup, fallback):
    hide = ["unshare", "--mount", *(["--net"] if fallback == "proc" else [])]
    hide += ["sh", "-c", 'mount -t tmpfs none /sys/kernel/btf && exec "$@"', "sh"]
    with recording(*cgroup.flags, "--source", "auto", under=hide) as recorder:
        build(cgroup, "zlib", HEAD, "-1", until=recorded_jobs)
    answer = report("package", "rec")
    for text in (recorder.stderr(), " ".join(answer["meta"]["warnings"])):
        for words in (
            f"using --source {fallback}",
            "NO SYSTEM CALLS AND NO MAKE TARGETS",
            "--kconfig",
            "ptrace",
        ):
            assert words in text
    assert [row["stat"] for row in answer["rows"] if row["name"] == "zlib"] == [None]
    refused = run(*hide, KTRACE, "live", "-o", "other", "--source", "bpf", *cgroup.flags)
    assert (refused.returncode, "ready" in refused.stderr) == (2, False)


def test_it_stops_by_itself_after_its_duration(cgroup):
    done = ktrace("live", "-o", "rec", *cgroup.flags, "--duration", "0.5")
    assert (done.returncode, done.stderr.splitlines()[-1][:5]) == (0, "ready")
    assert_whole()
