"""Awkward rules. Each line runs `scenes marks N`, so a line under a wrong name changes a sum."""

from harness import SCENES_MUSL, rows

MAKEFILE = """\
M = {scenes} marks
WORD := $(shell $(M) 1)
.PHONY: all phony sub
all: many-a many-b x.out y.out phony sub dir/deep with\\ space cleared late archive.a(member.o)
\t@$(M) 2
many-a:
\t@$(M) 10; sleep 0.1
\t@$(M) 20; sleep 0.1
\t@$(M) 30; touch $@
many-b:
\t@$(M) 100; sleep 0.05
\t@$(M) 200; sleep 0.1
\t@$(M) 300; touch $@
x.out: N = 41
y.out: N = 42
%.out:
\t@$(M) $(N) >$@.tmp; mv $@.tmp $@
phony:
\t@$(M) 50
sub:
\t@$(M) 60; $(MAKE) -s -C sub
dir/deep:
\t@mkdir -p dir; cd dir; $(M) 70 >deep
with\\ space:
\t@$(M) 80 >'$@'
cleared:
\t@env -i $(M) 90 >$@
late:
\t@$(M) 95 $(shell $(M) 4) >$@
archive.a(member.o):
\t@$(M) 97
"""

SUB_MAKEFILE = """\
.ONESHELL:
many-a:
\t@{scenes} marks 1000
\t{scenes} marks 2000
\ttouch $@
"""

MARKS = {
    (".", "(shell)"): 5,
    (".", "all"): 2,
    (".", "many-a"): 60,
    (".", "many-b"): 600,
    (".", "x.out"): 41,
    (".", "y.out"): 42,
    (".", "phony"): 50,
    (".", "sub"): 60,
    (".", "dir/deep"): 70,
    (".", "with space"): 80,
    (".", "cleared"): 90,
    (".", "late"): 95,
    (".", "archive.a"): 97,
    ("sub", "many-a"): 3000,
}

# Inference names only the line that writes the target.
INFERRED_MARKS = {
    key: marks for key, marks in MARKS.items() if key[1] not in ("all", "phony", "sub", "archive.a")
} | {
    (".", "many-a"): 30,
    (".", "many-b"): 300,
    (".", "(none)"): 2 + 30 + 300 + 50 + 60 + 97,
}


def without_unnamed(marks, seen):
    """In parallel, make may check a later line's target first, and inference then leaves a line unnamed."""
    kept = {key: count for key, count in marks.items() if key in seen}
    kept[".", "(none)"] += sum(marks.values()) - sum(kept.values())
    return kept


def write_project(folder):
    (folder / "sub").mkdir(parents=True)
    (folder / "Makefile").write_text(MAKEFILE.format(scenes=SCENES_MUSL))
    (folder / "sub/Makefile").write_text(SUB_MAKEFILE.format(scenes=SCENES_MUSL))


def marks_by_recipe(folder):
    marks = {}
    for row in rows("process"):
        if row["name"] == "scenes-musl":
            key = (row["dir"].removeprefix(str(folder)).lstrip("/") or ".", row["recipe"])
            marks[key] = marks.get(key, 0) + int(row["argv"][2])
    return marks
