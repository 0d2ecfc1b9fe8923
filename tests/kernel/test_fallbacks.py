"""Where BPF is out of reach, `auto` says so and takes the next source. A source asked for by name refuses."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import (
    AS_NOBODY,
    HEAD,
    IN_FILE,
    KTRACE,
    LOOKUP_KEYS,
    PLANTS,
    SCENES,
    ktrace,
    pick,
    record,
    recorded_source,
    report,
    rows,
    run,
    seen,
    wait_until,
)
from make_cases import write_project

BPF, PERF_EVENT_OPEN, PTRACE = 321, 298, 101
DOCKER_CAPABILITIES = (
    "-all,+chown,+dac_override,+fowner,+fsetid,+kill,+setgid,+setuid,+setpcap,+net_bind_service,+net_raw,"
    "+sys_chroot,+mknod,+audit_write,+setfcap"
)


def denying(*calls):
    return [word for call in calls for word in (PLANTS, "deny", str(call))]


WITHOUT_BTF = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none /sys/kernel/btf && exec "$@"', "sh"]
IN_USER_NAMESPACE = ["unshare", "--user", "--map-root-user"]
IN_CONTAINER = [
    *("unshare", "--pid", "--net", "--fork", "--mount-proc"),
    *denying(BPF, PERF_EVENT_OPEN),
    *("setpriv", f"--bounding-set={DOCKER_CAPABILITIES}"),
]


def by_recipe():
    return {
        (row["dir"], row["name"]): pick(row, [*LOOKUP_KEYS, "processes", "execs"]) for row in rows("recipe")
    }


@pytest.mark.parametrize("names", ["fragment", "infer"])
def test_an_ordinary_user_gets_the_recipes_and_counts_that_root_gets(here, names):
    copy = shutil.copy(KTRACE, here)
    counts = {}
    for flags, options in ((["--user", "nobody"], {}), ([], AS_NOBODY)):
        write_project(here / "project")
        run("chmod", "-R", "a+w", "project")
        # In parallel, how often make checks an archive depends on the order in which jobs end.
        done = run(copy, *IN_FILE, *flags, "--names", names, "--", "make", "-j1", "-C", "project", **options)
        assert done.returncode == 0, done.stderr
        counts[recorded_source()] = by_recipe()
        shutil.rmtree(here / "project")
    assert counts["bpf"] == counts["ptrace"] and len(counts["bpf"]) > 10
    assert "ktrace --sudo" in done.stderr.splitlines()[0]


@pytest.mark.parametrize(
    ("wrapper", "why", "fix"),
    [
        (WITHOUT_BTF, "no BTF", "CONFIG_DEBUG_INFO_BTF"),
        (IN_USER_NAMESPACE, "not allowed", "user namespace"),
        (IN_CONTAINER, "not allowed", "--cap-add BPF"),
    ],
    ids=["no BTF", "user namespace", "container"],
)
def test_auto_falls_back_in_one_line_and_bpf_by_name_runs_nothing(wrapper, why, fix):
    done = run(*wrapper, KTRACE, "--source", "bpf", "--", "touch", "ran")
    assert (done.returncode, os.listdir()) == (125, []) and why in done.stderr
    done = run(*wrapper, KTRACE, "-q", "--", "touch", "ran")
    assert done.returncode == 0 and os.path.exists("ran"), done.stderr
    assert all(words in done.stderr.splitlines()[0] for words in ("using --source ptrace", why, fix))
    assert recorded_source() == "ptrace" and rows("tool")[0]["open"] > 0


@pytest.mark.guest_core
@pytest.mark.parametrize(("wrapper", "chosen"), [([], "connector"), (IN_USER_NAMESPACE, "proc")])
def test_without_ptrace_either_it_goes_further_down(wrapper, chosen):
    done = run(*denying(BPF, PTRACE), *wrapper, KTRACE, "--", HEAD, "-1", until=seen("-1"))
    assert (
        done.returncode == 0 and f"using --source {chosen}" in done.stderr and "cannot ptrace" in done.stderr
    )
    assert recorded_source() == chosen and rows("process")[0]["argv"] == [HEAD, "-1"]


@pytest.mark.guest_core
def test_a_subscription_that_the_kernel_ignores_is_found_out():
    done = run(
        "unshare", "--pid", "--fork", "--mount-proc", KTRACE, "--source", "connector", "--", "touch", "ran"
    )
    assert (done.returncode, os.listdir()) == (125, []) and "ignored the subscription" in done.stderr


@pytest.mark.parametrize("name", ["ptrace", "proc"])
def test_another_namespace_s_proc_is_not_taken_for_ours(name):
    done = run("unshare", "--pid", "--fork", KTRACE, "--source", name, "--", "touch", "ran")
    assert (done.returncode, os.listdir()) == (125, []) and "another pid namespace" in done.stderr


def test_ptrace_inside_ptrace_says_who_is_in_the_way():
    inner = [KTRACE, "-o", "inner.db", "--source", "ptrace", "--", "true"]
    assert "already watching" in record(*inner, flags=["--source", "ptrace"], code=125).stderr


@pytest.mark.parametrize(
    "flags",
    [
        "--source proc --paths",
        "--source bpf --seccomp",
        "--sudo --seccomp",
        "--source ptrace --seccomp --detail count",
        "--source ptrace --names uprobe",
        "--source ptrace --sudo",
        "--source proc --poll-ms 0",
    ],
)
def test_options_that_contradict_each_other(flags):
    done = ktrace(*flags.split(), "--", "touch", "ran")
    assert (done.returncode, os.listdir()) == (125, []) and "fix:" in done.stderr


def children_of(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


@pytest.mark.parametrize("flags", [[], ["--user", "nobody"]])
def test_as_process_1_of_a_container_it_reaps_orphans_and_passes_on_sigterm(flags):
    script = f"for n in 1 2 3; do (sleep 0.1 &); done; exec {SCENES} count-signals 15"
    container = subprocess.Popen(
        [*IN_CONTAINER, KTRACE, *flags, "--", "sh", "-c", script], stdout=subprocess.PIPE
    )
    assert container.stdout.readline() == b"ready\n"
    (first,) = children_of(container.pid)
    assert Path(f"/proc/{first}/status").read_text().split("NSpid:")[1].split()[1] == "1"
    wait_until(lambda: len(children_of(first)) == 3)  # The command, the witness and the tracer.
    os.kill(first, signal.SIGTERM)
    assert container.wait(60) == 1, "it counts the signals that it got"
    table = report("process")
    assert table["meta"]["complete"] and os.listdir() == []
    assert [row["exit_code"] for row in table["rows"] if row["argv"] == ["sleep", "0.1"]] == [0, 0, 0]


def test_the_container_flags_of_the_manual_allow_bpf():
    rights = f"--bounding-set={DOCKER_CAPABILITIES},+bpf,+perfmon"
    done = run("unshare", "--pid", "--net", "--fork", "--mount-proc", "setpriv", rights, KTRACE, "--", "true")
    assert done.returncode == 0 and recorded_source() == "bpf", done.stderr


def test_a_signal_ends_ktrace_while_sudo_waits(here):
    (here / "sudo").write_text("#!/bin/sh\necho asked >&2; read x <gate\n")
    (here / "sudo").chmod(0o755)
    os.mkfifo(here / "gate")
    (here / "gate").chmod(0o666)
    command = [shutil.copy(KTRACE, here), "--sudo", "--", "/usr/bin/touch", "ran"]
    with subprocess.Popen(command, env={"PATH": str(here)}, stderr=subprocess.PIPE, **AS_NOBODY) as process:
        assert process.stderr.readline() == b"asked\n"
        process.terminate()
        try:
            assert process.wait(60) == -signal.SIGTERM and not (here / "ran").exists()
        finally:
            (here / "gate").write_text("\n")
