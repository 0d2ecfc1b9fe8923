"""Other compilers, another make, and real sudo."""

import os
import shutil

import pytest
from harness import AS_NOBODY, KTRACE, NOBODY, by_name, extra_tool, pick, record, rows, run, total
from make_cases import INFERRED_MARKS, MARKS, marks_by_recipe, write_project

MAKEFILE = """\
prog: a.o b.o
\t$(CC) -o $@ $^
a.o: a.c
\t$(CC) -c $< -o $@
b.o: b.c
\techo '-c $< -o $@' >b.rsp
\t$(CC) @b.rsp
"""


@pytest.mark.parametrize(
    "compiler", ["gcc", "clang", "clang -fno-integrated-cc1", pytest.param("zig cc", marks=pytest.mark.slow)]
)
def test_one_compile_row_for_each_invocation(here, compiler):
    zig = compiler == "zig cc"
    (here / "Makefile").write_text(MAKEFILE)
    (here / "a.c").write_text("#include <stdio.h>\nint main(void) { return 0; }\n")
    (here / "b.c").write_text("int b;\n")
    caches = {"ZIG_GLOBAL_CACHE_DIR": str(here / "cache"), "ZIG_LOCAL_CACHE_DIR": str(here / "cache")}
    record("make", "CC=" + (extra_tool("zig") + " cc" if zig else compiler), env=os.environ | caches)
    name = compiler if zig else compiler.split()[0]
    assert {
        source: pick(row, ["kind", "output", "compiler", "recipe"])
        for source, row in by_name("compile").items()
    } == {
        "a.c": {"kind": "compile", "output": "a.o", "compiler": name, "recipe": "a.o"},
        "b.c": {"kind": "compile", "output": "b.o", "compiler": name, "recipe": "b.o"},
        "prog": {"kind": "link", "output": "prog", "compiler": name, "recipe": "prog"},
    }
    # This recipe is the compiler alone, so the two rows hold the same processes.
    keys = ["processes", "syscalls", "stat", "open"]
    assert pick(by_name("compile")["a.c"], keys) == pick(by_name("recipe")["a.o"], keys)


@pytest.mark.parametrize(
    ("names", "marks"), [("auto", MARKS), ("fragment", MARKS), ("infer", INFERRED_MARKS)]
)
def test_make_4_4(here, names, marks):
    make = extra_tool("make")
    assert "GNU Make 4.4" in run(make, "--version").stdout
    write_project(here)
    record(make, "-j4", flags=["--names", names])
    assert marks_by_recipe(here) == marks


@pytest.mark.parametrize("jobs", ["-j1", "-j4"])
def test_uprobes_name_the_recipes_of_make_4_2(here, jobs):
    make = extra_tool("make-4.2")
    assert "GNU Make 4.2" in run(make, "--version").stdout
    write_project(here)
    record(make, jobs)
    assert marks_by_recipe(here) == MARKS
    assert {row["named_by"] for row in rows("recipe") if not row["name"].startswith("(")} == {"make"}


def test_real_sudo_runs_the_build_as_the_user_who_typed_it(here):
    copy = shutil.copy(KTRACE, here)
    (here / "sudoers").write_text(
        "Defaults env_reset, !pam_acct_mgmt, !pam_session\nnobody ALL=(ALL) NOPASSWD: ALL\n"
    )
    (here / "sudoers").chmod(0o440)
    script = f"""mount --bind sudoers /etc/sudoers
        exec setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups sudo {copy} -- id -un"""
    done = run("unshare", "--mount", "sh", "-c", script)
    assert (done.returncode, done.stdout) == (0, "nobody\n"), done.stderr
    (path,) = run(copy, "runs", "--format", "csv", **AS_NOBODY).stdout.splitlines()[1:]
    path = path.split(",")[0]
    assert os.stat(path).st_uid == NOBODY
    assert [row["name"] for row in rows("tool", path)] == ["id"] and total("syscalls", "tool", path) > 0


def test_a_response_file_that_is_rewritten_or_removed_misnames_nothing(here):
    (here / "m.c").write_text("int main(void) { return 0; }\n")
    (here / "g.c").write_text("int g;\n")
    record(
        "sh", "-c", 'for line in "-c m.c" "-c g.c" "m.o g.o -o prog"; do echo $line >x; gcc @x; done; rm x'
    )
    found = {name: (row["kind"], row["output"]) for name, row in by_name("compile").items()}
    assert found == {"m.c": ("compile", "m.o"), "g.c": ("compile", "g.o"), "prog": ("link", "prog")}
