"""A live recorder is held up at the worst moment, by a delay that strace puts into one of its calls."""

import time
from pathlib import Path

from harness import rows, wait_until
from live import recording


def test_polling_sees_a_program_that_began_and_fell_asleep_just_after_a_reading(cgroup):
    job = cgroup.start("/usr/bin/dash", "-c", "until [ -e go ]; do :; done; exec /usr/bin/sleep 600")
    proc = Path(f"/proc/{job.pid}")
    wait_until(lambda: (proc / "comm").read_text() == "dash\n")
    delay = ["-P", proc / "stat", "-e", "trace=pread64", "-e", "inject=pread64:delay_exit=500ms"]
    with recording(
        *cgroup.flags, "--source", "proc", "--poll-ms", "1", under=["strace", "-Dfo", "log", *delay]
    ):
        wait_until(lambda: Path("log").read_text().count("DELAYED") >= 3)
        Path("go").touch()
        wait_until(lambda: (proc / "comm").read_text() == "sleep\n")
        time.sleep(1)
    job.kill()
    job.wait()
    assert [row["name"] for row in rows("process", "rec")] == ["dash", "sleep"]
