"""The main path through the page, in a second browser."""

from pathlib import Path

import pytest
from harness import by_name, extra_tool
from reader import Reader, figure
from sample_builds import failed, needs_root
from selenium import webdriver
from selenium.webdriver.firefox.service import Service


@pytest.fixture
def firefox(here, monkeypatch):
    monkeypatch.setenv("HOME", str(here))
    options = webdriver.FirefoxOptions()
    options.binary_location = str(Path(extra_tool("firefox")).with_name("FirefoxApp") / "firefox")
    options.add_argument("-headless")
    service = Service(extra_tool("geckodriver"))
    with webdriver.Firefox(service=service, options=options) as driver:
        yield Reader(driver)


@needs_root
@pytest.mark.slow
def test_from_a_failure_to_its_process_and_back(firefox):
    page = firefox
    page.open(failed())
    recipes = by_name("recipe")
    assert {row["name"]: figure(row["kernel_s"], 9) for row in page.rows()} == {
        name: row["kernel_s"] for name, row in recipes.items()
    }
    light = page.picture("#timeline")
    page.follow("lib/a.o", "#failure")
    assert page.terms("#why > dl")["Ended"].startswith("exited 1") and page.in_sight("#why")
    page.follow("lib/a.c")
    page.find("#search").send_keys("cc1")
    page.find("#zoom-in").click()
    zoom = page.text("#range")
    page.reload()
    assert (page.column(), page.text("#range")) == (["cc1"], zoom)
    page.follow("Everything", "#trail")
    page.find("#zoom-all").click()
    assert page.picture("#timeline") == light
    page.find("#theme").click()
    assert page.picture("#timeline") != light
    page.follow("by tool", "#cost-choices")
    assert "cc1" in page.texts("#cost-map b") and page.texts("#plan-wall_s title")
