"""A make that binfmt_misc starts through an emulator is still a make. Handlers are registered in a guest."""

import csv
import shutil
from pathlib import Path

import pytest
from harness import KTRACE, ROOT, run

FLAGS_OFFSET = 48  # Of e_flags in an ELF header, which x86-64 does not use.

# The dynamic loader stands in for the emulator: it too runs the program that it is given, in its own process.
SCRIPT = """mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
echo ":a:M:{offset}:byNM::$PWD/qemu-test:" >/proc/sys/fs/binfmt_misc/register
echo ":b:M:{offset}:byFL::$PWD/other:O" >/proc/sys/fs/binfmt_misc/register
for source in bpf ptrace; do for make in byNM/make byFL/make; do
  rm -f out
  {ktrace} -q -o run.db --source $source -- $make -s 2>/dev/null
  {ktrace} report run.db --format csv 2>/dev/null | tail -n +2 | sed "s|^|$source $make,|"
done; done
"""


@pytest.mark.slow
def test_recipes_are_named_under_an_emulator(here):
    for mark in ("byNM", "byFL"):
        program = bytearray(Path("/usr/bin/make").read_bytes())
        program[FLAGS_OFFSET : FLAGS_OFFSET + len(mark)] = mark.encode()
        Path(mark).mkdir()
        Path(mark, "make").write_bytes(program)
        Path(mark, "make").chmod(0o755)
    for name in ("qemu-test", "other"):
        shutil.copy("/lib64/ld-linux-x86-64.so.2", name)
    Path("Makefile").write_text("out:\n\ttouch $@\n")
    script = SCRIPT.format(ktrace=KTRACE, offset=FLAGS_OFFSET)
    flags = ["--module", "binfmt_misc", "--add", here, "--add", KTRACE]
    done = run(ROOT / "tools/guest", *flags, "--", "busybox", "sh", "-c", script)
    assert {tuple(row[:2]) for row in csv.reader(done.stdout.splitlines())} == {
        (f"{source} {mark}/make", name)
        for source in ("bpf", "ptrace")
        for mark in ("byNM", "byFL")
        for name in ("(make)", "out")
    }, done.stdout + done.stderr
