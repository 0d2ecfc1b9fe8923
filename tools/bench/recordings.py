"""Reads a run's losses and `overhead_s` through the SQL views, which is quicker than starting a report."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from workloads import TIMED_PACKAGE


@dataclass(frozen=True)
class Recorded:
    lost: int = 0
    # `overhead_s` in percent of the CPU time that the timed part would have taken without it.
    overhead_percent: float | None = None


def consume(folder: Path) -> Recorded:
    """Reads and deletes the recording of one batch. A tracer other than ktrace leaves none."""
    path = next(folder.rglob("*.db"), None)
    if path is None:
        return Recorded()
    with closing(sqlite3.connect(path)) as database:
        lost, overhead = database.execute("SELECT lost, overhead_s FROM recording").fetchone()
        rows = database.execute("SELECT name, cpu_s, overhead_s FROM packages").fetchall()
    path.unlink()
    timed = next((row for row in rows if row[0] == TIMED_PACKAGE), None)
    if overhead is None or timed is None:
        return Recorded(lost)
    # The recording's figure includes the warm-up. The rows' own figures say how much of it to leave out.
    in_rows = sum(row[2] or 0 for row in rows)
    overhead *= timed[2] / in_rows if in_rows else timed[1] / sum(row[1] for row in rows)
    return Recorded(lost, 100 * overhead / (timed[1] - overhead))
