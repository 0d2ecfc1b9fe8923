"""`ktrace top` in a real terminal."""

import os
import re
import shutil
from pathlib import Path

import pytest
from harness import FIXTURE, KTRACE, NOBODY, SCENES_MUSL, capable_copy, ktrace, run, wait_until
from live import build, recording, write_builder


class Terminal:
    def tmux(self, *words):
        return run("tmux", "-S", "tmux.socket", "-f", "/dev/null", "-u", *words, check=True).stdout

    def start(self, command, columns=110):
        self.tmux("new-session", "-d", "-x", str(columns), "-y", "12", f"{command}; echo ended $?; read line")

    def lines(self):
        return self.tmux("capture-pane", "-p").splitlines()

    def press(self, *keys, until):
        for key in keys:
            self.tmux("send-keys", key)
        try:
            wait_until(lambda: re.search(until, "\n".join(self.lines()), re.DOTALL), 30)
        except AssertionError:
            pytest.fail(f"no {until} in:\n" + "\n".join(self.lines()))


@pytest.fixture
def terminal():
    screen = Terminal()
    yield screen
    screen.tmux("kill-server")


def test_it_sorts_and_drills_from_package_to_recipe_to_process(cgroup, terminal):
    Path("Makefile").write_text(f"all: heavy light\nheavy:\n\t@{SCENES_MUSL} marks 100000\nlight:\n\t@true\n")
    with recording(*cgroup.flags):
        build(cgroup, "zlib", "make")
        terminal.start(f"{KTRACE} top rec")
        terminal.press(until="packages: .*last minute, by kernel_s.*zlib")
        build(cgroup, "a\x1b[2Jb", "true")
        terminal.press(until=r"zlib.*a\\x1b\[2Jb")
        terminal.press(">", ">", until=r"by name.*a\\x1b.*zlib")
        terminal.press("<", "<", until=r"by kernel_s.*zlib.*a\\x1b")
        terminal.press("Enter", until="packages > zlib: .*heavy.*light")
        terminal.press("Enter", until="packages > zlib > heavy: 1 row.*scenes-musl")
        terminal.press("Escape", until="packages > zlib: ")
        terminal.press("Down", "Enter", until=r"packages > zlib > \(make\): ")
        terminal.press("r", until="top: recipes: .*heavy")
        terminal.tmux("resize-window", "-x", "30", "-y", "4")
        terminal.press("NPage", "a", "q", until="ended 0")
    assert Path("rec").exists()


def test_with_no_folder_it_records_by_itself_and_leaves_nothing(cgroup, terminal, here):
    Path("temporary").mkdir()
    with cgroup.start(write_builder(), "recipes/running.toml", "sh", "-c", "read line", stdin=-1) as builder:
        terminal.start(f"TMPDIR={here}/temporary {KTRACE} top --cgroup {cgroup.folder}", columns=80)
        terminal.press(until=r"running\s+package.* 2\s+running")
        assert max(map(len, terminal.lines())) <= 80
        builder.communicate(b"\n")
    terminal.press("q", until="ended 0")
    assert os.listdir("temporary") == []


def test_it_outlives_the_segments_that_it_shows(cgroup, terminal):
    with recording(*cgroup.flags, "--on-rotate", "rm"):
        build(cgroup, "zlib", "true")
        terminal.start(f"{KTRACE} top rec")
        terminal.press(until="zlib")
    terminal.press(until="Out of date: rec holds no")
    terminal.press("q", until="ended 0")


def test_without_a_terminal_it_names_the_other_way():
    done = ktrace("top", "rec")
    assert (done.returncode, "ktrace report" in done.stderr) == (2, True)


def test_it_reads_a_folder_without_its_file_capabilities(here, terminal):
    os.mkdir("rec")
    os.chmod(shutil.copy(FIXTURE, "rec"), 0o644)
    become = f"setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups"
    terminal.start(f"sh -c 'echo $$ >pid; exec {become} {capable_copy(here)} top rec'")
    terminal.press(until="by kernel_s")
    status = Path("/proc", Path("pid").read_text().strip(), "status").read_text()
    assert "CapPrm:\t0000000000000000" in status


def test_it_marks_the_estimates_of_its_own_light_recorder(cgroup, terminal):
    with cgroup.start(write_builder(), "recipes/zlib.toml", SCENES_MUSL, "marks", str(10**12)):
        try:
            terminal.start(f"{KTRACE} top --cgroup {cgroup.folder} --detail light")
            terminal.press(until=r"~0 .*~ marks an estimate")
            terminal.press("q", until="ended 0")
        finally:
            (cgroup.folder / "cgroup.kill").write_text("1")
