"""The HTML report of a stored recording, in Chromium."""

from pathlib import Path

import pytest
from harness import FIXTURE, by_name, ktrace, rows
from reader import number
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

GUTTER = 66  # As in page/canvas.js.


@pytest.fixture(autouse=True)
def opened(page):
    page.open(FIXTURE, "--top", "100")


def test_it_opens_with_the_answer(page):
    recipes = rows("recipe", FIXTURE)
    share = sum(row["kernel_s"] for row in recipes) / sum(row["cpu_s"] for row in recipes)
    assert page.text(".share strong") == f"{share:.0%}"
    assert "faults" in page.text("#causes")
    assert (
        page.find("header").location["y"]
        < page.find("#timeline").location["y"]
        < page.find("#table").location["y"]
    )


@pytest.mark.parametrize(
    ("view", "title"),
    [("recipe", "Recipes"), ("compile", "Compiles"), ("tool", "Tools"), ("process", "Processes")],
)
def test_its_sums_are_the_reports(page, view, title):
    page.tab(title)
    for key in ["processes", "stat", "open_failed", "syscalls", "kernel_s", "cpu_s", "wall_s", "fault_s"]:
        expected = sorted(row[key] for row in rows(view, FIXTURE))
        slack = {"rel": 0.006, "abs": 2e-5} if key.endswith("_s") else {"abs": 0}
        assert sorted(map(number, page.column(key))) == pytest.approx(expected, **slack)


@pytest.mark.parametrize(
    ("view", "title"), [("chain", "Waited for"), ("syscall", "System calls"), ("dir", "Searched directories")]
)
def test_it_holds_the_other_views(page, view, title):
    page.tab(title)
    assert len(page.rows()) == min(len(rows(view, FIXTURE)), 100) > 0
    assert page.column()[0] == rows(view, FIXTURE)[0]["name"]


def test_it_sorts(page):
    for order, falling in [("descending", True), ("ascending", False)]:
        page.find("[data-key=open]").click()
        opens = list(map(number, page.column("open")))
        assert opens == sorted(opens, reverse=falling) and opens[0] != opens[-1]
        assert page.find("th[aria-sort]").get_attribute("aria-sort") == order
    page.find("[data-key=name]").click()
    assert page.column() == sorted(page.column())


def test_it_searches(page):
    page.find("#search").send_keys(".O")
    assert sorted(page.column()) == ["a.o", "b.o"]
    page.tab("Processes")
    page.find("#search").send_keys("cc1 b.c")
    assert page.column("recipe") == ["b.o"]
    page.find("#search").send_keys(" absent")
    assert page.rows() == [] and page.text("#count").startswith("0 of 0")


def test_it_opens_as_the_options_say(page):
    page.open(FIXTURE, "--by", "process", "--sort", "open", "--top", "2", "--recipe", "a.o")
    assert (
        page.column()
        == [row["name"] for row in rows("process", FIXTURE, "--recipe", "a.o", "--sort", "open")][:2]
    )
    page.find("#more").click()
    assert page.column("recipe") == ["a.o"] * 3
    page.open(FIXTURE, "--recipe", "nothing")
    assert page.rows() == []
    page.open(FIXTURE, "--until", "2001-01-01")
    assert "Nothing was recorded" in page.text("h1")


def test_it_zooms_and_pans(page):
    timeline, whole, seen = page.find("#timeline"), page.text("#range"), {page.picture("#timeline")}
    drag = ActionChains(page.driver).drag_and_drop_by_offset(timeline, 200, 0)
    wheel = "arguments[0].dispatchEvent(new WheelEvent('wheel', {deltaY: -60, ctrlKey: true, clientX: 700}))"
    for act in [
        page.find("#zoom-in").click,
        drag.perform,
        lambda: page.driver.execute_script(wheel, timeline),
        lambda: timeline.send_keys("+"),
        lambda: timeline.send_keys(Keys.RIGHT),
    ]:
        act()
        assert page.picture("#timeline") not in seen
        seen.add(page.picture("#timeline"))
    assert number(page.text("#range").split(" from ")[0]) == pytest.approx(
        number(whole.split(" from ")[0]) / 4 / 2**0.5, rel=0.02
    )
    page.find("#zoom-all").click()
    assert page.text("#range") == whole


def test_it_drills_down_and_back(page):
    page.follow("a.o")
    assert page.column() == ["a.c"]
    page.follow("a.c")
    assert sorted(page.column()) == ["as", "cc", "cc1"]
    assert page.text("#trail") == "Everythingrecipe a.ocompile a.c"
    page.move(page.driver.back)
    assert page.column() == ["a.c"]
    page.follow("Everything", "#trail")
    assert len(page.rows()) == len(rows("recipe", FIXTURE))


def test_a_click_on_what_the_build_waited_for_opens_that_recipe(page):
    longest = max(rows("chain", FIXTURE), key=lambda row: row["chain_s"])
    timeline = page.find("#timeline")
    share = (longest["start_s"] + longest["end_s"]) / 2 / number(page.text("#range").split(" from ")[0])
    x = GUTTER + share * (timeline.size["width"] - GUTTER) - timeline.size["width"] / 2
    page.move(
        ActionChains(page.driver)
        .move_to_element_with_offset(timeline, x, 30 - timeline.size["height"] / 2)
        .click()
        .perform
    )
    assert page.text("#trail").endswith("recipe " + longest["name"])


def test_the_keyboard_reaches_everything(page):
    def press(*keys):
        ActionChains(page.driver).send_keys(*keys).perform()

    def tab_to(selector):
        for _ in range(100):
            if page.driver.switch_to.active_element == page.find(selector):
                return
            press(Keys.TAB)
        pytest.fail(f"Tab never came to {selector}")

    tab_to("#timeline")
    for _ in rows("recipe", FIXTURE):
        if not page.text("#timeline-status").startswith("b.o:"):
            press(Keys.DOWN)
    page.move(lambda: press(Keys.ENTER))
    assert page.column() == ["b.c"]
    tab_to("#table a")
    page.move(lambda: press(Keys.ENTER))
    tab_to("[data-key=name]")
    press(Keys.ENTER)
    assert page.column() == ["as", "cc", "cc1"]
    tab_to("#chart")
    press(Keys.LEFT)
    first = by_name("compile", FIXTURE)["a.c"]
    assert page.text("#chart-status").startswith(
        f"a.c: {first['open']} open ({first['open_failed']} failed), {first['stat']} stat"
    )
    press("/", "cc1")
    assert page.column() == ["cc1"]


def test_it_is_light_or_dark(page):
    def look():
        return page.find("body").value_of_css_property("background-color"), page.picture("#timeline")

    light = look()
    page.find("#theme").click()
    dark = look()
    assert (light[0], dark[0]) == ("rgba(255, 255, 255, 1)", "rgba(20, 23, 28, 1)") and light[1] != dark[1]
    page.reload()
    assert look()[0] == dark[0]
    page.driver.execute_script("localStorage.clear()")
    page.driver.execute_cdp_cmd(
        "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
    )
    page.open(FIXTURE)
    followed = look()[0]
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})
    assert followed == dark[0]


def test_it_names_no_address_and_has_no_markup_of_the_builds(page):
    assert "://" not in Path("page.html").read_text().replace("http://www.w3.org/2000/svg", "")
    assert {"<img>", r"e\x1b[2J\xff"} <= set(page.column())
    assert page.driver.find_elements(By.TAG_NAME, "img") == []


def test_findings_are_no_page():
    assert ktrace("findings", FIXTURE, "--format", "html").returncode == 2
    assert "key named nothing" in ktrace("report", FIXTURE, "--format", "html", "--sort", "nothing").stderr


def test_the_pictures_keep_their_scale_when_the_scroll_bar_goes(page):
    page.open(FIXTURE, "--by", "syscall", "--top", "100")
    page.resize(1400, page.find("body").size["height"] - 100)
    page.reload()
    scrolls = "return document.documentElement.scrollHeight > innerHeight"
    stretch = "return [...document.querySelectorAll('canvas')].map((each) => each.clientWidth - each.width)"
    seen = [tuple(map(page.driver.execute_script, (scrolls, stretch)))]
    page.find("#search").send_keys("absent")
    seen.append(tuple(map(page.driver.execute_script, (scrolls, stretch))))
    assert seen == [(True, [0, 0]), (False, [0, 0])]
