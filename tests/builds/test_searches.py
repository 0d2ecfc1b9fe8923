"""Real compilers, linkers and loaders get the same blame from summed searches as from single lookups."""

import pytest
from harness import record, rows, write_files

SOURCE = '#include <stdio.h>\n#include <sub/one.h>\n#include <two.h>\n#include "near.h"\nint main(void) { return 0; }\n'


def blame():
    return {(row["name"], row["origin"]): row["misses"] for row in rows("dir") if row["misses"]}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_nested_include_directories_libraries_and_loader_paths(here, compiler):
    flags = "-Ia -Ia/sub -Ib/sub -Ib -Igone -isystem c -La -Lb -lm"
    write_files(
        {"src/main.c": SOURCE, "b/sub/one.h": "", "c/two.h": "", "b/near.h": "", "a/sub/other.h": ""}
        | {"Makefile": f"main: src/main.c\n\tLD_LIBRARY_PATH=$$PWD/a:/no/lib {compiler} $< {flags} -o /dev/null\n"}
    )
    record("make", flags=["--paths"])
    one_by_one = blame()
    record("make")
    assert blame() == one_by_one
    assert {origin for _, origin in one_by_one} >= {"-I", "-isystem", "-L", "loader", "PATH", "make"}
    assert {(f"{here}/{name}", "-I") for name in ("a", "a/sub", "b", "b/sub")} <= one_by_one.keys()
