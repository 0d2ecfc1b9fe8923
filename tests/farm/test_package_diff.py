"""Which package got slower, from a live recorder's folder alone, while it runs."""

import json
import time
from pathlib import Path

import pytest
from harness import SCENES_MUSL, findings, ktrace, report, rows, wait_until
from live import build, recording, write_builder


def wait_for_runs(count):
    wait_until(lambda: sum(row["exit_code"] is not None for row in rows("package", "rec")) == count)


def diff(*arguments, code=0):
    done = ktrace("diff", *arguments, "--format", "json")
    assert done.returncode == code, done.stderr
    return json.loads(done.stdout)


def test_the_last_two_finished_runs_are_gated_while_another_runs(cgroup):
    with recording(*cgroup.flags, "--rotate-every", "0.5"):
        for marks in ("500", "100", "300"):
            build(cgroup, "zlib", SCENES_MUSL, "marks", marks)
        build(cgroup, "other", "ls", "-R", "/usr/include")
        with cgroup.start(write_builder(), "recipes/zlib.toml", "sleep", "60") as running:
            wait_for_runs(4)
            meta = diff("rec", "--package", "zlib", "--fail-over", "access=+10%", code=1)["meta"]
            assert meta["gates"][0]["new"] - meta["gates"][0]["old"] == 200
            assert (meta["warnings"], meta["complete"]) == ([], True)
            assert (
                diff("rec", "rec", "--package", "zlib", "--fail-over", "access=+1%")["meta"]["cause"] is None
            )
            assert "1 finished run" in ktrace("diff", "rec", "--package", "other").stderr
            assert "did you mean zlib?" in ktrace("diff", "rec", "--package", "zlb").stderr
            running.kill()
    heading = ktrace("report", "rec", "--by", "package").stdout.split("\n")[0].split()
    assert {"wall", "exit", "signal"} < set(heading)
    assert findings("rec", "--package", "other")["lookups"]["cost_s"] == pytest.approx(
        rows("package", "rec", "--package", "other")[0]["lookup_s"]
    )
    unmatched = ktrace("findings", "rec", "--package", "zlb").stdout
    assert "the nearest is zlib" in unmatched and "found nothing" not in unmatched
    assert report("package", "rec")["meta"]["complete"]


@pytest.mark.slow
@pytest.mark.alone
def test_of_twenty_packages_split_names_the_one_that_got_worse_and_its_cause(cgroup, libiberty):
    source = libiberty.parent
    stems = (
        "alloca argv concat crc32 dyn-string fibheap filename_cmp getopt getopt1 hashtab hex lbasename md5"
    )
    stems = [*stems.split(), "objalloc", "obstack", "partition", "safe-ctype", "sha1", "sort", "splay-tree"]
    headers = " ".join(f"-DHAVE_{name}_H" for name in ("STDLIB", "STRING", "LIMITS", "STDINT"))
    Path("config.h").touch()
    Path("Makefile").write_text(
        f"%.a: {source}/%.c\n\tgcc -w -O1 {headers} $(MORE) -I. -I{source}/../include -c $< -o $*.o\n"
        "\tar rc $@ $*.o\n"
    )
    useless = [f"unused/{number}" for number in range(300)]
    for folder in useless:
        Path(folder).mkdir(parents=True)
    with recording(*cgroup.flags, "--rotate-every", "2"):
        for worse in (False, True):
            split = f"@{time.time()}"
            for stem in stems * 4:
                more = [f"-I{folder}" for folder in useless if worse and stem == "hashtab"]
                build(cgroup, stem, "make", "-B", f"{stem}.a", "MORE=" + " ".join(more))
        wait_for_runs(160)
        table = diff("rec", "--split", split, "--fail-over", "open=+10%", code=1)
    assert len(table["rows"]) == 20 and table["meta"]["gates"][0]["package"] == "hashtab"
    changed = [row for row in table["rows"] if row["status"] != "same"]
    assert [(row["name"], row["cause"], row["old_runs"], row["new_runs"]) for row in changed] == [
        ("hashtab", "lookups", 4, 4)
    ]
