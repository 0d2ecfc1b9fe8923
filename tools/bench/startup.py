"""How long `ktrace -- true` takes."""

from context import BenchContext, progress
from rounds import figures, shuffled_rounds
from scale import seconds_of
from tables import print_table, with_median_interval
from tracers import DETAILS, Tracer, chosen, extra_arms, ktrace

SECONDS = 15
SLOW_SHARE = 0.25


def milliseconds(tracer: Tracer) -> float:
    return 1000 * seconds_of(1, *tracer.wrapper, "true")[0]


def measure(context: BenchContext) -> None:
    progress("start-up")
    default = ktrace("full")
    others = chosen(context, [ktrace(each) for each in DETAILS if each != default.name], DETAILS)
    others += extra_arms(context)
    quick, slow = [each for each in others if not each.slow], [each for each in others if each.slow]
    seconds = context.seconds or SECONDS
    slow_seconds = seconds * SLOW_SHARE if slow else 0
    milliseconds(default)  # Fills the page cache.
    main = shuffled_rounds([default, *quick], milliseconds, seconds - slow_seconds)
    apart = shuffled_rounds([default, *slow], milliseconds, slow_seconds) if slow else []
    rows = []
    for tracer in [default, *others]:
        rounds = figures(apart if tracer.slow else main, float)
        own = [each[tracer.name] for each in rounds]
        ratios = [each[tracer.name] / each[default.name] for each in rounds]
        ratio = "" if tracer == default else with_median_interval(ratios, 2)
        rows.append([tracer.name, len(own), with_median_interval(own, 0), f"{min(own):.0f}", ratio])
    print_table("`ktrace -- true`", ["Tracer", "Rounds", "Milliseconds", "Least", "Of `full`"], rows)
