"""What `make install` and `make deb` put on a host."""

import os
import re
import shutil
from pathlib import Path

import pytest
from harness import ROOT, ktrace, run, total

pytestmark = pytest.mark.xdist_group("build folder")  # Each runs make there.

INSTALLED = [
    "bin/ktrace",
    "lib/systemd/system/ktrace.service",
    "share/man/man1/ktrace.1",
    "share/bash-completion/completions/ktrace",
    "share/zsh/site-functions/_ktrace",
    "share/doc/ktrace/docs/reference.md",
    "share/ktrace/clickhouse/load",
    "share/ktrace/clickhouse/migrate",
    "share/ktrace/ci/action.yml",
    "share/ktrace/ci/gitlab.yml",
    "share/ktrace/ci/record-and-compare",
]


def make(*arguments):
    done = run("make", "-s", "-C", ROOT, *arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_install_keeps_to_destdir_and_prefix(here):
    make("install", f"DESTDIR={here}/a stage", "PREFIX=/opt/k")
    prefix = here / "a stage/opt/k"
    assert [name for name in INSTALLED if not (prefix / name).is_file()] == []
    assert os.listdir("a stage") == ["opt"]
    for page in prefix.rglob("*.md"):
        links = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())
        assert [link for link in links if not (page.parent / link).exists()] == []
    assert run(prefix / "bin/ktrace", "--version").stdout == ktrace("--version").stdout != ""


def test_the_deb_is_clean_under_lintian_and_its_program_traces():
    package = shutil.copy(ROOT / make("deb").splitlines()[-1], ".")
    done = run("lintian", "--allow-root", "--fail-on", "error,warning", package)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert "libbpf1" in run("dpkg-deb", "--field", package, "Depends").stdout
    run("dpkg-deb", "--extract", package, "root", check=True)
    Path("Makefile").write_text("all:\n\t@true\n")
    assert run("root/usr/bin/ktrace", "--", "make").returncode == 0 and total("processes") == 2
