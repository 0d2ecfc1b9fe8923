"""Debian's Chromium, with no window and no network."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1400,1800"""


@contextmanager
def chromium() -> Iterator[Any]:
    options: Any = webdriver.ChromeOptions()
    for flag in FLAGS.split() + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(
        service=Service(shutil.which("chromedriver") or "chromedriver"), options=options
    ) as driver:
        yield driver


def load(driver: Any, path: str, fragment: str = "") -> float:
    """Returns the seconds from the request until the page had drawn its timeline, table and chart."""
    driver.get("about:blank")
    driver.get(Path(path).resolve().as_uri() + fragment)
    script = "return document.body.dataset.ready || document.querySelector('#trouble.certain')?.textContent"
    return int(WebDriverWait(driver, 120, 0.02).until(lambda _: driver.execute_script(script))) / 1000
