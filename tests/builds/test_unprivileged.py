"""An ordinary user, with real sudo and without. Each sudoers file is in a mount namespace of its own."""

import json
import os
import pty
import shutil
from pathlib import Path

import pytest
from harness import (
    AS_NOBODY,
    IN_FILE,
    KTRACE,
    LOOKUP_KEYS,
    NOBODY,
    ROOT,
    SCENES_MUSL,
    by_name,
    capable_copy,
    pick,
    recorded_source,
    report,
    rows,
    run,
    write_files,
)
from live import until_exact, write_builder

SUDOERS = 'Defaults env_reset, use_pty, !fqdn, secure_path="/usr/sbin:/usr/bin:/sbin:/bin"\n'
SHOW_STATE = "env | grep -v ^_= | sort; id; ls /proc/$$/fd; grep ^Cap[PEA] /proc/self/status; umask; pwd; cat"


@pytest.fixture
def as_sudoer(here):
    """Gives the words that go before a command. nobody may run only the copy of ktrace in bin/."""
    (here / "bin").mkdir()
    shutil.copy(KTRACE, here / "bin")
    (here / "sudoers").write_text(f"{SUDOERS}nobody ALL=(root) NOPASSWD: {here}/bin/ktrace\n")
    (here / "sudoers").chmod(0o440)
    return [
        *("unshare", "--mount", "sh", "-c", 'mount --bind sudoers /etc/sudoers && exec "$@"', "sh"),
        *("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"),
        *("env", f"PATH={here}/bin:/opt/cross:/usr/bin", "CC=my-cc", "CFLAGS=-O3"),
    ]


@pytest.mark.parametrize("name", ["auto", "connector"])
def test_with_sudo_only_the_loader_is_elevated(here, as_sudoer, name):
    names = ["--names", "infer"] if name == "connector" else []
    plain = run(*as_sudoer, "sh", "-c", SHOW_STATE, input="typed\n")
    traced = run(
        *as_sudoer,
        "ktrace",
        "--sudo",
        "--source",
        name,
        *names,
        "--",
        "sh",
        "-c",
        SHOW_STATE,
        input="typed\n",
    )
    assert traced.returncode == 0 and traced.stdout == plain.stdout, traced.stderr
    assert all(words in plain.stdout for words in ("CC=my-cc", "/opt/cross", "typed"))
    table = json.loads(run(*as_sudoer, "ktrace", "report", "--by", "tool", "--format", "json").stdout)
    assert table["meta"]["recordings"][0]["source"] == ("bpf" if name == "auto" else name)
    assert next(row for row in table["rows"] if row["name"] == "sort")["minor_faults"] > 0
    (path,) = Path(os.environ["XDG_STATE_HOME"]).glob("ktrace/*/*.db")
    assert path.stat().st_uid == NOBODY


@pytest.mark.slow
@pytest.mark.parametrize("way", ["sudo", "capabilities"])
def test_a_crowd_of_compiles_with_long_searches_loses_nothing(here, as_sudoer, way):
    """An ordinary user's reader cannot raise its priority, so it competes with all thirty compiles."""
    folders = [f"inc/{number}" for number in range(400)]
    write_files({f"{folder}/unused.h": "" for folder in folders})
    write_files({f"{number}.c": "#include <stdio.h>\n#include <stdlib.h>\n" for number in range(30)})
    objects = " ".join(f"{number}.o" for number in range(30))
    write_files({"Makefile": f"CC = gcc\nCFLAGS = -I{' -I'.join(folders)}\nall: {objects}\n"})
    words = [*as_sudoer, "ktrace", "--sudo"] if way == "sudo" else [*as_sudoer, capable_copy(here)]
    done = run(*words, "--source", "bpf", *IN_FILE, "--", "make", "-s", "-j30")
    assert done.returncode == 0, done.stderr
    table = report("dir")
    assert table["meta"]["losses"] == {}
    misses = {row["misses"] for row in table["rows"] if row["origin"] == "-I"}
    assert len(misses) == 1 and min(misses) > 30 * 30


def test_sudo_in_front_does_lose_the_environment(here, as_sudoer):
    done = run(*as_sudoer, "sudo", here / "bin/ktrace", "--", "env")
    assert done.returncode == 0 and "CC=my-cc" not in done.stdout and "ktrace --sudo" in done.stderr


def test_with_sudo_make_is_probed_and_keeps_the_terminal(here, as_sudoer):
    (here / "Makefile").write_text("asks:\n\t@echo ready; read x </dev/tty; test $$x = yes\n")
    pid, terminal = pty.fork()
    if pid == 0:
        os.execvp(as_sudoer[0], [*as_sudoer, "ktrace", "--sudo", *IN_FILE, "-q", "--", "make"])
    assert os.read(terminal, 4096).strip() == b"ready"
    os.write(terminal, b"yes\n")
    assert os.waitpid(pid, 0)[1] == 0
    os.close(terminal)
    assert by_name("recipe")["asks"]["named_by"] == "make" and by_name("recipe")["asks"]["kernel_s"] > 0


def test_if_sudo_refuses_nothing_runs(here, as_sudoer):
    done = run(*as_sudoer, shutil.copy(KTRACE, here), "--sudo", "--", "touch", "ran", start_new_session=True)
    assert done.returncode == 125 and "sudo did not start" in done.stderr and not os.path.exists("ran")


@pytest.mark.exhaustive
def test_libiberty_gives_an_ordinary_user_the_counts_that_root_gets(here):
    copy = shutil.copy(KTRACE, here)
    run(ROOT / "tools/unpack-libiberty", "binutils", check=True)
    run("chown", "-R", str(NOBODY), "binutils", check=True)
    user = AS_NOBODY | {"cwd": "binutils/libiberty", "env": {"PATH": os.defpath}}
    run("./configure", "CFLAGS=-O0", check=True, **user)
    seen = {}
    for flags, options in ((["--user", "nobody", "--names", "fragment"], {"user": 0}), ([], {})):
        run("make", "clean", check=True, **user)
        done = run(copy, "-o", here / "ktrace.db", *flags, "--", "make", "-j2", **(user | options))
        assert done.returncode == 0, done.stderr
        seen[recorded_source()] = (
            {(row["dir"], row["name"]): pick(row, [*LOOKUP_KEYS, "processes"]) for row in rows("recipe")},
            {row["name"]: pick(row, LOOKUP_KEYS) for row in rows("compile")},
            {(row["name"], row["origin"]): row["misses"] for row in rows("dir")},
        )
    assert len(seen["bpf"][1]) > 60
    for by_bpf, by_ptrace in zip(seen["bpf"], seen["ptrace"], strict=True):
        assert by_bpf == by_ptrace


def test_with_sudo_a_package_is_counted_at_detail_light(as_sudoer):
    # A command's first second is counted anyway, so the package begins only once that has ended.
    Path("package").write_text(f"{until_exact('ktrace.db')}; {SCENES_MUSL} marks 77; :")
    script = f"sleep 1.5; {write_builder()} recipes/zlib.toml sh package; :"
    flags = ["--sudo", *IN_FILE, "--detail", "light", "--count-package", "zlib"]
    done = run(*as_sudoer, "ktrace", *flags, "--", "sh", "-c", script)
    assert done.returncode == 0, done.stderr
    tools = by_name("tool")
    assert (tools["scenes-musl"]["access"], tools["scenes-musl"]["estimated"]) == (77, False)
