"""Small builds of each kind that the page must show. Each function records one, and returns its path."""

import os
from pathlib import Path

import pytest
from harness import ROOT, record, run, write_files

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to record with BPF")

REPLAY = ROOT / "build/tools/ktrace-replay"
HEADERS = "".join(f"#include <{name}.h>\n" for name in ["stdio", "stdlib", "string", "pthread", "signal"])
SOURCES = {
    "app/main.c": HEADERS + '#include "../version.h"\nint main(void) { return 0; }\n',
    "lib/a.c": HEADERS + "int a;\n",
    "lib/deep/b.c": HEADERS + "int b;\n",
    "version.in": "#define VERSION 1\n",
}
MAKEFILE = """prog: app/main.o lib/a.o lib/deep/b.o
\t$(CC) -o $@ $^
app/main.o: version.h
version.h: version.in
\tsleep 0.3; cp $< $@
"""
NINJA = """rule cc
  command = cc -c $in -o $out
rule link
  command = cc -o $out $in
rule copy
  command = sleep 0.3; cp $in $out
build version.h: copy version.in
build app/main.o: cc app/main.c | version.h
build lib/a.o: cc lib/a.c
build lib/deep/b.o: cc lib/deep/b.c
build prog: link app/main.o lib/a.o lib/deep/b.o
"""


def make(*arguments, flags=(), code=0, files=None):
    write_files(SOURCES | {"Makefile": MAKEFILE} | (files or {}))
    record("make", "-sj2", *arguments, flags=flags, code=code)
    return "ktrace.db"


def useless_includes():
    """An argument of make, with which each compile searches 300 directories in vain."""
    for number in range(300):
        Path(f"i/{number}").mkdir(parents=True)
    return "CPPFLAGS=" + " ".join(f"-Ii/{number}" for number in range(300))


def failed():
    return make("-k", code=2, files={"lib/a.c": "#error broken\n"})


def ptrace(*arguments, files=None):
    return make(*arguments, files=files, flags=["--source", "ptrace"])


def sampled(*arguments, files=None):
    return make(*arguments, files=files, flags=["--detail", "sampled"])


def ninja():
    write_files(SOURCES | {"build.ninja": NINJA})
    record("ninja", "-j2")
    return "ktrace.db"


def write_crates():
    package = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
    write_files(
        {
            "Cargo.toml": package.format("app") + '[dependencies]\nbase = { path = "base" }\n',
            "src/main.rs": "fn main() { base::f() }\n",
            "base/Cargo.toml": package.format("base"),
            "base/src/lib.rs": "pub fn f() {}\n",
        }
    )


def cargo():
    write_crates()
    record("cargo", "build", "--offline")
    return "ktrace.db"


def farm():
    """A live recorder's folder, by replay: lua and zlib are built in turn, four times each. lua fails."""
    script = "make -s clean; make -sj2 || exit; case $1 in *lua*) exit 3;; esac\n"
    write_files(SOURCES | {"Makefile": MAKEFILE + "clean:\n\trm -f prog lib/a.o\n", "build.sh": script})
    write_files({"both.sh": "sh build.sh recipes/lua.toml\nsh build.sh recipes/zlib.toml\n"})
    run(REPLAY, "save", "-o", "stream", "--", "sh", "both.sh", check=True)
    schedule = ["--copies", "4", "--every", "10m", "--commit-every", "10m", "--start", "@1700000000"]
    run(REPLAY, "play", "stream", "--live", "-o", "farm", *schedule, check=True)
    return "farm"


def of_kinds(*kinds):
    """The first kind is in the quick tier, and the others in the slow."""
    marked = [pytest.param(kind, marks=() if kind is kinds[0] else pytest.mark.slow) for kind in kinds]
    return pytest.mark.parametrize("kind", marked, ids=lambda kind: kind.__name__)
