"""What each tracer adds to a single call, fault, failed lookup and process, and to a bystander's."""

import json
import statistics
import subprocess
from operator import itemgetter

from context import LOOPS, BenchContext, progress, run
from rounds import figures, take_rounds
from tables import print_table
from tracers import BASELINE, Tracer, wrapping_arms

SECONDS = 45
KINDS = ["call", "fault", "miss", "process", "bystander's call"]

Costs = dict[str, float]  # As `loops events` prints them: in multiples of its reference call.


def costs_under(context: BenchContext, tracer: Tracer) -> Costs:
    """Runs the loops under the tracer, and then beside it while its command waits."""
    script = f"echo $$ >{context.cgroup}/cgroup.procs && {LOOPS} events && read -r line"
    command = [*tracer.wrapper, "sh", "-c", script]
    with (
        tracer.attached(),
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process,
    ):
        assert process.stdout is not None
        traced = process.stdout.readline()
        beside = json.loads(run(LOOPS, "events"))
        process.communicate(b"\n")
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    costs: Costs = json.loads(traced)
    return costs | {"bystander's call": beside["call"]}


def measure(context: BenchContext) -> None:
    def sample(tracer: Tracer) -> Costs:
        return costs_under(context, tracer)

    progress("single events")
    # A median of short loops would miss the windows in which `light` counts. The `live` section has its mean.
    tracers = [each for each in wrapping_arms(context) if each.detail != "light"]
    rounds = take_rounds(tracers, sample, sample, context.seconds or SECONDS)
    untraced = [each[BASELINE.name][0] for each in rounds[BASELINE.name]]
    reference_ns = statistics.median(each["reference_call"] for each in untraced)

    def added_ns(name: str, kind: str) -> float:
        costs = figures(rounds[name], itemgetter(kind))
        return reference_ns * statistics.median(each[name] - each[BASELINE.name] for each in costs)

    bare = [f"{reference_ns * statistics.median(each[kind] for each in untraced):,.0f}" for kind in KINDS]
    rows = [[BASELINE.name, len(untraced), *bare]]
    for name in (tracer.name for tracer in tracers[1:]):
        rows.append([name, len(rounds[name]), *(f"{added_ns(name, kind):+,.0f}" for kind in KINDS)])
    print_table("Nanoseconds an event", ["Tracer", "Rounds", *KINDS], rows)
