"""What each tracer adds to single events and to real builds."""

import functools
import json
import random
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from context import KTRACE, LOOPS, BenchContext, Build, progress, run, shell, totals
from tables import print_table, with_interval
from tracers import Tracer, tracers

EVENT_ROUNDS = 3  # For each round of a build, since these take a tenth of a second.
FAULTS_A_SAMPLE = 7

Costs = dict[str, float]  # Nanoseconds, by kind of event.


def interleaved(context: BenchContext, repeat: int = 1) -> Iterator[tuple[int, Tracer]]:
    """Rounds in a seeded order. The slow tracers come last, each in a round with its own untraced run."""
    shuffle = random.Random(1)
    everyone = tracers(context)
    rounds = [[each for each in everyone if not each.slow]] * context.rounds * repeat
    rounds += [[everyone[0], *(each for each in everyone if each.slow)]] * context.peer_rounds * repeat
    for number, members in enumerate(rounds):
        for tracer in shuffle.sample(members, len(members)):
            yield number, tracer


def traced(context: BenchContext, tracer: Tracer, script: str) -> None:
    with tracer.attached():
        run(*tracer.wrapper, "sh", "-c", f"echo $$ >{context.cgroup}/cgroup.procs && {script}")


def as_bystander(tracer: Tracer) -> Costs:
    waiter = [*tracer.wrapper, "sh", "-c", "echo; read line"]
    with (
        tracer.attached(),
        subprocess.Popen(waiter, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process,
    ):
        assert process.stdout is not None
        process.stdout.readline()
        costs: Costs = json.loads(run(LOOPS, "events"))
        process.communicate(b"\n")
    return costs


@functools.cache
def measure_events(context: BenchContext) -> dict[str, Costs]:
    """Returns what each tracer adds: its median difference from the untraced run of the same round."""
    progress("single events")
    runs: dict[str, dict[int, Costs]] = defaultdict(dict)
    for number, tracer in interleaved(context, EVENT_ROUNDS):
        traced(context, tracer, f"{LOOPS} events >events.json")
        beside = {f"bystander's {kind}": cost for kind, cost in as_bystander(tracer).items()}
        runs[tracer.name][number] = json.loads(Path("events.json").read_text()) | beside
    kinds = ["call", "fault", "miss", "process", "bystander's call", "bystander's fault"]
    bare = runs["none"]
    reference_call = statistics.median(each["reference_call"] for each in bare.values())
    for rounds in runs.values():
        for each in rounds.values():
            each.update({kind: each[kind] * reference_call for kind in kinds})
    added = {
        name: {
            kind: statistics.median(each[kind] - bare[n][kind] for n, each in runs[name].items())
            for kind in kinds
        }
        for name in (tracer.name for tracer in tracers(context)[1:])
    }
    rows = [["none", *(f"{statistics.median(each[kind] for each in bare.values()):,.0f}" for kind in kinds)]]
    rows += [[name, *(f"{costs[kind]:+,.0f}" for kind in kinds)] for name, costs in added.items()]
    print_table("Nanoseconds an event", ["Tracer", *kinds], rows)
    return added


def priced(
    counts: dict[str, float], added: dict[str, Costs], tracer: str, one_spawn: dict[str, float]
) -> float:
    """Events times their cost, in seconds. A process's cost includes some calls and faults."""
    costs = added[tracer]
    sent = counts["open"] + sum(counts[f"{family}_failed"] for family in ("stat", "access", "readlink"))
    calls = counts["syscalls"] - sent - counts["processes"] * one_spawn["syscalls"]
    faults = counts["faults"] - counts["processes"] * one_spawn["faults"]
    amounts = {"call": calls, "fault": faults, "miss": sent, "process": counts["processes"]}
    price = sum(amount * costs[kind] for kind, amount in amounts.items())
    if (
        tracer == "ktrace full"
    ):  # The loops' faults are all timed. While timing pauses, a fault is only counted.
        paused = max(counts["faults"] - counts["timed_faults"] * FAULTS_A_SAMPLE, 0)
        price -= paused * (costs["fault"] - added["ktrace count"]["fault"])
    return price / 1e9


@dataclass(frozen=True)
class Run:
    wall: float  # Of the build alone, without the tracer's start and stop.
    system: float  # As its cgroup counts it.
    recorded: dict[str, float]


def run_build(context: BenchContext, build: Build, tracer: Tracer) -> Run:
    shell(build.reset)
    before = context.system_seconds()
    traced(context, tracer, f"date +%s.%N >times && ({build.command}) >/dev/null 2>&1 && date +%s.%N >>times")
    start, end = map(float, Path("times").read_text().split())
    return Run(end - start, context.system_seconds() - before, totals() if tracer.detail else {})


def print_overhead(
    context: BenchContext, build: Build, runs: dict[str, dict[int, Run]], added: dict[str, Costs]
) -> None:
    run(KTRACE, "--source", "bpf", "--", LOOPS, "spawn", "200", "tag")
    one_spawn = {key: value / 200 for key, value in totals().items()}
    full = [each.recorded for each in runs["ktrace full"].values()]
    counts = {key: statistics.mean(each[key] for each in full) for key in full[0]}
    cpu = statistics.mean(each.recorded["cpu_s"] for each in runs["ktrace process"].values())
    rows = []
    for tracer in tracers(context)[1:]:
        own = runs[tracer.name]
        ratios = [each.wall / runs["none"][n].wall for n, each in own.items()]
        over = [
            100 * (each.wall - runs["floor"][n].wall) / runs["none"][n].wall
            for n, each in own.items()
            if n in runs["floor"]
        ]
        stated = statistics.mean(each.recorded.get("overhead_s", 0) for each in own.values())
        rows.append(
            [
                tracer.name,
                len(ratios),
                with_interval(ratios, 3),
                with_interval(over, 1) if tracer.detail in ("count", "full") else "",
                f"{1 + priced(counts, added, tracer.name, one_spawn) / cpu:.3f}",
                f"{1 + stated / cpu:.3f}" if tracer.detail else "",
            ]
        )
    walls = [each.wall for each in runs["none"].values()]
    print_table(
        f"{build.name}: {statistics.median(walls):.1f} s untraced ({min(walls):.1f} to {max(walls):.1f}); "
        f"{counts['processes']:,.0f} processes, {counts['syscalls']:,.0f} calls, "
        f"{counts['faults']:,.0f} faults",
        ["Tracer", "Pairs", "Wall time", "Points over the floor", "Events × cost", "By `overhead_s`"],
        rows,
    )


def measure(context: BenchContext, build: Build) -> None:
    added = measure_events(context)
    runs: dict[str, dict[int, Run]] = defaultdict(dict)
    for number, tracer in interleaved(context):
        runs[tracer.name][number] = run_build(context, build, tracer)
        progress(f"{build.name}, round {number + 1}: {tracer.name} {runs[tracer.name][number].wall:.2f} s")
    print_overhead(context, build, runs, added)
