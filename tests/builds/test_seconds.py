"""Kernel seconds, checked against the kernel's own account of a cgroup; and blame, against real compilers."""

import os
from collections import Counter
from pathlib import Path

import pytest
from harness import by_name, record, report, rows, total


@pytest.fixture
def cgroup():
    mounts = (line.split() for line in Path("/proc/self/mounts").read_text().splitlines())
    root = next((words[1] for words in mounts if words[2] == "cgroup2"), None)
    if root is None:
        pytest.skip("needs cgroup v2")
    own = Path("/proc/self/cgroup").read_text().split("0::/")[1].strip()
    folder = Path(root, own, f"ktrace-test-{os.getpid()}")
    folder.mkdir()
    yield folder
    folder.rmdir()


# Ticks and calibration both add noise to so short a run. `make bench` holds a longer one to 10%.
@pytest.mark.slow
@pytest.mark.alone
@pytest.mark.parametrize("detail", ["full", "sampled"])
def test_kernel_seconds_agree_with_the_cgroup_s(libiberty, cgroup, detail):
    record("sh", "-c", f"echo $$ >{cgroup}/cgroup.procs && {libiberty}", flags=["--detail", detail])
    used = dict(line.split() for line in (cgroup / "cpu.stat").read_text().splitlines())
    system = int(used["system_usec"]) / 1e6
    assert total("system_s", "recipe") == pytest.approx(system, rel=0.03)
    assert total("kernel_s") == pytest.approx(system - report("tool")["meta"]["overhead_s"], rel=0.2)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_each_miss_goes_to_the_option_that_caused_it(here, compiler):
    for folder in ("src", "inc/sub", "last/sub", "sys", "lib"):
        (here / folder).mkdir(parents=True)
    for header in ("last/a.h", "last/b.h", "last/sub/c.h"):
        (here / header).write_text("")
    (here / "src/m.c").write_text(
        "#include <a.h>\n#include <b.h>\n#include <sub/c.h>\nint main(void) { return 0; }\n"
    )
    options = "-nostdinc -I../inc -I ../inc/sub -isystem ../sys -idirafter ../last -L../lib"
    record("sh", "-c", f"cd src && {compiler} {options} m.c", flags=["--paths"])
    found = {(row["name"].removeprefix(f"{here}/"), row["origin"]): row for row in rows("dir")}
    assert found["lib", "-L"]["misses"] > 0 and found["sys", "-isystem"]["misses"] >= 3
    assert found["last", "-isystem"]["hits"] >= 3
    # gcc also looks for a precompiled a.h.
    headers = 4 if compiler == "gcc" else 3
    assert (found["inc", "-I"]["misses"], found["inc/sub", "-I"]["misses"]) == (headers, headers)
    assert Counter(origin for _, origin in found)["-L"] == 1
    assert by_name("compile")["m.c"]["lookup_s"] >= found["inc", "-I"]["lookup_s"] > 0
