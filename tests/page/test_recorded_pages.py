"""Pages of builds that are recorded for the purpose."""

import csv
import io
import json
import random
import re
from pathlib import Path

from harness import ALL_ARGUMENTS, FIXTURE, SCENES_MUSL, by_name, ktrace, record, write_files
from live import build, recording
from sample_builds import needs_root
from selenium.webdriver.common.by import By

pytestmark = needs_root

HOSTILE = {
    b"<img src=x onerror=alert(1)>": "<img src=x onerror=alert(1)>",
    b"=1+1": "=1+1",
    b"e\033[2J\033]0;title\007": r"e\x1b[2J\x1b]0;title\x07",
    b"bad\xff\xc3": r"bad\xff\xc3",
    b"</script><!--": "</script><!--",
    b"</noscript></title><b>": "</noscript></title><b>",
}


def test_hostile_targets_stay_text_everywhere(page):
    edges = b"".join(
        b"build " + re.sub(rb"([ :])", rb"$\1", name) + b": r\n  n = %d\n" % n
        for n, name in enumerate(HOSTILE)
    )
    Path("build.ninja").write_bytes(b"rule r\n  command = sleep 0.0$n\n" + edges)
    record("sh", "-c", "ninja -j1 >/dev/null", b"</title><img src=x onerror=alert(1)>/*slot data*/")
    shown = set(HOSTILE.values())

    page.open()
    for title in ["Processes", "Waited for", "Recipes"]:
        page.tab(title)
        assert title == "Processes" or shown <= set(page.column())
    page.follow("<img src=x onerror=alert(1)>")
    assert page.text("#trail").endswith("recipe <img src=x onerror=alert(1)>")
    assert page.driver.find_elements(By.TAG_NAME, "img") == []
    assert len(page.driver.find_elements(By.TAG_NAME, "script")) == 2
    assert b"<img" not in Path("page.html").read_bytes()

    for command in [
        ["report"],
        ["report", "--by", "chain"],
        ["diff", "ktrace.db", "ktrace.db", "--top", "99"],
    ]:
        forms = ["text", "json", "csv", "markdown"]
        said = {
            form: ktrace(*command, "--format", form, text=False, errors=None).stdout.decode()
            for form in forms
        }
        assert not any(re.search("[\0-\t\v-\037\177]", text) for text in said.values())
        assert all(name in said["text"] for name in shown) and "<img" not in said["markdown"]
        assert {name.decode(errors="replace") for name in HOSTILE} <= {
            row["name"] for row in json.loads(said["json"])["rows"]
        }
        assert shown - {"=1+1"} | {"'=1+1"} <= {line[0] for line in csv.reader(io.StringIO(said["csv"]))}


def test_it_drills_down_from_a_package(page, cgroup):
    write_files({"a.c": "int a;\n", "b.c": "int b;\n"})
    with recording(*cgroup.flags):
        build(cgroup, "zlib", "make", "a.o")
        build(cgroup, "lua", "make", "b.o")
    page.open("rec", "--by", "package")
    page.follow("lua", "#table")
    assert "b.o" in page.column() and "a.o" not in page.column()
    page.follow("b.o")
    page.follow("b.c")
    assert "cc1" in page.column()
    assert page.text("#trail") == f"Everythingpackage luarecipe b.o in {Path.cwd()}compile b.c"


def test_what_was_not_measured_is_not_shown_as_zero(page):
    record("true", flags=["--detail", "process"])
    page.open()
    assert "record with BPF" in page.text(".share")
    assert {"cpu_s", "system_s"} <= page.rows()[0].keys()
    assert not {"kernel_s", "open"} & page.rows()[0].keys()
    assert not page.find("#lookups").is_displayed()
    page.open("ktrace.db", FIXTURE)
    assert "by the kernel's own sampling" in page.text(".share")


def test_commands_are_cut_to_fit_and_the_page_says_so(page):
    words = random.Random(1)
    Path("long.sh").write_text("".join(f"/bin/true {words.randbytes(2000).hex()}\n" for _ in range(1500)))
    record("sh", "long.sh", flags=ALL_ARGUMENTS)
    page.open("--by", "process")
    assert "Commands are cut to" in page.text("#legend")
    assert Path("page.html").stat().st_size < 2.5 * 2**20


def test_an_estimate_is_marked_and_has_the_error_of_the_report(page):
    record("timeout", "1", SCENES_MUSL, "marks", str(10**12), flags=["--detail", "light"], code=124)
    reported = by_name("tool")["scenes-musl"]
    page.open()
    page.tab("Tools")
    (shown,) = (row for row in page.rows() if row["name"] == "scenes-musl")
    assert (shown["syscalls"], shown["estimated"]) == (f"~{reported['syscalls']:,}", "yes")
    assert shown["syscalls_error"] == f"{reported['syscalls_error']:,}"
