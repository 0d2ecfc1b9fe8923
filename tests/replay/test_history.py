"""A replayed farm's folder: what thinning keeps, what a crash leaves, and how a report takes bad files."""

import json
import os
import random
import re
import shutil
import sqlite3
from pathlib import Path

import pytest
from harness import KTRACE, ROOT, by_name, ktrace, report, rows, run, total, write_files

REPLAY = ROOT / "build/tools/ktrace-replay"
MAKEFILE = "all: a b c\na b c:\n\t@ls /usr >$@; sleep 0.02\n"
START = 1_700_000_000
SMALL = ["--max-total", "8M"]


@pytest.fixture(autouse=True)
def stream(here):
    write_files({"Makefile": MAKEFILE, "build.sh": "make"})
    command = ["sh", "build.sh", "recipes/zlib.toml"]
    run(REPLAY, "save", "-o", "stream", "--source", "ptrace", "--", *command, check=True)


def play(folder, copies, *flags, under=(), start=START, every="1m"):
    """Each segment is a minute long, and by default holds one run."""
    schedule = ["--copies", str(copies), "--every", every, "--commit-every", "1m", "--start", f"@{start}"]
    command = [REPLAY, "play", "stream", "--live", "-o", folder, "--rotate-every", "1m", *schedule, *flags]
    return run(*under, *command)


def files(folder, extension="*"):
    return sorted(Path(folder).glob(f"[!.]*.{extension}"))


def warnings_of(meta, word):
    return [warning for warning in meta["warnings"] if word in warning]


def package_runs(folder, *flags):
    """By their numbers, since each replay has an id of its own."""
    return {
        row.pop("package_run").split("-")[1]: row
        for row in rows("package", folder, "--package", "zlib", *flags)
    }


def test_a_full_folder_keeps_every_run_in_less_detail_and_says_from_when():
    play("whole", 100)
    play("small", 100, *SMALL)
    assert sum(path.stat().st_size for path in Path("small").iterdir()) < 8 << 20
    assert package_runs("small") == package_runs("whole")
    thinned = len(files("small", "recipes"))
    assert 50 < thinned < 100
    for view in ("recipe", "tool", "process", "syscall"):
        assert total("syscalls", view, "small") == total("syscalls", view, "whole") > 0
    assert "(thinned)" in by_name("tool", "small")
    meta = report("recipe", "small")["meta"]
    assert meta["complete"] and not warnings_of(meta, "thinned")
    kept = meta["kept_since"]
    assert kept["package"] == kept["recipe"] == "2023-11-14T22:13:20Z"
    assert kept["process"] == meta["recordings"][thinned]["start"]
    assert f"Kept: processes since {kept['process']}" in ktrace("report", "small", "--by", "package").stdout
    for command in (["report", "--by", "compile"], ["report", "--by", "chain"], ["findings"], ["why", "a"]):
        said = ktrace(*command, "small").stdout
        assert (
            f"kept only since {kept['process']}: the work of {thinned} thinned segments is left out" in said
        )
    assert not warnings_of(report("tool", "small", "--since", kept["process"])["meta"], "thinned")


def test_runs_that_have_been_thinned_are_still_compared_and_exported():
    play("rec", 5)
    exported = ktrace("export", "rec", "--format", "jsonl").stdout.splitlines()
    run(REPLAY, "thin", *files("rec"), check=True)
    gated = ktrace("diff", "rec", "--package", "zlib", "--fail-over", "open=+1%", "--format", "json")
    assert gated.returncode == 0 and {"a", "b", "c"} < {
        row["name"] for row in json.loads(gated.stdout)["rows"]
    }
    again = ktrace("export", "rec", "--format", "jsonl").stdout.splitlines()
    for old, new in zip(map(json.loads, exported), map(json.loads, again), strict=True):
        assert (old["recording"], old["name"], old["open"]) == (new["recording"], new["name"], new["open"])
        assert old["revision"] - 1 == new["revision"]
    run(REPLAY, "thin", "--packages", *files("rec"), check=True)
    assert ktrace("diff", "rec", "--package", "zlib", "--fail-over", "open=+1%").returncode == 0
    of_recipe = ktrace("diff", "rec", "--package", "zlib", "--recipe", "a", "--fail-over", "open=+1%")
    assert of_recipe.returncode == 2 and "thinned" in of_recipe.stderr


def test_a_run_that_has_lost_its_recipes_is_compared_by_its_totals():
    play("rec", 5)
    run(REPLAY, "thin", "--packages", *files("rec")[:3], check=True)
    command = ["diff", "rec", "--package", "zlib", "--format", "json"]
    table = json.loads(ktrace(*command).stdout)
    assert table["meta"]["by"] == "recipe" and not warnings_of(table["meta"], "thinned")
    run(REPLAY, "thin", "--packages", files("rec")[3], check=True)
    table = json.loads(ktrace(*command).stdout)
    assert [(row["name"], row["status"]) for row in table["rows"]] == [("zlib", "same")]
    assert "only their totals" in " ".join(ktrace(*command[:-2]).stdout.split())


def test_a_period_is_incomplete_if_all_its_segments_are_missing():
    play("rec", 8)
    for path in files("rec")[2:6]:
        path.unlink()
    since = ["--since", f"@{START + 150}"]
    assert not report("package", "rec", *since, "--until", f"@{START + 300}")["meta"]["complete"]
    for path in files("rec")[2:]:
        path.unlink()
    play("rec", 5, start=START + 200)
    assert warnings_of(report("package", "rec", *since)["meta"], "after number 2 are missing")
    assert ktrace("diff", "rec", *since, "--package", "zlib", "--fail-over", "open=+1%").returncode == 2


def test_a_report_says_when_its_period_begins_before_what_is_left():
    play("rec", 4)
    assert "Kept" not in ktrace("report", "rec").stdout
    files("rec")[0].unlink()
    assert "Kept: processes since 2023-11-14T22:14:20Z" in ktrace("report", "rec").stdout
    assert "Kept" not in ktrace("report", "rec", "--since", f"@{START + 70}").stdout


@pytest.mark.parametrize("call", ["fsync", "rename", "unlink", "write", "fchmod"])
def test_a_kill_at_any_step_of_thinning_loses_nothing_and_counts_nothing_twice(call):
    play("whole", 70)
    expected = package_runs("whole")
    choose = random.Random(call)
    for attempt in range(3):
        folder = shutil.copytree("whole", f"copy{attempt}")
        # strace counts each thread's calls apart, and only the one that thins makes this many.
        kill = f"inject={call}:signal=KILL:when={choose.randint(20, 30)}"
        killed = play(
            folder, 1, *SMALL, under=["strace", "-f", "-o", "calls", "-e", kill], start=START + 9999
        )
        assert killed.returncode != 0 and files(folder, "recipes") and len(files(folder, "db")) > 30
        early = ["--until", f"@{START + 9000}"]
        assert package_runs(folder, *early) == expected
        assert play(folder, 1, *SMALL, start=START + 19999).returncode == 0
        assert package_runs(folder, *early) == expected and len(files(folder, "db")) < 30


def test_a_closed_segment_is_synced_by_another_thread_before_it_is_shipped():
    watch = ["strace", "-f", "-y", "-o", "calls", "-e", "trace=fsync,execve,pwrite64"]
    play("rec", 3, "--on-rotate", "true", under=watch)
    calls = Path("calls").read_text().splitlines()
    writers = {line.split()[0] for line in calls if "pwrite64" in line and "-wal" in line} | {
        calls[0].split()[0]
    }
    for path in files("rec"):
        synced = next(at for at, line in enumerate(calls) if "fsync(" in line and path.name in line)
        shipped = next(
            at for at, line in enumerate(calls) if "execve(" in line and "/bin/sh" in line and at > synced
        )
        assert calls[synced].split()[0] not in writers and synced < shipped


def test_what_awaits_shipping_is_thinned_last_and_its_summary_is_shipped_in_its_place():
    play("rec", 70, *SMALL, "--on-rotate", 'case "$1" in *-00000[12].db) exit 1;; esac')
    assert [path.name[-4:] for path in files("rec", "db")[:2]] == ["1.db", "2.db"]
    assert report("package", "rec")["meta"]["thinned_unshipped"] == 0

    logged = play("down", 70, *SMALL, "--on-rotate", "false").stderr.count("thinned before it was shipped")
    meta = report("package", "down")["meta"]
    assert meta["thinned_unshipped"] == logged == len(files("down", "recipes")) > 0
    assert (meta["lost"], meta["complete"]) == (0, True) and "thinned before" in meta["warnings"][0]
    Path("shipped").mkdir()
    play("down", 1, "--on-rotate", "cp -t shipped", start=START + 9999)
    assert total("processes", "package", "shipped") == total("processes", "package", "down")
    assert len(package_runs("shipped", "--until", f"@{START + 9000}")) == 70


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--on-rotate", "false"]], ids=["kept here", "unshipped"])
def test_package_runs_go_last_and_those_that_awaited_shipping_are_counted_as_lost(flags):
    play("one", 1)
    each = total("processes", "package", "one")
    Path("rec").mkdir()
    Path("rec/notes.packages").write_text("mine")
    played = play("rec", 1500, *SMALL, *flags)
    assert Path("rec/notes.packages").exists()
    assert sum(path.stat().st_blocks * 512 for path in files("rec")) < 8 << 20
    meta = report("package", "rec")["meta"]
    deleted = meta["recordings"][0]["segment"] - 1
    assert deleted > 700 and list(dict.fromkeys(file["tier"] for file in meta["recordings"]))[0] == "package"
    losses = sorted(meta["losses"].values())
    assert losses == (
        [deleted, 1500 * each - total("processes", "package", "rec")] if flags else []
    ) and meta["complete"] == (not flags)
    assert meta["losses"] == json.loads(played.stdout)["losses"]


def test_a_period_opens_only_the_segments_that_it_needs():
    play("rec", 40)
    period = ["--since", f"@{START + 630}", "--until", f"@{START + 750}"]
    run("strace", "-o", "calls", "-e", "trace=openat", KTRACE, "report", "rec", *period, check=True)
    assert set(re.findall(r"-0*(\d+)\.db", Path("calls").read_text())) == {"11", "12", "13"}
    files("rec")[10].unlink()
    assert not report("package", "rec", *period)["meta"]["complete"]


def test_a_report_of_many_segments_opens_each_only_a_few_times():
    play("rec", 600, every="6s")
    for command in (["report", "--by", "process", "--format", "csv"], ["findings"]):
        few_files = ["prlimit", "--nofile=32", KTRACE, *command, "rec"]
        run("strace", "-f", "--seccomp-bpf", "-o", "calls", "-e", "trace=openat", *few_files, check=True)
        assert Path("calls").read_text().count('.db"') < 40 * len(files("rec"))


def zero_the_rows(path):
    """As a copy leaves it that reserved its room first. Only reading its processes shows that."""
    with sqlite3.connect(path) as database:
        (page,) = database.execute("SELECT rootpage FROM sqlite_master WHERE name = 'image'").fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))


def cut_summary(path):
    run(REPLAY, "thin", path, check=True)
    os.truncate(path.with_suffix(".recipes"), 200)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: os.truncate(path, 30000),
        lambda path: os.truncate(path, 8192),
        lambda path: os.truncate(path, 0),
        lambda path: path.write_bytes(bytes(path.stat().st_size)),
        zero_the_rows,
        cut_summary,
    ],
    ids=["half copied", "cut at a page", "empty", "zeros", "rows zeroed", "summary cut"],
)
@pytest.mark.parametrize("place", [0, 3])
def test_a_bad_segment_is_named_and_skipped_and_no_gate_is_judged(spoil, place):
    play("rec", 5)
    shutil.copytree("rec", "sound")
    path = files("rec")[place]
    spoil(path)
    table = report("package", "rec", "--package", "zlib")
    assert len(table["rows"]) == 4 and not table["meta"]["complete"]
    assert path.stem in table["meta"]["warnings"][0] and "may have held work" in table["meta"]["warnings"][0]
    for sides in (
        ["sound", "rec"],
        ["sound", "rec", "--package", "zlib"],
        ["rec", "--split", f"@{START + 150}"],
    ):
        gated = ktrace("diff", *sides, "--fail-over", "open=+10%")
        assert gated.returncode == 2 and "cannot be judged" in gated.stderr
    assert ktrace("diff", "rec", "--package", "zlib", "--fail-over", "open=+10%").returncode == (
        2 if place else 0
    )
    assert ktrace("report", files("rec")[place]).returncode == 2
    assert report("package", "rec", "sound")["meta"]["complete"]
    assert path.stem in ktrace("export", "rec", "--format", "jsonl").stderr


def test_a_file_that_holds_no_work_of_the_period_is_named_and_spoils_nothing():
    play("rec", 2)
    Path("rec/notes.db").write_text("mine")
    sqlite3.connect("rec/other.db").execute("CREATE TABLE t(a)").connection.close()
    os.mkfifo("rec/pipe.db")
    meta = report("package", "rec")["meta"]
    assert meta["complete"] and len(warnings_of(meta, "skipped")) == 3
    Path("rec/empty.db").touch()
    os.utime("rec/empty.db", (START - 10, START - 10))
    assert not report("package", "rec")["meta"]["complete"]
    assert report("package", "rec", "--since", f"@{START}")["meta"]["complete"]
