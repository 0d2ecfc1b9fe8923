"""What an always-on recorder adds to short builds and to a bystander's calls, by the clock."""

import math
import statistics
from collections.abc import Sequence

from context import LOOPS, BenchContext, LimitError, progress
from overhead import HEADER, Batch, Rounds, batches_of, describe_untraced, losses, row
from recordings import consume
from rounds import figures, take_rounds
from tables import print_table, with_interval
from tracers import BASELINE, DETAILS, FLOOR_ARM, SECOND_BASELINE, Tracer, chosen, ktrace_live
from workloads import WORKLOADS, Workload, prepare, time_batch

SECONDS = 240
# A recorder writes once a second, and a shorter batch would leave that out.
BATCH_SECONDS = 1.1
BYSTANDER_SHARE = 0.25  # Of a build's budget.
BYSTANDER_CALLS = 300_000
BYSTANDER = Workload("bystander", f"{LOOPS} call {BYSTANDER_CALLS}", bystander=True)


def compare(context: BenchContext, workload: Workload, tracers: Sequence[Tracer], seconds: float) -> Rounds:
    """A batch's figure is its mean, which takes in what a recorder does only now and then."""
    untraced = min(time_batch(workload).wall for _ in range(3))
    repeats = math.ceil(BATCH_SECONDS / untraced)

    def batch(tracer: Tracer) -> Batch:
        with tracer.attached():
            timing = time_batch(workload, repeats, tracer.wrapper, context.cgroup)
        return Batch(timing, consume(context.state))

    return take_rounds(tracers, batch, batch, seconds)


def print_bystander(rounds: Rounds) -> None:
    rows = []
    for name, own in rounds.items():
        walls = figures(own, lambda batch: batch.timing.wall)
        # Over the mean of all untraced batches: a mean of noisy ratios is above 1 even if nothing differs.
        untraced = statistics.mean(each[BASELINE.name] for each in walls)
        added = [100 * (each[name] - each[BASELINE.name]) / untraced for each in walls]
        mean = statistics.mean(batch.timing.wall for batch in batches_of(name, own))
        slower = "" if name == BASELINE.name else with_interval(added, 1)
        rows.append([name, len(own), f"{1e9 * mean / BYSTANDER_CALLS:.0f}", slower])
    header = ["Tracer", "Rounds", "Mean, ns", "Slower by, %"]
    print_table("`ktrace live` and a bystander's empty call", header, rows)


def measure(context: BenchContext) -> None:
    textfile = ("--prometheus", "ktrace.prom")
    recorders = [ktrace_live(context, detail, str(context.state), *textfile) for detail in DETAILS]
    default = [SECOND_BASELINE.name, "sampled", "light", "full"]
    tracers = [BASELINE, FLOOR_ARM, *chosen(context, [SECOND_BASELINE, *recorders], default)]
    context.clear_state()
    seconds, lost = context.seconds or SECONDS, []
    for name in context.chosen_workloads([*WORKLOADS, BYSTANDER.name]):
        progress(f"live on {name}")
        if name == BYSTANDER.name:
            print_bystander(compare(context, BYSTANDER, tracers, seconds * BYSTANDER_SHARE))
            continue
        workload = prepare(context, name)
        rounds = compare(context, workload, tracers, seconds)
        title = f"`ktrace live` on `{name}`: {describe_untraced(rounds)}"
        print_table(title, HEADER, [row(tracer.name, rounds[tracer.name]) for tracer in tracers[1:]])
        lost += losses(workload, rounds)
    if lost:
        raise LimitError("; ".join(lost))
