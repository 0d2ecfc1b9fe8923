"""Real builds, by builders that know nothing of ktrace."""

import csv
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import KTRACE, ROOT, by_name, pick, record, report, rows, run
from live import assert_whole, recording, started_in_shell

HAMMER = """#!/bin/sh
exec bwrap --unshare-all --clearenv --setenv PATH /tools:/usr/bin --ro-bind /usr /usr --ro-bind /etc /etc \\
  --symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64 --proc /proc --dev /dev \\
  --tmpfs /tmp --ro-bind tools /tools --bind "$(basename "$2" .toml)" /src --chdir /src make -s -j2
"""


def write_packages(here):
    for name, sources, header in (("small", 6, "stdio.h"), ("large", 9, "math.h")):
        shutil.rmtree(name, ignore_errors=True)
        Path(name).mkdir()
        for number in range(sources):
            Path(name, f"s{number}.c").write_text(f"#include <{header}>\nint v{number};\n")
        objects = " ".join(f"s{number}.o" for number in range(sources))
        Path(name, "Makefile").write_text(f"lib.a: {objects}\n\tar rc $@ $^\n\tranlib $@\n")
    Path("tools").mkdir(exist_ok=True)
    Path("hammer").write_text(HAMMER)
    Path("hammer").chmod(0o755)


def counts(*arguments):
    table = [row for row in rows("recipe", *arguments) if row["name"] not in ("(make)", "(none)")]
    return {(row["dir"], row["name"]): pick(row, ["stat", "open", "processes"]) for row in table}


def test_two_sandboxed_packages_at_once_get_the_counts_that_each_gets_wrapped(cgroup, here):
    write_packages(here)
    with recording(*cgroup.flags, "--rotate-every", "0.2"):
        builders = [cgroup.start("./hammer", "build", f"recipes/{name}.toml") for name in ("small", "large")]
        assert [builder.wait() for builder in builders] == [0, 0]
    assert_whole()
    write_packages(here)
    for name, recipes in (("small", 7), ("large", 10)):
        record("./hammer", "build", f"recipes/{name}.toml")
        assert len(counts()) == recipes
        assert counts("rec", "--package", name) == counts("--package", name) == counts()
        assert by_name("package", "rec")[name]["processes"] == by_name("package")[name]["processes"]
    assert report("recipe", "rec")["meta"]["named_share"] > 0.8


@pytest.mark.slow
@pytest.mark.parametrize("symbols", [True, False])
def test_a_make_in_a_sandbox_of_its_own_names_its_compiles(cgroup, here, libiberty, symbols):
    write_packages(here)
    make = Path("/usr/bin/make").read_bytes()
    # To ktrace, a make whose functions it cannot find is a stripped one.
    Path("tools/make").write_bytes(
        make if symbols else make.replace(b"child_execute_job", b"child_execute_JOB")
    )
    Path("tools/make").chmod(0o755)
    for folder in ("libiberty", "include", "config"):
        shutil.copytree(libiberty.parent.parent / folder, Path("iberty", folder))
    for file in libiberty.parent.parent.iterdir():
        if file.is_file():
            shutil.copy(file, "iberty")
    run("./configure", "CFLAGS=-O0", cwd="iberty/libiberty", check=True)
    Path("iberty/Makefile").write_text("all:\n\t$(MAKE) -C libiberty\n")
    with recording(*cgroup.flags):
        cgroup.run("./hammer", "build", "recipes/iberty.toml")
    compiles = [row for row in rows("compile", "rec") if row["kind"] == "compile"]
    named = [row for row in compiles if row["recipe"] != "(none)"]
    assert len(compiles) > 60 and len(named) >= 0.9 * len(compiles)
    assert [row["recipe"] for row in named] == [Path(row["output"]).name for row in named]
    ways = {row["named_by"] for row in rows("recipe", "rec", "--recipe", "*.o")}
    assert ("make" in ways) == symbols


def test_dpkg_buildpackage_is_named_and_a_retry_is_another_row(cgroup):
    debian = Path("hello-kt-1.0/debian")
    debian.mkdir(parents=True)
    maintainer = "ktrace tests <root@localhost>"
    (debian / "changelog").write_text(
        f"hello-kt (1.0) unstable; urgency=low\n\n  * Test.\n\n"
        f" -- {maintainer}  Thu, 01 Jan 2026 00:00:00 +0000\n"
    )
    (debian / "control").write_text(
        f"Source: hello-kt\nMaintainer: {maintainer}\n\n"
        "Package: hello-kt\nArchitecture: all\nDescription: test\n"
    )
    (debian / "rules").write_text("#!/usr/bin/make -f\nbuild:\n\ttest -e fixed\n")
    (debian / "rules").chmod(0o755)
    command = ["dpkg-buildpackage", "-d", "-T", "build"]
    with recording(*cgroup.flags):
        cgroup.run(*command, cwd=debian.parent, code=2)
        (debian.parent / "fixed").touch()
        cgroup.run(*command, cwd=debian.parent)
    runs = rows("package", "rec", "--package", "hello-*", "--sort", "package_run")
    assert [(row["name"], row["exit_code"]) for row in runs] == [("hello-kt", 2), ("hello-kt", 0)]
    assert len(rows("recipe", "rec", "--recipe", "build")) == 2
    assert len(rows("recipe", "rec", "--recipe", "build", "--package", runs[0]["package_run"])) == 1


def test_rules_apply_when_wrapping_and_a_mistake_stops_before_the_build():
    Path("rules.toml").write_text("[[package]]\nvariable = 'PKG'\n")
    for source in ("bpf", "ptrace"):
        record("env", "PKG=zlib", "true", flags=["--config", "rules.toml", "--source", source])
        assert by_name("package")["zlib"]["exit_code"] == 0
    Path("rules.toml").write_text("[[package]]\ncwd = '*.c'\n")
    done = run(KTRACE, "--config", "rules.toml", "--", "touch", "ran")
    assert (done.returncode, Path("ran").exists()) == (125, False)
    assert "rules.toml, line 2" in done.stderr


@pytest.mark.slow
def test_the_static_program_records_a_whole_guest_with_the_connector():
    static = ROOT / "build/ktrace-static"
    start = started_in_shell(f"{static} live -o /tmp/rec --source connector", "/tmp/log")
    script = f"""{start}
        sh -c 'n=0; while [ $n -lt 50 ]; do (:); n=$((n + 1)); done; sleep 2; exit 3' recipes/zlib.toml
        kill $!; wait $! && {static} report /tmp/rec --by package --format csv 2>/dev/null &&
        find /usr/lib -type f"""
    done = subprocess.run(
        [ROOT / "tools/guest", "--add", static, "--", "busybox", "sh", "-c", script],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and done.stdout.startswith("name,"), done.stdout + done.stderr
    packages = {row["name"]: row for row in csv.DictReader(done.stdout.splitlines())}
    assert set(packages) == {"zlib", "(none)"}, "or the guest has a library"
    assert pick(packages["zlib"], ["processes", "exit_code", "stat"]) == {
        "processes": "52",
        "exit_code": "3",
        "stat": "",
    }
    assert float(packages["zlib"]["cpu_s"]) > 0 and packages["(none)"]["partial"] == "true"
