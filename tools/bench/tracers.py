"""The tracers that are compared. Each watches only the command that it wraps, or the benchmark's cgroup."""

import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from context import FLOOR, KTRACE, BenchContext, progress, run

DETAILS = ["process", "sampled", "light", "lookups", "count", "full"]
PEERS = ["syscount", "bpftrace"]
OTHER_PEERS = ["syscount-timing", "bpftrace-timing", "perf-trace", "strace-seccomp", "strace"]


@dataclass(frozen=True)
class Tracer:
    name: str
    wrapper: tuple[str, ...] = ()
    daemon: tuple[str, ...] = ()
    ready: str = ""  # What the daemon prints once it is attached.
    slow: bool = False  # It takes seconds, so it gets rounds of its own.
    detail: str = ""  # If it is ktrace.

    @contextmanager
    def attached(self) -> Iterator[int | None]:
        """Yields the daemon's pid, if there is a daemon."""
        if not self.daemon:
            yield None
            return
        with subprocess.Popen(
            self.daemon, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as daemon:
            try:
                assert daemon.stdout is not None
                said = ""
                while not (line := daemon.stdout.readline()).startswith(self.ready):
                    if not line:
                        raise subprocess.CalledProcessError(daemon.wait(), self.daemon, stderr=said)
                    said += line
                yield daemon.pid
                if daemon.poll() is not None:  # It would have looked cheap.
                    raise subprocess.CalledProcessError(
                        daemon.wait(), self.daemon, stderr=daemon.stdout.read()
                    )
            finally:
                daemon.send_signal(signal.SIGINT)
                daemon.communicate()


BASELINE = Tracer("none")
SECOND_BASELINE = Tracer("none-again")  # Shows what the method finds where there is nothing.
FLOOR_ARM = Tracer("floor", (FLOOR,))


def ktrace(detail: str) -> Tracer:
    wrapper = (KTRACE, "-q", "--source", "bpf", "--detail", detail, "--")
    return Tracer(detail, wrapper, slow=detail == "lookups", detail=detail)


def ktrace_live(context: BenchContext, detail: str, folder: str = "segments", *options: str) -> Tracer:
    daemon = (KTRACE, "live", "-o", folder, "--source", "bpf", "--detail", detail, *options)
    daemon += ("--cgroup", str(context.cgroup))
    return Tracer(detail, daemon=daemon, ready="ready", slow=detail == "lookups", detail=detail)


def peers(context: BenchContext) -> list[Tracer]:
    def bpftrace(name: str, script: str) -> Tracer:
        script = script.replace("OURS", f"cgroup == {context.cgroup.stat().st_ino}")
        script += ' interval:ms:100 /!@told/ { @told = 1; printf("ready\\n"); }'
        return Tracer(name, daemon=("bpftrace", "-B", "line", "-e", script), ready="ready", slow=True)

    def syscount(name: str, *options: str) -> Tracer:
        daemon = ("stdbuf", "-oL", "/usr/sbin/syscount", "-c", str(context.cgroup), *options)
        return Tracer(name, daemon=daemon, ready="Tracing", slow=True)

    strace = ("strace", "-f", "-c", "-o", "/dev/null")
    return [
        syscount("syscount"),
        syscount("syscount-timing", "-L"),
        bpftrace("bpftrace", "t:raw_syscalls:sys_enter /OURS/ { @calls[comm, args->id] = count(); }"),
        bpftrace(
            "bpftrace-timing",
            "t:raw_syscalls:sys_enter /OURS/ { @start[tid] = nsecs; } "
            "t:raw_syscalls:sys_exit /@start[tid]/ "
            "{ @time[comm, args->id] = sum(nsecs - @start[tid]); delete(@start[tid]); }",
        ),
        Tracer("perf-trace", ("perf", "trace", "-s", "-o", "/dev/null", "--"), slow=True),
        Tracer("strace-seccomp", (*strace, "--seccomp-bpf", "-e", "%file"), slow=True),
        Tracer("strace", strace, slow=True),
    ]


def is_accepted(tracer: Tracer) -> bool:
    """The benchmark also measures older binaries, which have no `light`."""
    if tracer.detail != "light":
        return True
    try:
        with tracer.attached():
            run(*tracer.wrapper, "true")
    except subprocess.CalledProcessError as error:
        progress(f"skipped light, which this ktrace refuses: {error.stderr.strip()}")
        return False
    return True


def chosen(context: BenchContext, offered: Sequence[Tracer], default: Sequence[str]) -> list[Tracer]:
    """Those that --arms names, or else the section's default."""
    return [each for each in offered if each.name in (context.arms or default) and is_accepted(each)]


def extra_arms(context: BenchContext) -> list[Tracer]:
    return [Tracer(name, wrapper) for name, wrapper in context.also]


def wrapping_arms(context: BenchContext) -> list[Tracer]:
    """The two references, which every comparison needs, and then the chosen tracers."""
    offered = [SECOND_BASELINE, *map(ktrace, DETAILS), *peers(context)]
    default = [SECOND_BASELINE.name, *DETAILS, *PEERS]
    return [BASELINE, FLOOR_ARM, *chosen(context, offered, default), *extra_arms(context)]
