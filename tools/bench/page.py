"""The size of the HTML report, and how soon it can be used."""

import random
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from browser import chromium, load
from context import KTRACE, BenchContext, progress, run, shell, totals
from scale import seconds_of, spread
from tables import print_table

PROCESSES = 100_000
ROUNDS = 5
SHOW_PROCESSES = """
    const done = arguments[0];
    const drawn = new MutationObserver(() => requestAnimationFrame(() => done()));
    drawn.observe(document.body, { attributeFilter: ["data-shown"] });
    location.hash = "view=process";"""


def record_compiles() -> None:
    """Each process is a recipe and a compile of its own, with names that pack badly."""
    shutil.copy("/bin/true", "cc")
    chance = random.Random(1)
    words = [chance.randbytes(4).hex() for _ in range(3000)]
    names = ["src/{}/{}_{}".format(*chance.sample(words, 3)) for _ in range(PROCESSES)]
    flags = " ".join(f"-Ithird_party/{word}/include" for word in words[:25])
    targets = " ".join(name + ".o" for name in names)
    Path("page.mk").write_text(f"all: {targets}\n%.o:\n\t@./cc {flags} -MF $*.d -c $*.c -o $@\n")
    run(KTRACE, "--", "make", "-r", "-j2", "-f", "page.mk")


def record_configures(context: BenchContext) -> None:
    script = context.libiberty() / "configure"
    Path("page.mk").write_text(
        "all: " + " ".join(f"c{each}" for each in range(30)) + f"\nc%:\n\tmkdir $@ && cd $@ && {script}\n"
    )
    run(KTRACE, "--", "make", "-j2", "-f", "page.mk")
    shell("rm -r c[0-9]*")


def row_of(name: str, driver: Any) -> list[str]:
    writing = seconds_of(ROUNDS, KTRACE, "report", "--format", "html", "-o", "page.html")
    loading, showing = [], []
    for _ in range(ROUNDS):
        loading.append(load(driver, "page.html"))
        start = time.monotonic()
        driver.execute_async_script(SHOW_PROCESSES)
        showing.append(time.monotonic() - start)
    megabytes = Path("page.html").stat().st_size / 1e6
    return [
        name,
        f"{totals()['processes']:,.0f}",
        f"{megabytes:.1f}",
        *map(spread, (writing, loading, showing)),
    ]


def measure(context: BenchContext) -> None:
    rows = []
    builds: list[tuple[str, Callable[[], None]]] = [
        ("30 configure scripts", lambda: record_configures(context)),
        ("A compile a process", record_compiles),
    ]
    for name, record in builds:
        progress(name)
        record()
        with chromium() as driver:
            rows.append(row_of(name, driver))
    header = ["Build", "Processes", "Page, MB", "Written, s", "Usable, s", "All processes sorted, s"]
    print_table("The page", header, rows)
