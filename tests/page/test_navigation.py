"""The reader keeps their place, and can follow a recipe to what it waited for and to what made it run."""

import re
from pathlib import Path

import pytest
from harness import ALL_ARGUMENTS, FIXTURE, ktrace, record, rows, run, touch_later, wait_until
from reader import number
from sample_builds import cargo, failed, farm, make, needs_root, ninja, of_kinds
from selenium.webdriver import ActionChains, Keys


def view(page):
    search = page.find("#search").get_attribute("value")
    return page.rows(), search, page.text("th[aria-sort]"), page.text("#range"), page.text("#trail")


def test_back_a_reload_and_another_tab_keep_the_view(page):
    page.open(FIXTURE, "--by", "process", "--top", "2")
    page.find("#zoom-in").click()
    page.find("[data-key=open]").click()
    page.find("#search").send_keys(".o")
    page.find("#more").click()
    before = view(page)
    assert 2 < len(before[0]) < len(rows("process", FIXTURE))
    page.follow("a.o")
    page.move(page.driver.back)
    assert view(page) == before
    page.reload()
    assert view(page) == before
    page.tab("Tools")
    page.tab("Processes")
    assert view(page) == before


def test_back_returns_to_the_same_part_of_the_page(page):
    page.resize(1280, 400)
    page.open(FIXTURE, "--by", "process")
    row = page.find("#table tbody tr:nth-last-child(2) a")
    scroll = "arguments[0]?.scrollIntoView({block: 'center', inline: 'center'}); return scrollY"
    before = page.driver.execute_script(scroll, row)
    page.move(row.click)
    assert page.driver.execute_script(scroll) != before
    page.move(page.driver.back)
    assert page.driver.execute_script(scroll) == before


def test_the_keyboard_goes_on_from_the_first_row_that_show_more_adds(page):
    page.open(FIXTURE, "--top", "2")
    page.find("#more").send_keys(Keys.ENTER)
    assert page.driver.switch_to.active_element == page.find("#table tbody tr:nth-child(3)")


@needs_root
def test_a_link_opens_the_same_recipe_in_a_later_build_or_says_that_it_is_gone(page):
    page.resize(1280, 720)
    page.open(make())
    page.follow("lib/deep/b.o")
    link = page.address()
    page.open(make("-B", "lib/deep/b.o", "lib/a.o"), at=link)
    assert page.column() == ["lib/deep/b.c"] and page.in_sight("#table")
    page.open(make("-B", "lib/a.o"), at=link)
    assert page.rows() == [] and "no processes of the recipe lib/deep/b.o" in page.text("#scope")


@needs_root
def test_zooming_in_goes_to_the_chosen_recipe(page):
    page.open(make(files={"Makefile": "last: first\n\t@true >$@; ls\nfirst:\n\t@sleep 0.4\n"}))
    page.follow("last")
    page.find("#zoom-in").click()
    page.tab("Processes")
    ActionChains(page.driver).send_keys("+++").perform()
    length, start = map(number, page.text("#range").split(" from "))
    assert 0.3 < start <= rows("chain", "--recipe", "last")[0]["start_s"] < start + length
    page.open(at="#from=0.1&to=0.2")
    page.follow("last")
    assert number(page.text("#range").split(" from ")[1]) > 0.3


@needs_root
def test_a_farm_s_trail_shows_the_chosen_run_and_leaves_it(page):
    page.open(farm())
    page.follow("lua (the last of 4)", "#failure")
    assert page.texts("#trail a")[2].startswith("run ")
    page.find("#zoom-in").click()
    page.follow("package lua", "#trail")
    assert page.column() == ["lua"] * 4 and not re.search("run=|from=", page.address())
    page.move(page.driver.back)
    page.tab("Package runs")
    assert page.column() == ["lua"] * 4


@needs_root
def test_a_name_that_chooses_several_recipes_says_so(page):
    page.open(farm(), at="#view=process&recipe=lib/a.o")
    assert page.text("#scope").startswith("8 recipes have this name")


@needs_root
def test_a_recipe_that_only_runs_make_is_linked_by_its_own_name(page):
    files = {"Makefile": "late: early\n\t@true\nearly:\n\t@$(MAKE) -f other.mk\n", "other.mk": "x:\n"}
    page.open(make(files=files))
    page.follow("late")
    assert page.terms("#why > dl")["Waited for"] == "early"


def test_a_recipe_s_row_is_whole_after_a_look_at_its_compile(page):
    page.open(FIXTURE)
    (before,) = (row for row in page.rows() if row["name"] == "a.o")
    page.follow("a.o")
    page.follow("a.c")
    page.tab("Recipes")
    assert "compile" not in page.text("#trail")
    assert page.rows()[0].items() <= before.items()


@needs_root
@of_kinds(make, ninja)
def test_a_recipe_leads_to_what_it_waited_for(page, kind):
    page.open(kind())
    page.follow("app/main.o")
    assert page.terms("#why > dl")["Waited for"] == "version.h"
    page.follow("version.h", "#why")
    assert "on the critical path" in page.text("#timeline-status")
    for title in ["Critical path", "Waited for", "Idle cores"]:
        page.tab(title)
        linked = page.texts("#table a")
        assert linked or (title == "Idle cores" and set(page.column()) <= {"(none)"})  # A busy host has none.
        for name in linked[-1:]:
            page.follow(name)
            assert page.text("#why h3") == name
    page.tab("Waited for")
    assert all(f"{word}, " in page.text("#legend dl") for word in ["parent", "input", "slot", "timing"])


@needs_root
def test_a_crate_leads_to_its_dependency(page):
    page.open(cargo())
    page.follow("app")
    page.follow("base", "#why")
    assert page.column() == ["base/src/lib.rs"]


@needs_root
def test_triggers_files_and_mappings_lead_to_recipes(page, here):
    make()
    touch_later("version.in")
    record("make", "-sj2")
    page.open("--top", "10000")
    page.follow("prog")
    assert page.terms("#why > dl")["Caused by"] == "app/main.o \u2190 version.h"
    page.tab("Triggers")
    page.follow(f"{here}/version.in")
    assert sorted(page.column()) == ["app/main.o", "prog", "version.h"]
    page.tab("Files")
    page.find("#search").send_keys(f"{here}/version.h")
    assert [(row["writer"], row["costliest_reader"]) for row in page.rows()] == [("version.h", "app/main.o")]
    page.follow("app/main.o")
    assert page.text("#why h3") == "app/main.o"
    page.tab("Mappings")
    page.follow("cc1")
    assert page.column() == ["app/main.o"]


@needs_root
def test_pointing_at_the_timeline_gives_memory_and_queueing(page):
    page.open(make())
    timeline = page.find("#timeline")
    ActionChains(page.driver).move_to_element_with_offset(
        timeline, 0, timeline.size["height"] // 2 - 9
    ).perform()
    assert re.fullmatch(
        r"At .*running, .* busy, .* queueing for a CPU, .*B held", page.text("#timeline-status")
    )


@needs_root
def test_a_long_command_is_whole_searchable_and_can_be_pasted(page):
    script = f": {'x' * 5000}\n\t: 'needle'\necho {'y' * 5000} | wc -c"
    record("sh", "-c", script, flags=ALL_ARGUMENTS)
    page.open("--by", "process")
    page.find("#search").send_keys("needle")
    page.find("#table summary").click()
    wait_until(lambda: page.texts("#table pre"))
    assert run("sh", "-c", page.text("#table pre")).stdout == "5001\n"


@needs_root
def test_names_that_differ_in_the_middle_are_told_apart(page):
    names = [f"{'long-' * 12}{middle}{'-name' * 12}" for middle in "abc"]
    page.open(make(files={"Makefile": f"all: {' '.join(names)}\n{' '.join(names)}:\n\t@true\n"}))
    shown = [cell.text for cell in page.driver.find_elements("css selector", "#table tbody td:first-child")]
    assert set(names) <= set(shown)


@needs_root
@of_kinds(failed, farm)
def test_a_narrow_window_scrolls_only_its_tables_and_keeps_their_names(page, kind):
    page.resize(360, 740)
    page.open(kind())
    page.tab("Recipes")
    page.follow("lib/a.o")
    too_wide = """return [document.documentElement, ...document.querySelectorAll(".status, #trail, #why, h1")]
        .filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.id || each.tagName)"""
    for title in page.texts("#views a"):
        page.tab(title)
        assert page.driver.execute_script(too_wide) == [], title
    page.tab("Processes")
    page.driver.execute_script("arguments[0].parentNode.scrollLeft = 900", page.find("#table"))
    assert page.find("#table td").location["x"] == pytest.approx(10, abs=1)
    assert page.find("#table td:nth-child(3)").location["x"] < 0


def test_an_option_is_followed_or_refused(page):
    page.open(FIXTURE, "--sort", "stat_failed")
    assert page.column("stat_failed") == [
        f"{row['stat_failed']:,}" for row in rows("recipe", FIXTURE, "--sort", "stat_failed")
    ]
    page.open(FIXTURE, "--by", "path")
    assert page.text("#views [aria-current]") == "Searched paths"
    assert page.column()[0] == rows("path", FIXTURE)[0]["name"]
    refused = ktrace("report", FIXTURE, "--sort", "named_by", "-o", "other.html")
    assert refused.returncode == 2 and "named_by" in refused.stderr and not Path("other.html").exists()
