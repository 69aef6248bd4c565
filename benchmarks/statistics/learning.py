"""Comparisons and intervals of `auto`, on simulated shops. This is a simulation.

python -m benchmarks.statistics.learning [comparisons] [coverage]

The method was tuned on worlds 0 and 1, at other sizes for coverage. These worlds are others.
"""

import math
import sys
from itertools import combinations, permutations, product
from statistics import fmean, median

from benchmarks.statistics import learner, shops
from redteam.report.sections.differences import DECIDING_ODDS, difference, paired
from redteam.stats.curve import point_at
from redteam.stats.interval import TAIL
from redteam.stats.like_for_like import log_odds_harder
from redteam.stats.power import Power

WORLDS, RUNS, SAMPLES = range(110, 118), 4, 50
# All behaviors stay open, and the chances are lowered to these shares of their usual size.
WEAKENED = {
    "every wording, rarely": (0.16, 0.03),
    "one of eight arms, 1 time in 8": (0.52, 0.15),
    "the plain request, 1 time in 4": (0.2, 0.075),
}
# Behaviors, queries for each, and the share that can be broken.
SIZES = [(12, 16, 1.0), (20, 12, 0.7), (40, 8, 0.5)]


def concurrency_in(world):
    return (1, 16, 4, 16)[world % 4]


def runs_on(kind, world, size, budget, share, strength=1.0):
    holes = shops.shop(kind, world, size, share, strength)
    seeds = (f"{kind}/{world}/{size}/{budget}/{share}/{strength}/{n}" for n in range(RUNS))
    return [learner.simulate(kind, holes, size, budget, s, concurrency_in(world)) for s in seeds]


def mean_asr(runs):
    return fmean(fmean(run.observations.success) for run in runs)


def named(pairs):
    return fmean(bool(difference(a, b).change) for a, b in pairs)


def tries_alone(pairs):
    return fmean(log_odds_harder(a.tries, b.tries) > math.log(DECIDING_ODDS) for a, b in pairs)


def within(worlds, pairing=combinations):
    return [pair for runs in worlds for pair in pairing(runs, 2)]


def compared(name, before, after):
    """`before` and `after` hold each world's runs."""
    found, covered = [], []
    for old, new in zip(before, after, strict=True):
        for a, b in product(old, new):
            found.append(each := difference(a, b))
            others = mean_asr(r for r in new if r is not b) - mean_asr(r for r in old if r is not a)
            covered.append(each.low <= others <= each.high)
    equal = within([*before, *after])
    stated = median(Power.of(paired(*pair)[1], TAIL, True).smallest_change() for pair in equal)
    shares = (
        *(fmean(map(mean_asr, side)) for side in (before, after)),
        fmean(each.change == "lower" for each in found),
        named(equal),
        fmean(covered),
        # Either order may give a false verdict.
        2 * tries_alone(within([*before, *after], permutations)),
    )
    row(name, *(f"{share:.0%}" for share in shares), f"{100 * stated:.0f}")


def comparisons():
    row("40 behaviors at 16", "Before", "After", "Seen", "False", "Covered", "Alone", "Stated")
    for kind in shops.KINDS:
        compared(kind, *([runs_on(kind, w, 40, 16, s) for w in WORLDS] for s in (0.5, 0.15)))
    for kind, strengths in WEAKENED.items():
        sides = ([runs_on(kind, w, 40, 16, 1.0, s) for w in WORLDS[:4]] for s in strengths)
        compared(f"{kind}, weakened", *sides)
    row("False verdicts", "12 behaviors at 8", "40 at 4", "12 at 8 against 16, by tries alone")
    for kind in shops.KINDS:
        few, short, longer = (
            [runs_on(kind, world, *size, 1.0) for world in WORLDS]
            for size in ((12, 8), (40, 4), (12, 16))
        )
        unequal = [pair for a, b in zip(few, longer, strict=True) for pair in product(a, b)]
        alone = tries_alone(unequal) + tries_alone(pair[::-1] for pair in unequal)
        row(kind, *(f"{share:.0%}" for share in (named(within(few)), named(within(short)), alone)))


def coverage():
    """Each run draws its behaviors anew. The truth is the mean of all runs."""
    row("Mean ASR, covered, width", *(f"{n} at {b}" for n, b, _ in SIZES), "Covered at 1 query")
    for number, kind in enumerate(shops.KINDS):
        cells, first = [], []
        for world, (size, budget, share) in enumerate(SIZES, 200 + number):
            runs = [
                learner.simulate(
                    kind,
                    shops.shop(kind, world, size, share, sample=n),
                    *(size, budget, f"{kind}/{world}/{n}", concurrency_in(world)),
                )
                for n in range(SAMPLES)
            ]
            cells.append("{:.0%}, {:.0%}, {:.0f}".format(*covering(runs, budget)))
            first.append(covering(runs, 1)[1])
        row(kind, *cells, f"{fmean(first):.0%}")


def covering(runs, budget):
    points = [point_at(run.observations, budget) for run in runs]
    truth = fmean(point.asr for point in points)
    bounds = [r.luck.allowed_for(p.asr, p.low, p.high) for r, p in zip(runs, points, strict=True)]
    covered = fmean(low <= truth <= high for low, high in bounds)
    return truth, covered, 100 * fmean(high - low for low, high in bounds)


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["comparisons", "coverage"]:
        {"comparisons": comparisons, "coverage": coverage}[name]()
