"""The build cannot tell that it is traced, and outlives any failure of the tracer."""

import contextlib
import os
import pty
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import (
    IN_FILE,
    KTRACE,
    NOBODY,
    SCENES,
    SOURCE_FLAGS,
    every_source,
    ktrace,
    record,
    report,
    rows,
    run,
    wait_until,
    warns_once,
)

SHOW_STATE = "env | grep -v ^_= | sort; ls /proc/$$/fd; cat /proc/$$/limits; umask; pwd; cat"


def start(*command, **options):
    process = subprocess.Popen(
        [KTRACE, *SOURCE_FLAGS, *IN_FILE, "-q", "--", *command],
        stdout=subprocess.PIPE,
        process_group=0,
        **options,
    )
    assert process.stdout.readline() == b"ready\n"
    return process


def state_of(pid):
    with open(f"/proc/{pid}/stat") as file:
        return file.read().rpartition(")")[2].split()[0]


@pytest.mark.guest_core
@every_source
def test_environment_descriptors_limits_and_input_are_the_caller_s(source):
    with open("/dev/null") as extra:
        options = {"input": "typed\n", "pass_fds": [extra.fileno()]}
        names = [] if source == "bpf" else ["--names", "infer"]
        plain = run("sh", "-c", SHOW_STATE, **options)
        traced = record("sh", "-c", SHOW_STATE, flags=["-q", *names], **options)
    assert traced.stdout == plain.stdout and (traced.stderr == "") == (source == "bpf")
    assert "typed" in plain.stdout


@every_source
@pytest.mark.parametrize("ignored", [[], [signal.SIGCHLD, signal.SIGINT, signal.SIGPIPE]])
def test_ignored_and_blocked_signals_are_the_caller_s(ignored):
    def prepare():
        for number in ignored:
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2] if ignored else [])

    command = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
    assert record(*command, preexec_fn=prepare).stdout == run(*command, preexec_fn=prepare).stdout


@every_source
def test_closed_standard_descriptors_stay_closed(source):
    probe = "for n in 0 1 2; do test -e /proc/$$/fd/$n && exit 1; done; exit 5"
    assert run("sh", "-c", f"exec {KTRACE} --source {source} -- sh -c '{probe}' <&- >&- 2>&-").returncode == 5
    assert report("tool")["meta"]["complete"]


def test_the_jobserver_passes_through(here):
    (here / "Makefile").write_text(f"all:\n\t+@{KTRACE} -q -- $(MAKE) -s -f inner\n")
    # Each of these ends only if the other runs beside it.
    (here / "inner").write_text("all: a b\na:\n\t@echo both >gate\nb:\n\t@cat gate\n")
    os.mkfifo("gate")
    done = run("make", "-j2", timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, "both\n", "")


@every_source
@pytest.mark.parametrize(
    ("script", "code", "exit_code", "number"),
    [("exit 42", 42, 42, None), ("kill -TERM $$", -15, None, 15), ("kill -KILL $$", -9, None, 9)],
)
def test_ktrace_ends_as_the_command_did(source, script, code, exit_code, number):
    record("sh", "-c", script, code=code)
    (recording,) = report("tool")["meta"]["recordings"]
    (process,) = rows("process")
    assert (recording["exit_code"], recording["signal"]) == (exit_code, number)
    # Only by luck does a poll fall between a process's end and its parent's wait.
    unseen = [(None, None)] if source == "proc" else []
    assert (process["exit_code"], process["signal"]) in [(exit_code, number), *unseen]


@every_source
@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGRTMIN])
def test_a_signal_to_ktrace_or_to_its_group_arrives_once(send, number):
    process = start(SCENES, "count-signals", str(int(number)))
    send(process.pid, number)
    assert process.wait(60) == 1
    assert report("tool")["meta"]["complete"]


def test_ctrl_c_while_the_probes_load_ends_ktrace_by_that_signal():
    process = subprocess.Popen([KTRACE, "--", "sleep", "60"], process_group=0, stderr=subprocess.DEVNULL)
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    wait_until(lambda: len(children.read_text().split()) == 2)
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(30) == -signal.SIGINT


def on_terminal(arguments, typed=b"", environment=None):
    pid, terminal = pty.fork()
    if pid == 0:
        os.execve(
            KTRACE, [KTRACE, *SOURCE_FLAGS, *arguments], os.environ | {"TERM": "xterm"} | (environment or {})
        )
    screen = b""
    try:
        while chunk := os.read(terminal, 4096):
            screen += chunk
            if typed and b"ready" in screen:
                os.write(terminal, typed)
                typed = b""
    except OSError:  # The far end has closed.
        pass
    os.close(terminal)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), screen


@every_source
def test_ctrl_c_arrives_once():
    assert on_terminal(["--", SCENES, "count-signals", "2"], b"\x03")[0] == 1


@every_source
def test_the_build_keeps_the_terminal():
    code, screen = on_terminal(
        ["--", "sh", "-c", "test -t 1 && echo ready && read x </dev/tty && exit $x"], b"9\n"
    )
    assert code == 9, screen


def test_colour_is_for_terminals_and_yields_to_no_color():
    assert b"\033[" in on_terminal(["--", "true"])[1]
    assert b"\033[" not in on_terminal(["--", "true"], environment={"NO_COLOR": "1"})[1]
    assert "\033[" not in record("true").stderr


@every_source
def test_ctrl_z_stops_ktrace_with_the_build_and_both_go_on():
    process = start("sh", "-c", "echo ready; read x; exit 3", stdin=subprocess.PIPE)
    os.killpg(process.pid, signal.SIGTSTP)
    assert os.WSTOPSIG(os.waitpid(process.pid, os.WUNTRACED)[1]) == signal.SIGTSTP
    os.killpg(process.pid, signal.SIGCONT)
    process.communicate(b"\n", timeout=60)
    assert process.returncode == 3


@every_source
def test_stopping_the_build_alone_does_not_strand_ktrace():
    process = start("sh", "-c", "echo ready; echo $$; kill -STOP $$; exit 3")
    build = int(process.stdout.readline())
    wait_until(lambda: state_of(build) in "Tt")

    # Under ptrace every call is a stop too, so the first SIGCONT may come early.
    def resumed():
        with contextlib.suppress(ProcessLookupError):
            os.kill(build, signal.SIGCONT)
        return process.poll() is not None

    time.sleep(0.2)
    wait_until(resumed)
    assert process.returncode == 3


def test_the_build_goes_on_when_ktrace_is_killed():
    process = start("sh", "-c", "echo ready; read x; echo finished", stdin=subprocess.PIPE)
    wait_until(lambda: rows("process"))
    process.kill()
    assert process.communicate(b"\n", timeout=60)[0] == b"finished\n"
    table = report("process")
    assert not table["meta"]["complete"] and warns_once(table, "cut short")
    assert [(row["name"], row["syscalls"]) for row in table["rows"]] == [("sh", None)]
    assert ktrace("report", "-o", "ktrace.db-wal").returncode == 2
    assert not report("process", shutil.copy("ktrace.db", "alone.db"))["meta"]["complete"]
    record("true")
    assert [row["name"] for row in rows("process", "ktrace.db.old")] == ["sh"]


def test_the_build_goes_on_when_the_disk_fills(here):
    (here / "small").mkdir()
    build = f"{SCENES} storm 40 {SCENES} marks 0 {'x' * 30000}; echo finished; exit 4"
    script = f"""mount -t tmpfs -o size=256k none small
        {KTRACE} --arguments all -o small/k.db -- sh -c '{build}'; echo $?
        {KTRACE} report small/k.db --format json >report.json"""
    done = run("unshare", "--mount", "sh", "-c", script)
    assert (done.returncode, done.stdout) == (0, "finished\n4\n"), done.stderr
    assert "full" in done.stderr
    assert '"complete":false' in (here / "report.json").read_text()


@every_source
@pytest.mark.parametrize("how", ["sudo", "flag"])
def test_the_build_runs_as_the_user_who_asked_and_they_own_the_recording(here, how):
    sudo = {"SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY), "SUDO_COMMAND": "ktrace"}
    done = record(
        "sh",
        "-c",
        "id -u; id -G; echo $USER; grep -E '^Cap(Prm|Eff|Amb)' /proc/self/status",
        flags=["--user", "nobody"] if how == "flag" else [],
        env=os.environ | (sudo if how == "sudo" else {}),
    )
    lines = done.stdout.split("\n")
    assert lines[:3] == [str(NOBODY), str(NOBODY), "nobody"]
    assert [int(line.split()[1], 16) for line in lines[3:6]] == [0, 0, 0]
    assert ("sudo resets PATH" in done.stderr) == (how == "sudo")
    status = (here / "ktrace.db").stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (NOBODY, NOBODY, 0o600)
    assert sorted(os.listdir()) == ["ktrace.db"]
