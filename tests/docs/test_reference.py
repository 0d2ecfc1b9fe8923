"""The manual says what the program does."""

import os
import re

import history
from harness import FIXTURE, ROOT, ktrace, rows
from manual import PAGES, help_of_each_command, options_in, quoted, section, table_rows

REFERENCE = "docs/reference.md"
COMMANDS = section(REFERENCE, "Commands")
OPTIONS = [
    ([code.split()[0] for code in quoted(row[0])], row) for row in table_rows(COMMANDS.replace("| |", "|  |"))
]


def test_each_synopsis_has_the_options_of_its_help_and_no_other():
    documented = {}
    for name, synopsis in re.findall(r"^ktrace (\w+)(.*)", COMMANDS, re.M):
        words = set(re.findall(r"-[-a-z]*[a-z]|[A-Z]+", synopsis))
        documented[name] = {flag for flags, row in OPTIONS if words & {*flags, row[1]} for flag in flags}
    assert documented == {name: set(options_in(text)) for name, text in help_of_each_command().items()}


def test_each_choice_and_default_is_documented():
    meanings = {flag: quoted(row[2]) for flags, row in OPTIONS for flag in flags}
    stated = set()
    for text in help_of_each_command().values():
        for flag, about in options_in(text).items():
            choices = re.search(r": (\w+(?:, \w+)+)", about.split(" (default")[0])
            stated |= {(flag, word) for word in (choices[1].split(", ") if choices else [])}
            stated |= {(flag, word) for word in re.findall(r"\(default: (\S+)\)", about)}
    assert len(stated) > 30 and {(flag, word) for flag, word in stated if word not in meanings[flag]} == set()


def test_the_keys_of_each_view_are_the_documented_ones():
    metrics = {key for row in table_rows(section(REFERENCE, "Metrics")) for key in quoted(row[0])}
    also = {
        quoted(row[0])[0]: row[-1] for row in table_rows(section(REFERENCE, "Views").replace("| |", "|  |"))
    }
    for view in ("tool", "recipe", "package", "compile", "process"):
        assert set(rows(view, FIXTURE)[0]) == {"name", *metrics, *quoted(also[view])}, view
    for view in ("syscall", "dir"):
        keys = {word for word in quoted(also[view]) if word.islower()}
        assert set(rows(view, FIXTURE)[0]) == {"name", *keys}, view


def test_the_keys_of_the_chain_and_of_idle_stretches_are_documented():
    documented = set(quoted(section(REFERENCE, "Other tables").split("### `diff`")[0]))
    for view in ("chain", "idle"):
        keys = ktrace("report", FIXTURE, "--by", view, "--format", "csv").stdout.splitlines()[0].split(",")
        assert len(keys) > 5 and set(keys) <= documented, view


def test_every_option_that_a_page_gives_to_ktrace_exists():
    known = {name: {"--help", *options_in(text)} for name, text in help_of_each_command().items()}
    known["record"].add("--version")
    for page in PAGES:
        for line in re.findall(r"(?:^|[`( ])ktrace ([-a-z][^`#&|\n]*)", page.read_text(), re.M):
            words = line.split(" -- ")[0].split()
            command = "record" if words[0].startswith("-") else words[0]
            if command in known and words[0] != "--":
                assert {word for word in words if re.fullmatch(r"--?[a-z-]*[a-z]", word)} <= known[command], (
                    line
                )


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], (
                    page.name,
                    anchor,
                )


def test_the_version_is_the_project_s():
    version = re.search(r"project\(ktrace VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
    assert ktrace("--version").stdout == f"ktrace {version}\n"


def test_the_clickhouse_schema_is_the_one_that_ktrace_generates():
    schema, generated = ROOT / "packaging/clickhouse/schema.sql", ktrace("generate", "clickhouse").stdout
    if os.environ.get("KTRACE_BLESS"):
        schema.write_text(generated)
    assert schema.read_text() == generated


def test_the_manual_and_the_benchmark_divide_a_folder_as_the_recorder_does():
    source = (ROOT / "user/record/retention.cpp").read_text()
    percents = re.search(r"kPercentOfFolder = {{(.*)}}", source)[1].split(", ")
    assert [row[-1] for row in table_rows(section("docs/farm.md", "History"))] == [f"{n}%" for n in percents]
    assert list(history.SHARES.values()) == [int(n) / 100 for n in percents]


def test_a_live_recorder_offers_no_choice_that_it_refuses():
    helps = help_of_each_command()
    for flag, choice in [("--source", "ptrace"), ("--names", "fragment")]:
        offered = {name for name in ("record", "live", "top") if choice in options_in(helps[name])[flag]}
        assert offered == {"record"}
