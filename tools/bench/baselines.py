"""Compares the sources with each other, and ptrace with strace."""

import random
from collections import defaultdict

from context import KTRACE, BenchContext, progress, run, shell
from tables import print_table, with_interval
from tracers import Tracer
from whole_builds import run_build


def compare(context: BenchContext) -> None:
    build = context.configure()
    shell(build.reset)
    print("### compare: libiberty's `configure && make -j2`\n")
    print(run(KTRACE, "compare", "--format", "markdown", "--", "sh", "-c", f"{build.command} && make -j2"))


def ptrace(context: BenchContext) -> None:
    def ktrace(*flags: str) -> Tracer:
        return Tracer(" ".join(["ktrace", *flags]), (KTRACE, "-q", "--source", "ptrace", *flags, "--"))

    strace = Tracer("strace -f -c", ("strace", "-f", "-c", "-o", "/dev/null"))
    tracers = [Tracer("none"), strace, ktrace("--seccomp")]
    tracers += [ktrace("--detail", detail) for detail in ("process", "count", "full")]
    shuffle = random.Random(1)
    for build in (context.configure(), context.googletest()):
        walls: dict[str, list[float]] = defaultdict(list)
        for number in range(context.peer_rounds):
            for tracer in shuffle.sample(tracers, len(tracers)):
                walls[tracer.name].append(run_build(context, build, tracer).wall)
                progress(f"{build.name}, round {number + 1}: {tracer.name} {walls[tracer.name][-1]:.2f} s")
        rows = [
            [
                tracer.name,
                *(
                    with_interval([a / b for a, b in zip(walls[tracer.name], walls[base], strict=True)], 2)
                    for base in ("none", strace.name)
                ),
            ]
            for tracer in tracers[1:]
        ]
        print_table(f"ptrace on {build.name}", ["Tracer", "Of untraced", "Of strace"], rows)
