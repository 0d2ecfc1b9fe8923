"""The build finds its tools and libraries by what they do, wherever a distribution puts them."""

import os
import shutil
from pathlib import Path

import pytest
from harness import ROOT, run

FIND_TOOL, INSTALL_DEPS = ROOT / "tools/find-tool", ROOT / "tools/install-deps"


def script(path, body):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"#!/bin/sh\n{body}\n")
    Path(path).chmod(0o755)


def path_without(*prefixes):
    """A PATH with all the usual programs, but for those whose names start so."""
    Path("bin").mkdir(exist_ok=True)
    for program in Path("/usr/bin").iterdir():
        if not program.name.startswith(prefixes):
            Path("bin", program.name).symlink_to(program)
    return {"PATH": str(Path("bin").resolve())}


def real(name):
    return run(FIND_TOOL, name, check=True).stdout.strip()


@pytest.mark.parametrize("name", ["clang", "llvm-strip"])
def test_the_newest_version_that_works_stands_in_for_a_plain_name_that_does_not(here, name):
    env = path_without("clang", "llvm-strip")
    for suffix, works in {"": False, "-9": True, "-18": True, "-19": False}.items():
        script(f"bin/{name}{suffix}", f'exec {real(name)} "$@"' if works else "exit 1")
    assert run(FIND_TOOL, name, env=env).stdout == f"{here}/bin/{name}-18\n"


def test_a_tool_that_was_chosen_is_not_replaced_by_another():
    done = run(FIND_TOOL, "llvm-strip", env=os.environ | {"LLVM_STRIP": "strip"})
    assert (done.returncode, done.stdout) == (1, "") and shutil.which("strip") in done.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, for a mount namespace")
def test_the_probes_build_with_a_bpftool_that_lies_only_where_ubuntu_puts_it():
    installed = real("bpftool")
    Path("lib/linux-tools/6.8.0-31-generic").mkdir(parents=True)
    shutil.copy(installed, "lib/linux-tools/6.8.0-31-generic/bpftool")
    script("wrapper", 'echo "WARNING: bpftool not found for kernel $(uname -r)" >&2; exit 2')
    steps = f"""mount --bind wrapper {installed}
        {INSTALL_DEPS} --check build || echo refused
        mount -t overlay -o lowerdir=lib:/usr/lib overlay /usr/lib
        {INSTALL_DEPS} --check build
        cmake -S {ROOT} -B build
        cmake --build build --target list_processes_skeleton"""
    done = run("unshare", "--mount", "--propagation", "private", "sh", "-ec", steps)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("refused") and f"these failed: {installed}" in done.stderr
    assert "=/usr/lib/linux-tools/6.8.0-31-generic/bpftool\n" in Path("build/CMakeCache.txt").read_text()
    assert "list_processes_bpf__open" in Path("build/generated/list_processes.skel.h").read_text()


def test_no_debian_package_is_asked_for_when_all_works():
    env = path_without("dpkg")
    script("bin/dpkg-query", "exit 1")
    done = run(INSTALL_DEPS, "--check", "build", env=env)
    assert (done.returncode, done.stderr) == (0, "")


def test_without_apt_a_missing_library_is_named_and_is_found_in_a_prefix(here):
    shutil.copytree(run("pkg-config", "--variable=pcfiledir", "liburing").stdout.strip(), "pkgconfig")
    Path("prefix/lib/pkgconfig").mkdir(parents=True)
    shutil.move("pkgconfig/liburing.pc", "prefix/lib/pkgconfig")
    env = path_without("apt", "dpkg") | {"PKG_CONFIG_LIBDIR": f"{here}/pkgconfig:/usr/share/pkgconfig"}
    done = run(INSTALL_DEPS, "build", env=env)
    assert done.returncode == 1
    assert done.stderr.splitlines()[1:-1] == [
        "  the library liburing, with its headers (on Debian: liburing-dev)"
    ]
    assert run(INSTALL_DEPS, "build", env=env | {"CMAKE_PREFIX_PATH": f"{here}/prefix"}).returncode == 0


@pytest.mark.parametrize(("candidate", "package"), [("7.1.0", "bpftool"), ("(none)", "linux-tools-generic")])
def test_apt_is_asked_for_the_package_that_has_bpftool_there(candidate, package):
    env = path_without("apt", "sudo") | {"BPFTOOL": "false"}
    script("bin/sudo", 'exec "$@"')
    script("bin/apt-cache", f"echo '  Candidate: {candidate}'")
    script("bin/apt-get", 'echo "$@" >asked')
    assert run(INSTALL_DEPS, "build", env=env).returncode == 0
    assert Path("asked").read_text().endswith(f"--no-install-recommends {package}\n")
