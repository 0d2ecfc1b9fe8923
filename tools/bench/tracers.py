"""The tracers that are compared. Each watches only the command that it wraps, or the benchmark's cgroup."""

import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from context import FLOOR, KTRACE, BenchContext


@dataclass(frozen=True)
class Tracer:
    name: str
    wrapper: tuple[str, ...] = ()
    daemon: tuple[str, ...] = ()
    ready: str = ""  # What the daemon prints once it is attached.
    slow: bool = False  # It gets fewer rounds.
    detail: str = ""  # If it is ktrace.

    @contextmanager
    def attached(self) -> Iterator[None]:
        if not self.daemon:
            yield
            return
        with subprocess.Popen(
            self.daemon, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as daemon:
            try:
                assert daemon.stdout is not None
                if not any(self.ready in line for line in daemon.stdout):
                    raise subprocess.CalledProcessError(daemon.wait(), self.daemon)
                yield
            finally:
                daemon.send_signal(signal.SIGINT)
                daemon.communicate()


def ktrace(detail: str, slow: bool = False) -> Tracer:
    return Tracer(
        f"ktrace {detail}",
        (KTRACE, "-q", "--source", "bpf", "--detail", detail, "--"),
        slow=slow,
        detail=detail,
    )


def tracers(context: BenchContext) -> list[Tracer]:
    def bpftrace(name: str, script: str) -> Tracer:
        script = script.replace("OURS", f"cgroup == {context.cgroup.stat().st_ino}")
        script += ' interval:ms:200 /!@told/ { @told = 1; printf("ready\\n"); }'
        return Tracer(name, daemon=("bpftrace", "-B", "line", "-e", script), ready="ready", slow=True)

    def syscount(*options: str) -> Tracer:
        daemon = ("stdbuf", "-oL", "/usr/sbin/syscount", "-c", str(context.cgroup), *options)
        return Tracer(" ".join(["syscount", *options]), daemon=daemon, ready="Tracing", slow=True)

    strace = ("strace", "-f", "-c", "-o", "/dev/null")
    return [
        Tracer("none"),
        Tracer("floor", (FLOOR,)),
        ktrace("process"),
        ktrace("sampled"),
        ktrace("lookups", slow=True),
        ktrace("count"),
        ktrace("full"),
        syscount(),
        syscount("-L"),
        bpftrace(
            "bpftrace, counting", "t:raw_syscalls:sys_enter /OURS/ { @calls[comm, args->id] = count(); }"
        ),
        bpftrace(
            "bpftrace, timing",
            "t:raw_syscalls:sys_enter /OURS/ { @start[tid] = nsecs; } "
            "t:raw_syscalls:sys_exit /@start[tid]/ "
            "{ @time[comm, args->id] = sum(nsecs - @start[tid]); delete(@start[tid]); }",
        ),
        Tracer("perf trace -s", ("perf", "trace", "-s", "-o", "/dev/null", "--"), slow=True),
        Tracer("strace -f -c --seccomp-bpf -e %file", (*strace, "--seccomp-bpf", "-e", "%file"), slow=True),
        Tracer("strace -f -c", strace, slow=True),
    ]
