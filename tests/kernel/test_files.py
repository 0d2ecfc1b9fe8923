"""What each recipe read and wrote, why it ran, and what it waited for."""

import os
from pathlib import Path

import pytest
from harness import (
    by_name,
    counting_sources,
    ktrace,
    pick,
    record,
    recorded_source,
    report,
    rows,
    run,
    touch_later,
    triggers,
    why,
    write_files,
)

pytestmark = counting_sources


def own_files(*arguments):
    here = os.getcwd() + "/"
    return {
        row["name"].removeprefix(here): row
        for row in rows("file", *arguments)
        if row["name"].startswith(here)
    }


@pytest.mark.guest_core
def test_files_are_known_by_their_final_and_resolved_names():
    makefile = """\
copy: out
\t@cat link/../sub/in out link/made >link/new && mv link/new link/moved && cat link/moved >$@
out: sub/in
\t@cat sub/in >$@.tmp; echo scratch >gone; cat gone >/dev/null; echo x >link/made
\t@mv $@.tmp $@; rm gone
"""
    write_files({"Makefile": makefile, "sub/in": "text\n"})
    os.symlink("sub", "link")
    record("make")
    files = {name: pick(row, ["readers", "writer", "size_bytes"]) for name, row in own_files().items()}
    assert files.pop("Makefile")["readers"] == 1
    assert files == {
        "sub/in": {"readers": 2, "writer": None, "size_bytes": 5},
        "out": {"readers": 1, "writer": "out", "size_bytes": 5},
        "sub/made": {"readers": 1, "writer": "out", "size_bytes": 2},
        "sub/moved": {"readers": 0, "writer": "copy", "size_bytes": 12},
        "copy": {"readers": 0, "writer": "copy", "size_bytes": 12},
    }
    recipes = by_name("recipe")
    assert own_files()["sub/in"]["reader_cpu_s"] == pytest.approx(
        recipes["out"]["cpu_s"] + recipes["copy"]["cpu_s"]
    )
    assert set(own_files("--recipe", "out")) == {"sub/in", "out", "sub/made"}


def test_a_file_is_followed_through_a_renamed_folder_and_when_it_is_executed():
    makefile = """\
all: tool move use
tool:
\t@mkdir tmp && cp $(SHELL) tmp/sh && mv tmp stage
move:
\t@mv stage bin
use:
\t@bin/sh -c true
"""
    write_files({"Makefile": makefile})
    record("make")
    assert pick(own_files()["bin/sh"], ["writer", "executed"]) == {"writer": "tool", "executed": True}
    assert why("tool")["outputs"] == [os.path.abspath("stage/sh")]
    assert [row["edge"] for row in rows("critical") if row["name"] == "use"] == ["observed"]


INCREMENTAL = """\
all: prog stamp | folder
\t@echo done
prog: a.o b.o | folder
\t@cat a.o b.o >$@
%.o: %.c common.h
\t@cat $^ >$@
stamp: unread
\t@touch $@
folder:
\t@mkdir $@
"""


@pytest.mark.guest_core
def test_each_recipe_counts_under_its_first_cause(here):
    write_files({"Makefile": INCREMENTAL, "a.c": "a", "b.c": "b", "common.h": "h", "unread": ""})
    record("make")
    assert triggers() == {"(missing)": 5, "(always)": 1}
    for changed, recipes in {"a.c": 2, "common.h": 3, "unread": 1}.items():
        touch_later(changed, "folder")
        record("make")
        assert triggers() == {changed: recipes, "(always)": 1}
    touch_later("b.c")
    record("make")
    assert pick(why("prog"), ["reason", "input", "through", "trigger", "guessed"]) == {
        "reason": "rebuilt",
        "input": str(here / "b.o"),
        "through": ["b.o"],
        "trigger": str(here / "b.c"),
        "guessed": False,
    }
    assert "because b.o was rebuilt, because b.c had changed" in ktrace("why", "prog").stdout
    Path("a.o").unlink()
    touch_later()
    record("make")
    assert triggers() == {"(missing)": 2, "(always)": 1}


def test_a_forced_rule_and_all_that_follows_are_always_redone():
    makefile = """\
all: one.o kept
one.o: v.h
\t@cat v.h >$@
v.h: FORCE
\t@echo 1 >$@
kept: source FORCE
\t@cmp -s source $@ || cp source $@
FORCE:
"""
    write_files({"Makefile": makefile, "source": "same"})
    run("make", check=True)
    touch_later("source")
    record("make")
    assert triggers() == {"(always)": 3}
    assert why("one.o")["through"] == ["v.h"]
    assert why("v.h")["guessed"] == (recorded_source() == "ptrace")


def test_a_cause_is_followed_from_one_make_to_another():
    write_files(
        {
            "Makefile": "all:\n\t@$(MAKE) -s -C lib\n\t@$(MAKE) -s -C app\n",
            "lib/Makefile": "lib.a: lib.c\n\t@cat $< >$@\n",
            "app/Makefile": "app: ../lib/lib.a\n\t@cat $< >$@\n",
            "lib/lib.c": "",
        }
    )
    run("make", check=True)
    touch_later("lib/lib.c")
    record("make")
    assert triggers()["lib/lib.c"] == 2
    assert why("app")["through"] == ["lib.a"]


def test_recipes_say_how_they_ended():
    makefile = "all: good ignored bad killed\ngood:\n\t@true\nignored:\n\t-@false\n\t@true\n"
    write_files({"Makefile": makefile + "bad:\n\t@true\n\t@exit 3\nkilled:\n\t@kill -TERM $$$$\n"})
    record("make", "-k", code=2)
    endings = {name: (row["exit_code"], row["signal"]) for name, row in by_name("recipe").items()}
    assert endings == {
        "good": (0, None),
        "ignored": (0, None),
        "bad": (3, None),
        "killed": (None, 15),
        "(make)": (2, None),
    }
    assert "exited 3" in ktrace("why", "bad").stdout


def test_an_unknown_target_gets_the_nearest_names():
    write_files({"Makefile": "obj/parser.o:\n\t@mkdir obj; touch $@ obj/side.d\n"})
    record("make")
    for spelling in (
        "obj/parser.o",
        "./obj/parser.o",
        os.path.abspath("obj/parser.o"),
        "parser.o",
        "*.o",
        "obj/side.d",
    ):
        assert why(spelling)["name"] == "obj/parser.o"
    done = ktrace("why", "obj/parsr.o")
    assert done.returncode == 2 and "the nearest that ran: obj/parser.o" in done.stderr


def test_a_level_without_files_says_so():
    write_files({"Makefile": "a:\n\t@touch a\n"})
    record("make", flags=["--detail", "count"])
    for view in ("file", "trigger"):
        table = report(view)
        assert table["rows"] == []
        assert any("--detail count does not record the files" in text for text in table["meta"]["warnings"])
    assert pick(why("a"), ["reason", "trigger", "outputs", "exit_code"]) == {
        "reason": None,
        "trigger": None,
        "outputs": None,
        "exit_code": 0,
    }


def test_an_included_makefile_is_made_once_because_it_is_missing():
    write_files({"Makefile": "include deps.mk\nall:\ndeps.mk:\n\t@echo 'x = 1' >$@\n"})
    record("make", "all")
    assert triggers() == {"(missing)": 1}
