"""The top of the page: whether the build failed, what to change, and what was not measured."""

import re
from pathlib import Path

import pytest
from harness import FIXTURE, findings, ktrace, rows, run, table_of, wait_until
from reader import figure, number
from sample_builds import REPLAY, failed, farm, make, needs_root, of_kinds, ptrace, sampled, useless_includes


@needs_root
def test_a_failure_comes_first_and_is_marked_everywhere(page):
    page.resize(1280, 720)
    page.open(failed())
    assert page.in_sight("#failure") and "lib/a.o" in page.texts("#failure a")
    assert "lib/a.c" in page.text("#failure pre") and "Nothing is worth fixing" not in page.text("#advice")
    assert "failed" in page.texts("#timeline-key li")
    for title, name in [("Recipes", "lib/a.o"), ("Compiles", "lib/a.c")]:
        page.tab(title)
        assert name in page.texts("#table tr.failed > :first-child")
        assert "app/main" not in " ".join(page.texts("#table tr.failed"))
    for title in page.texts("#views a"):
        page.tab(title)
        headings = list(filter(None, page.texts("#table th")))
        assert len(set(headings)) == len(headings), title
    page.follow("lib/a.o", "#failure")
    assert page.terms("#why > dl")["Ended"].startswith("exited 1")
    assert page.text("#timeline-status").startswith("lib/a.o: exited 1")


@needs_root
def test_a_build_that_ends_well_shows_no_failure(page):
    page.open(make())
    assert not page.find("#failure").is_displayed() and page.texts("#table tr.failed") == []
    assert "failed" not in page.texts("#timeline-key li")


@needs_root
def test_it_says_what_to_change_and_what_that_could_save(page):
    page.resize(1280, 720)
    page.open(make("-j1", files={"Makefile": "all: a b\na b:\n\t@sleep 0.4\n"}))
    finding = findings()["too-few-jobs"]
    advice = "[data-rule=too-few-jobs]"
    assert page.in_sight(advice) and page.in_sight("#causes")
    cost, saving = re.fullmatch(
        r"Costs (.*) of wall time \(a fix saves at most (.*)\)", page.text(f"{advice} h3")
    ).groups()
    assert (finding["saving_max_s"], finding["cost_s"]) == (figure(saving), figure(cost))
    assert finding["fix"] in page.text(advice) and page.text("#advice pre").startswith("ktrace try ")
    assert "touching a page of memory" in page.text("#causes") and len(page.texts(".share")) == 1


@needs_root
@of_kinds(ptrace, sampled)
def test_what_could_not_be_checked_is_not_called_fine(page, kind):
    page.open(kind(useless_includes()))
    unchecked = table_of("findings")["meta"]["unchecked"]
    assert unchecked and "Nothing is worth fixing" not in page.text("#advice")
    assert page.find(".unchecked").is_displayed() and "record with" in page.text(".unchecked summary")
    assert set(", ".join(page.texts(".unchecked p")).split(", ")) == set(unchecked)


@needs_root
@pytest.mark.parametrize(("kind", "key"), [(sampled, "kernel_s"), (ptrace, "system_s")])
def test_a_time_that_sampling_missed_is_not_zero(page, kind, key):
    brief = "all:\n\t@for n in $$(seq 60); do /bin/true; done\n"
    page.open(kind(files={"Makefile": brief}), "--by", "process", "--top", "100")
    missed = sum(row[key] == 0 for row in rows("process"))
    assert "0 s" not in page.column(key)
    assert sum(text.startswith("<") for text in page.column(key)) == missed > 0
    for row in filter(lambda row: row[key].startswith("<"), page.rows()):
        assert row[key][1:] == min(row["cpu_s"], row.get("kernel_error_s", "38.8 ms"), key=number)
    assert (
        ("give or take" in page.text(".share")) == ("kernel_error_s" in page.rows()[0]) == (kind is sampled)
    )


@needs_root
@pytest.mark.parametrize(("kind", "timed"), [(make, True), (ptrace, False)])
def test_the_timeline_s_key_has_only_what_is_drawn(page, kind, timed):
    page.open(kind())
    key = page.texts("#timeline-key li")
    assert ("time in the kernel" in key) == timed
    assert {"on the critical path", "threads queueing for a CPU", "memory"} <= set(key)


@needs_root
@of_kinds(make, failed, farm, ptrace, sampled)
def test_its_prose_has_no_raw_keys_or_slips(page, kind):
    page.open(kind())
    for title in page.texts("#views a"):
        page.tab(title)
        prose = " ".join(page.texts("header > :not(noscript), #legend, #scope, #count, #plan-notes, th"))
        assert not re.findall(
            r"\b(?:(?<!--sort )\w+_s|busy_cores|NaN|undefined|null|1 (?:recipes|rows|runs|cores))\b|in \.\B",
            prose,
        ), title


@needs_root
def test_a_farm_s_failed_runs_and_thinned_segments_are_stated(page):
    folder = farm()
    run(REPLAY, "thin", "--packages", *sorted(Path(folder).glob("*.db"))[:2], check=True)
    page.open(folder, "--by", "package")
    assert page.text("#failure") == "4 package runs failed: lua (the last of 4)"
    assert "leaves out what has been thinned" in page.text("header")
    assert page.column().count("zlib") == 4


def test_damage_that_is_met_after_the_page_has_opened_says_so(page):
    ktrace("report", FIXTURE, "-o", "whole.html", check=True)
    start, packs = Path("whole.html").read_text().split('<script id="data" type="text/plain">')
    columns, commands, rest = packs.split(" ", 2)
    damaged = f'{start}<script id="data" type="text/plain">{columns} {commands[4:]} {rest}'
    Path("damaged.html").write_text(damaged)
    page.driver.get(Path("damaged.html").resolve().as_uri())
    wait_until(lambda: page.driver.execute_script("return document.body.dataset.ready"))
    assert not page.find("#trouble").is_displayed()
    page.find("#views a[href*='view=process']").click()
    wait_until(page.find("#trouble").is_displayed)
    assert "cannot be shown" in page.text("#trouble")
    page.driver.get_log("browser")


@pytest.mark.parametrize("kept", [0.5, 0.97])
def test_a_file_that_is_cut_short_says_so(page, kept):
    ktrace("report", FIXTURE, "-o", "whole.html", check=True)
    whole = Path("whole.html").read_bytes()
    Path("cut.html").write_bytes(whole[: int(kept * len(whole))])
    page.driver.get(Path("cut.html").resolve().as_uri())
    wait_until(page.find("#trouble").is_displayed)
    assert "cut short" in page.text("#trouble")
    page.driver.get_log("browser")
