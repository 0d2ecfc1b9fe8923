"""ktrace holds privilege, and neither the build nor another user gets anything by it."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import (
    ALL_ARGUMENTS,
    AS_NOBODY,
    IN_FILE,
    NOBODY,
    SCENES,
    UNUSED_UID,
    by_name,
    capable_copy,
    every_source,
    ktrace,
    record,
    report,
    rows,
    run,
    seen,
)
from live import recording

SHOW_PRIVILEGE = "grep -E '^Cap(Inh|Prm|Eff|Amb)' /proc/self/status; ls /proc/$$/fd"
OTHER_USER = 4242


def plant(link, target):
    os.symlink(target, link)
    os.lchown(link, NOBODY, NOBODY)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_root_writes_through_no_link_of_another_user():
    record("true")
    os.mkdir("etc")
    Path("etc/passwd").write_text("root")
    plant("file", "etc/passwd")
    plant("dangling", "etc/nologin")
    plant("folder", "etc")
    os.symlink("folder/passwd", "own")
    briefly = ["--pid", str(os.getpid()), "--duration", "0.1", "--source", "proc"]
    for arguments, code in [
        *((["-o", path, "--", "touch", "etc/ran"], 125) for path in ("file", "dangling", "folder/k.db")),
        *((["report", "-o", path], 2) for path in ("file", "dangling", "folder/passwd", "own")),
        (["export", "--format", "jsonl", "-o", "file"], 2),
        (["live", "-o", "folder", *briefly], 2),
        (["live", "-o", "folder/new/deeper", *briefly], 2),
        (["live", "-o", "absent/../folder/new", *briefly], 2),
        (["live", "-o", "rec", "--prometheus", "folder/passwd", *briefly], 2),
        (["bench", "floor", "--quick", "--dir", "folder"], 2),
    ]:
        done = ktrace(*arguments)
        assert done.returncode == code and f"symbolic link of user {NOBODY}" in done.stderr, arguments
    by_default = ktrace("bench", "floor", "--quick", env=os.environ | {"TMPDIR": "folder"})
    assert "symbolic link" in by_default.stderr
    assert os.listdir("etc") == ["passwd"] and Path("etc/passwd").read_text() == "root"


def test_a_link_in_the_place_of_the_log_is_not_followed():
    Path("victim").write_text("mine")
    for suffix in ("-wal", "-shm"):
        plant("ktrace.db" + suffix, "victim")
    ktrace(*IN_FILE, "--", "true")
    assert Path("victim").read_text() == "mine"


def test_root_s_own_links_are_followed():
    record("true")
    os.mkdir("real")
    os.symlink("real", "folder")
    os.symlink("../folder/table", "real/link")
    assert ktrace("report", "-o", "folder//link").returncode == 0
    assert Path("real/table").read_text() == ktrace("report", "-o", "/dev/fd/1").stdout != ""


@every_source
def test_no_secret_in_an_argument_or_the_environment_is_kept_or_shown():
    secrets = [f"s3cret{number}" for number in range(7)]
    Path("Makefile").write_text(
        f"all:\n\t@API_TOKEN={secrets[0]} dash -c 'read line; :' sh --password {secrets[1]} "
        f"https://me:{secrets[2]}@host/x\n\t@test ! -e /no/DB_PASSWORD={secrets[3]}/x\n"
    )
    environment = os.environ | {"AWS_SECRET_ACCESS_KEY": secrets[4], "HARMLESS_NAME": secrets[5]}
    done = record("make", f"SIGNING_KEY={secrets[6]}", env=environment, until=seen("--password"))
    page = ktrace("report", "--format", "html").stdout
    kept = done.stderr + page + Path("ktrace.db").read_bytes().decode(errors="replace")
    assert [secret for secret in secrets if secret in kept] == []
    assert ["--password", "***", "***"] in [(row["argv"] or [])[-3:] for row in rows("process")]


@pytest.fixture
def capable(here):
    """A copy of ktrace with file capabilities, and beside it programs that are setuid to a third user."""
    os.chown(shutil.copy(SCENES, "theirs"), OTHER_USER, OTHER_USER)
    os.chmod("theirs", 0o4755)
    return capable_copy(here)


@pytest.mark.parametrize("name", ["bpf", "connector"])
@pytest.mark.parametrize("held", ["by its file", "ambiently"])
def test_the_build_gets_no_capability_or_descriptor(capable, held, name):
    caps = "+bpf,+perfmon,+sys_admin,+net_admin"
    become = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    if held == "ambiently":
        os.removexattr(capable, "security.capability")
        become += [f"--inh-caps={caps}", f"--ambient-caps={caps}"]
    done = run(*become, capable, "--source", name, "--", "sh", "-c", SHOW_PRIVILEGE)
    assert done.returncode == 0, done.stderr
    assert done.stdout == run("sh", "-c", SHOW_PRIVILEGE, **AS_NOBODY).stdout


def test_file_capabilities_cost_the_build_none_of_its_environment(capable):
    environment = {"PATH": os.environ["PATH"], "TMPDIR": "/tmp", "LD_LIBRARY_PATH": "/opt/lib"}
    done = run(capable, "--source", "bpf", "--", "env", env=environment, **AS_NOBODY)
    assert done.stdout.splitlines() == [f"{name}={value}" for name, value in environment.items()], done.stderr


def test_file_capabilities_give_no_scope_but_one_s_own(capable, cgroup):
    for scope in ([], ["--uid", "0"], ["--pid", str(os.getpid())], cgroup.flags):
        done = run(capable, "live", "-o", "rec", "--duration", "0.1", *scope, **AS_NOBODY)
        assert done.returncode == 2 and f"--uid {NOBODY}" in done.stderr, done.stderr
    assert contents("rec") == {}


@pytest.mark.guest_core
def test_file_capabilities_do_not_follow_a_program_that_is_another_user_s(capable):
    script = f"./theirs storm 3 {SCENES} marks 500; {SCENES} marks 7"
    done = run(capable, *IN_FILE, *ALL_ARGUMENTS, "--source", "bpf", "--", "dash", "-c", script, **AS_NOBODY)
    assert done.returncode == 0 and "1 program ran with another user's" in done.stderr, done.stderr
    assert [row["argv"][1:] for row in rows("process") if row["name"] != "dash"] == [["marks", "7"]]
    assert sum(row["access"] for row in rows("tool")) < 100 and report("tool")["meta"]["complete"]


def test_file_capabilities_record_one_s_own_user_live(capable):
    user = UNUSED_UID
    as_user = ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups"]
    earlier = subprocess.Popen([*as_user, "./theirs", "count-signals", "15"], stdout=subprocess.PIPE)
    earlier.stdout.readline()
    with recording("--uid", str(user), under=as_user, program=capable):
        run(*as_user, "dash", "-c", f"./theirs marks 500; {SCENES} marks 7", check=True)
        run(SCENES, "marks", "900", check=True)
    earlier.terminate()
    earlier.wait()
    tools = by_name("tool", "rec")
    assert "theirs" not in tools and 7 <= tools["scenes"]["access"] < 20
