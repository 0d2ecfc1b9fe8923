"""How near `peak_memory_bytes` comes to a memory cgroup's own figure."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from context import KTRACE, BenchContext, LimitError, ktrace_table, progress, shell
from tables import print_table

LIMIT = 0.10
POLL_S = 0.002
# Of memory.stat. Version 1 calls anonymous memory `rss`, and does not give page tables.
HELD_KEYS = ("anon", "rss", "shmem", "pagetables")


@contextmanager
def memory_cgroup() -> Iterator[Path]:
    own = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    parent = "/sys/fs/cgroup" + ("/memory" + own["memory"] if "memory" in own else own[""])
    cgroup = Path(parent, f"ktrace-bench-memory-{os.getpid()}")
    cgroup.mkdir()
    try:
        yield cgroup
    finally:
        cgroup.rmdir()


def held_bytes(cgroup: Path) -> int:
    stat = dict(map(str.split, (cgroup / "memory.stat").read_text().splitlines()))
    return sum(int(stat.get(key, 0)) for key in HELD_KEYS)


def cgroup_peak(cgroup: Path, script: str) -> int:
    command = [KTRACE, "-q", "--", "sh", "-c", f"echo $$ >{cgroup}/cgroup.procs; exec {script}"]
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as ktrace:
        while ktrace.poll() is None:
            peak = max(peak, held_bytes(cgroup))
            time.sleep(POLL_S)
    return peak


def measure(context: BenchContext) -> None:
    build = context.googletest()
    rows, errors = [], []
    for jobs in (2, 8):
        with memory_cgroup() as cgroup:
            if not (cgroup / "memory.stat").exists():
                progress("skipped: the cgroups beneath this one have no memory controller")
                return
            shell(build.reset)
            truth = cgroup_peak(cgroup, f"make -C g -j{jobs}")
        peak = ktrace_table("report")["meta"]["peak_memory_bytes"]
        errors.append(peak / truth - 1)
        rows.append([str(jobs), f"{truth / 2**20:.0f}", f"{peak / 2**20:.0f}", f"{errors[-1]:+.1%}"])
    print_table("googletest's peak memory", ["Jobs", "cgroup's, MiB", "ktrace's, MiB", "Error"], rows)
    if any(abs(error) > LIMIT for error in errors):
        raise LimitError(f"a peak is off by over {LIMIT:.0%}")
