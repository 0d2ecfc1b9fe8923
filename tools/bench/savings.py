"""Creates a problem, applies its finding's fix, and compares the saving with the finding's upper bound."""

import statistics
from pathlib import Path

from context import KTRACE, LOOPS, BenchContext, ktrace_table, progress, run
from scale import seconds_of
from tables import print_table, with_interval

Command = list[str]


def make(name: str, text: str) -> Command:
    Path(name).write_text(text)
    return ["make", "-f", name]


def make_shell() -> tuple[Command, Command]:
    rule = "$(shell uname -r)\nall:\n\t@true " + "$(V) " * 200 + "\n"
    return make("lazy.mk", "V = " + rule), make("eager.mk", "V := " + rule)


def make_implicit_rules() -> tuple[Command, Command]:
    Path("data").mkdir()
    for index in range(10000):
        Path(f"data/{index}.h").touch()
    command = make("data.mk", "all: $(wildcard data/*)\n")
    return command, [*command, "-r"]


def close_all() -> tuple[Command, Command]:
    return [LOOPS, "close", "500000"], [LOOPS, "close-range", "500000"]


def include_search() -> tuple[Command, Command]:
    options = []
    for index in range(500):
        Path(f"include/{index}").mkdir(parents=True)
        options.append(f"-Iinclude/{index}")
    Path("a.c").write_text(
        "".join(f"#include <{name}.h>\n" for name in ("stdio", "stdlib", "signal", "math"))
    )
    return ["gcc", "-c", "a.c", *options], ["gcc", "-c", "a.c"]


def measure(context: BenchContext) -> None:
    rows = []
    for plant in (make_shell, make_implicit_rules, close_all, include_search):
        rule = plant.__name__.replace("_", "-")
        progress(rule)
        before, after = plant()
        ceilings, savings = [], []
        for _ in range(context.rounds):
            savings.append(1000 * (seconds_of(1, *before)[0] - seconds_of(1, *after)[0]))
            run(KTRACE, "--source", "bpf", "--", *before)
            ceilings += [
                1000 * row["saving_max_s"] for row in ktrace_table("findings")["rows"] if row["name"] == rule
            ]
        share = statistics.mean(savings) / statistics.mean(ceilings)
        rows.append([f"`{rule}`", with_interval(ceilings, 0), with_interval(savings, 0), f"{share:.0%}"])
    print_table("Ceilings and savings", ["Rule", "`saving_max_s`, ms", "Wall time saved, ms", "Share"], rows)
