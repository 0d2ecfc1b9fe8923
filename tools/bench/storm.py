"""The memory of an always-on recorder under a storm of processes."""

import shutil
import subprocess
import time
from pathlib import Path

from context import LOOPS, BenchContext, ktrace_table
from scale import held_bytes
from tables import print_table
from tracers import ktrace_live

BUILDERS = 2


def measure(context: BenchContext) -> None:
    """Packages of a thousand processes each, so that runs come and go too."""
    packages = context.processes // 1000
    script = f"""echo $$ >{context.cgroup}/cgroup.procs
        for n in $(seq {packages}); do {LOOPS} spawn 999 "$0-$n" "recipes/p$0-$n.toml"; done"""
    held = []
    shutil.rmtree("segments", ignore_errors=True)
    with ktrace_live(context, "full", "segments", "--prometheus", "ktrace.prom").attached() as pid:
        assert pid is not None
        builders = [subprocess.Popen(["sh", "-c", script, str(number)]) for number in range(BUILDERS)]
        while any(builder.poll() is None for builder in builders):
            held.append(held_bytes(pid) / 2**20)
            time.sleep(0.1)
    began = time.monotonic()
    table = ktrace_table("report", "segments", "--by", "package")
    row = [
        f"{sum(row['processes'] for row in table['rows']):,}",
        table["meta"]["lost"],
        len(table["meta"]["recordings"]),
        *(f"{max(held[: max(len(held) * tenths // 10, 1)]):.1f}" for tenths in (1, 5, 10)),
        f"{sum(path.stat().st_size for path in Path('segments').iterdir()) / 2**20:.0f}",
        f"{time.monotonic() - began:.1f}",
    ]
    header = [
        "Processes",
        "Lost",
        "Segments",
        "MiB at a tenth",
        "At half",
        "At the end",
        "Files, MiB",
        "`report`, s",
    ]
    print_table("`ktrace live` under a storm", header, [row])
