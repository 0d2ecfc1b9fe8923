"""Each figure on the page is the one that the command line gives."""

import json
import os
import re
from collections import defaultdict

import pytest
from harness import CAUSES, by_name, ktrace, rows, table_of, total
from reader import figure, number
from sample_builds import (
    cargo,
    failed,
    farm,
    make,
    needs_root,
    ninja,
    of_kinds,
    ptrace,
    sampled,
    useless_includes,
)

pytestmark = needs_root

SUMMED = {"Recipes": "recipe", "Compiles": "compile", "Processes": "process", "Tools": "tool"}
STORED = {
    "Critical path": "critical",
    "Waited for": "chain",
    "Idle cores": "idle",
    "Triggers": "trigger",
    "Files": "file",
    "Source tree": "tree",
    "Mappings": "mapping",
    "System calls": "syscall",
    "Searched directories": "dir",
}


def reads_as(text, value, processes):
    if value is None:
        return text == "-"
    if isinstance(value, bool):
        return text == ("yes" if value else "no")
    if isinstance(value, str):
        return text == value
    return value == 0 if text.startswith("<") else value == figure(text, processes)


def differences(shown, row):
    """Of the cells that both have. A command is folded, so it reads otherwise."""
    keys = shown.keys() & row.keys() - {"command"}
    if "dir" in keys and shown["dir"] != "-" and (row["dir"] or "").startswith("/"):
        shown = shown | {"dir": os.path.abspath(shown["dir"])}  # The page, as the text, shortens it.
    assert len(keys) >= 2, (shown, row)
    processes = row.get("processes") or 1
    return {key: (shown[key], row[key]) for key in keys if not reads_as(shown[key], row[key], processes)}


def assert_same_rows(shown, expected):
    """In any order, since rows that tie may be sorted either way."""
    assert len(shown) == len(expected)
    left = defaultdict(list)
    for row in expected:
        left[row["name"]].append(row)
    for cells in shown:
        nearest = min(left[cells["name"]], key=lambda row, cells=cells: len(differences(cells, row)))
        assert differences(cells, nearest) == {}, cells["name"]
        left[cells["name"]].remove(nearest)


@of_kinds(make, ninja, cargo, failed, farm, ptrace, sampled)
def test_every_table_and_its_total(page, kind):
    recording = kind()
    page.open(recording, "--top", "10000")
    for title, view in (SUMMED | STORED).items():
        page.tab(title)
        expected = rows(view, recording)
        assert_same_rows(page.rows(), expected)
        assert expected or page.text("#legend"), f"{title} is empty, and does not say why"
        if view in SUMMED.values() and len(expected) > 1:
            (sums,) = page.rows(part="tfoot")
            assert total("processes", view, recording) == figure(sums["processes"])
            assert total("cpu_s", view, recording) == figure(
                sums["cpu_s"], total("processes", view, recording)
            )


@of_kinds(make, ninja, cargo, failed, farm, sampled)
def test_the_kernel_s_share_and_its_causes(page, kind):
    recording = kind()
    page.open(recording)
    kernel, cpu = (total(key, "tool", recording) for key in ("kernel_s", "cpu_s"))
    share, part, whole = re.match(
        r"(\S+) of the CPU time went to the kernel: (\S+ \w+) of (\S+ \w+)", page.text(".share")
    ).groups()
    assert (kernel / cpu, kernel, cpu) == (figure(share), figure(part), figure(whole))
    causes = sorted((total(cause, "tool", recording) for cause in CAUSES), reverse=True)
    for text, seconds in zip(page.texts("#causes b"), causes, strict=True):
        assert reads_as(text, seconds, 1)


@of_kinds(make, ninja, cargo, failed, ptrace, sampled)
def test_each_recipe_is_explained_as_why_does(page, kind):
    page.open(kind())
    for name in [name for name in page.column() if not name.startswith("(")]:
        page.follow(name)
        said = " ".join(ktrace("why", name).stdout.split())
        lines = page.terms("#why > dl")
        assert {"Started", "Took", "Ended"} <= lines.keys()
        for label in lines.keys() - {"Waited for", "Caused by"}:
            assert f"{label} {lines[label]}" in said
        page.move(page.driver.back)


@of_kinds(make, ninja, cargo, ptrace, sampled)
def test_the_curves_of_the_plan(page, kind):
    page.open(kind())
    plans = table_of("plan")["rows"]
    for key in ["wall_s", "peak_memory_bytes"]:
        points = [
            re.fullmatch(r"(\S+): ([^,]+)(.*)", each).groups() for each in page.texts(f"#plan-{key} title")
        ]
        if plans[0][key] is None:
            assert page.text(f"#plan-{key}") == "Not measured."
            continue
        assert [(name, figure(value), "best" in mark) for name, value, mark in points] == [
            (row["name"], row[key], bool(row["best"])) for row in plans
        ]
    page.tab("Jobs")
    assert_same_rows(page.rows(), plans)


def boxes(page):
    titles = page.driver.execute_script(
        "return [...document.querySelectorAll('#cost-map a')].map((a) => a.title)"
    )
    return {
        name: figure(time, 20) for name, time in (re.match(r"(.*): (.*),", each).groups() for each in titles)
    }


@of_kinds(make, ninja, cargo, farm, ptrace, sampled)
def test_the_boxes_of_the_tools(page, kind):
    recording = kind()
    page.open(recording)
    page.follow("by tool", "#cost-choices")
    tools, shown = by_name("tool", recording), boxes(page)
    assert shown["Everything"] == total("cpu_s", "tool", recording)
    drawn = shown.keys() & tools.keys()
    assert len(drawn) > 1 and all(shown[name] == tools[name]["cpu_s"] for name in drawn)


def test_the_boxes_of_the_directories_zoom_and_lead_to_recipes(page, here):
    page.open(make())
    page.follow("kernel time", "#cost-choices")
    tree, shown = by_name("tree"), boxes(page)
    assert all(
        shown[f"{here}/{name}"] == tree[f"{here}/{name}"]["kernel_s"] for name in ["app", "lib", "lib/deep"]
    )
    page.move(page.find(f"#cost-map a[title^='{here}/lib:']").click)
    assert f"{here}/app" not in boxes(page) and page.find("#cost-map a").size["width"] > 1000
    page.reload()
    assert f"{here}/app" not in boxes(page) and page.in_sight("#cost-map")
    page.move(page.find("#cost-map a[title^='recipe lib/deep/b.o:']").click)
    assert page.text("#why h3") == "lib/deep/b.o"
    page.follow("Everything", "#cost-trail")
    assert f"{here}/app" in boxes(page)


def test_the_runs_of_a_farm(page):
    page.open(farm())
    runs = rows("package", "farm")
    shown = {row["name"]: row for row in page.rows("#history-table")}
    zlib = [row for row in runs if row["name"] == "zlib"]
    assert [(shown[name]["runs"], shown[name]["failed"]) for name in ["lua", "zlib"]] == [
        ("4", "4"),
        ("4", "0"),
    ]
    assert shown["lua"]["median_s"] == "-" and zlib[0]["wall_s"] == figure(shown["zlib"]["median_s"])
    assert sum(row["cpu_s"] for row in zlib) == figure(shown["zlib"]["cpu_s"])
    page.follow("zlib", "#history-table")
    assert_same_rows(page.rows(), zlib)
    dots = [re.fullmatch(r"(\S+): (.*), succeeded", each).groups() for each in page.texts("#runs title")]
    assert [(start, figure(wall)) for start, wall in dots] == sorted(
        (row["start"], row["wall_s"]) for row in zlib
    )
    page.move(page.find("#runs a:last-of-type circle").click)
    latest = max(zlib, key=lambda row: row["start"])["package_run"]
    assert_same_rows(page.rows(), rows("recipe", "farm", "--package", latest))
    assert zlib[0]["wall_s"] == figure(page.text("#range").split(" from ")[0])


@pytest.mark.parametrize(("gate", "code"), [("open=+10%", 1), ("processes=+10%", 0)])
def test_a_diff(page, here, gate, code):
    (here / make()).rename("old.db")
    make("-B", useless_includes())
    arguments = ["old.db", "ktrace.db", "--fail-over", gate]
    page.open(*arguments, command="diff", code=code)
    markdown = ktrace("diff", *arguments, "--format", "markdown").stdout
    assert page.text(".share strong").rstrip(".") in markdown
    assert ("failed" in page.text("table[data-view=gates]").lower()) == (code == 1)
    changes = json.loads(ktrace("diff", *arguments, "--format", "json").stdout)["rows"]
    flat = [
        row
        | {f"{side}.{key}": value for side in ("old", "new", "change") for key, value in row[side].items()}
        for row in changes
    ]
    assert_same_rows(page.rows(), flat)
    by = page.find("th[aria-sort=descending] button").get_attribute("data-key")
    sizes = [abs(number(row[by])) for row in page.rows() if row["status"] != "same"]
    assert by.startswith("change.") and len(sizes) > 1 and sizes == sorted(sizes, reverse=True)
