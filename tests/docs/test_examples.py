"""The examples that concern one build run as they are written. Those of a whole host would need one."""

import os
import re
from pathlib import Path

import pytest
from harness import KTRACE, run, write_files
from manual import help_of_each_command, shell_blocks

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, for sudo with no password")


@pytest.fixture
def shell(here):
    """Runs a script in a small project, whose build always has work to do."""
    write_files(
        {
            "work/Makefile": ".PHONY: a.o\na.o:\n\t$(CC) -c a.c\nclean:\n\trm -f a.o\n",
            "work/a.c": "#include <stdio.h>\n",
        }
    )
    os.mkdir("bin")
    os.symlink(KTRACE, "bin/ktrace")
    environment = os.environ | {"PATH": f"{here}/bin:{os.environ['PATH']}"}

    def run_script(script):
        done = run("bash", "-ec", script, cwd="work", env=environment)
        assert done.returncode == 0, script + done.stderr
        return done.stdout + done.stderr

    return run_script


def test_the_guide_and_the_other_pages(shell):
    shell("git init -q; git add .; git -c user.name=t -c user.email=t commit -qm a")
    shell("git update-ref refs/remotes/origin/main HEAD")
    pages = ["docs/guide.md", "docs/page.md", "docs/ci.md", "docs/reference.md", "docs/where-time-goes.md"]
    blocks = [
        block for page in pages for block in shell_blocks(page) if "ktrace " in block or "sqlite3" in block
    ]
    assert len(blocks) >= 6 and all(
        "a.o" in shell(block) or re.search(" -o (build|diff)[.]", block) or "sqlite3" in block
        for block in blocks
    )
    assert "passed" in Path("work/diff.md").read_text()


def test_the_examples_of_help(shell):
    lines = [
        re.split(r"  +", line)[0]
        for text in help_of_each_command().values()
        for line in re.findall(r"^  (ktrace .*)", text, re.M)
    ]
    lines = [line for line in lines if not re.search("/var/lib|--duration|bench --quick", line)]
    assert len(lines) > 12
    shell("ktrace -o head.db -- make")
    for line in lines:
        shell(
            line.replace("main.db head.db", "head.db head.db").replace("ktrace try ", "ktrace try --runs 1 ")
        )
