"""Real compilers, linkers and loaders get the same blame from summed searches as from single lookups."""

import pytest
from harness import record, rows, write_files

SOURCE = """\
#include <stdio.h>
#include <sub/one.h>
#include <two.h>
#include "near.h"
int main(void) { return 0; }
"""


def blame():
    return {(row["name"], row["origin"]): row["misses"] for row in rows("dir") if row["misses"]}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_nested_include_directories_libraries_and_loader_paths(here, compiler):
    flags = "-Ia -Ia/sub -Ib/sub -Ib -Igone -isystem c -La -Lb -lm"
    recipe = f"LD_LIBRARY_PATH=$$PWD/a:/no/lib {compiler} $< {flags} -o /dev/null"
    write_files({"src/main.c": SOURCE, "Makefile": f"main: src/main.c\n\t{recipe}\n"})
    write_files(dict.fromkeys(["b/sub/one.h", "c/two.h", "b/near.h", "a/sub/other.h"], ""))
    record("make", flags=["--paths"])
    one_by_one = blame()
    record("make")
    assert blame() == one_by_one
    assert {origin for _, origin in one_by_one} >= {"-I", "-isystem", "-L", "loader", "PATH", "make"}
    assert {(f"{here}/{name}", "-I") for name in ("a", "a/sub", "b", "b/sub")} <= one_by_one.keys()
