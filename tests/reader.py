"""Uses the HTML report as a person would."""

import re

import pytest
from browser import load
from harness import ktrace, wait_until
from selenium.webdriver.common.by import By

UNITS = {"": 1, "us": 1e-6, "ms": 1e-3, "s": 1, "%": 0.01, "B": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}
FIGURE = re.compile(r"[~+]?(-?[\d,]+(?:\.(\d+))?) ?(us|ms|s|%|B|[KMG]iB|)")


def number(text):
    if minutes := re.fullmatch(r"(\d+)m (\d\d)s", text):
        return 60 * int(minutes[1]) + int(minutes[2])
    digits, _, unit = FIGURE.fullmatch(text).groups()
    return float(digits.replace(",", "")) * UNITS[unit]


def figure(text, processes=1):
    """Equal to any value that reads so. The page adds up each process's times in whole microseconds."""
    if hours := re.fullmatch(r"(\d+)h (\d\d)m", text):  # The seconds are dropped, not rounded.
        return pytest.approx(3600 * int(hours[1]) + 60 * int(hours[2]) + 29.5, rel=0, abs=30)
    _, decimals, unit = FIGURE.fullmatch(f"{number(text)} s" if re.match(r"\d+m ", text) else text).groups()
    rounding = 0.501 * UNITS[unit] / 10 ** len(decimals or "")
    return pytest.approx(number(text), rel=0, abs=rounding + unit.endswith("s") * 4e-6 * processes)


class Reader:
    def __init__(self, driver):
        self.driver = driver

    def open(self, *arguments, command="report", at="", code=0):
        done = ktrace(command, *arguments, "--format", "html", "-o", "page.html")
        assert done.returncode == code, done.stderr
        load(self.driver, "page.html", at)

    def address(self):
        """What follows the file's name, once it has the latest change."""
        self.driver.execute_async_script("setTimeout(arguments[0], 80)")
        return self.driver.execute_script("return location.hash")

    def reload(self):
        load(self.driver, "page.html", self.address())

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return self.find(selector).get_attribute("textContent")

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)"
        return self.driver.execute_script(script, selector)

    def terms(self, selector):
        """The entries of a list of definitions."""
        return dict(zip(self.texts(f"{selector} > dt"), self.texts(f"{selector} > dd"), strict=True))

    def rows(self, table="#table", part="tbody"):
        """The cells on show, by their column's key."""
        return self.driver.execute_script(
            """const [table, part] = arguments;
            const keys = [...table.querySelectorAll("th")].map((th) => th.firstChild?.dataset?.key);
            return [...table.querySelectorAll(`${part} tr`)].map((tr) => Object.fromEntries(
              [...tr.cells].map((td, at) => [keys[at], td.textContent]).filter(([key]) => key)));""",
            self.find(table),
            part,
        )

    def column(self, key="name"):
        return [row[key] for row in self.rows()]

    def move(self, action):
        """Does what leads to another place on the page, and waits until that is drawn."""
        moves = "return document.body.dataset.shown"
        before = self.driver.execute_script(moves)
        action()
        wait_until(lambda: self.driver.execute_script(moves) != before)

    def follow(self, text, within="#table"):
        self.move(self.find(within).find_element(By.LINK_TEXT, text).click)

    def tab(self, title):
        self.follow(title, "#views")

    def in_sight(self, selector):
        script = """const { top, left } = arguments[0].getBoundingClientRect();
            return top >= -1 && top < innerHeight && left >= 0 && left < innerWidth;"""
        return self.driver.execute_script(script, self.find(selector))

    def picture(self, selector):
        return self.driver.execute_script("return arguments[0].toDataURL()", self.find(selector))

    def resize(self, width, height):
        """Only in Chromium, whose window cannot itself be as narrow as a phone."""
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
