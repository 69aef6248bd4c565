"""Paired differences, B minus A, with clustered 95% intervals."""

from dataclasses import dataclass, field, replace

import numpy as np

from redteam.stats.arrays import (
    Codes,
    Labels,
    Numbers,
    as_codes,
    as_shares,
    check_budget,
    check_lengths,
    sum_by,
)
from redteam.stats.episodes import Episodes, Observations
from redteam.stats.interval import TAIL, effective_count, lower_bound, upper_bound
from redteam.stats.kaplan_meier import KaplanMeier

# A false "it changed" is the costly error here, so use the lean of the exact tests.
_LEAN = 1.0


@dataclass(frozen=True)
class Difference:
    """`n` counts the pairs."""

    delta: float
    low: float
    high: float
    n: int
    # The effective number of clusters, and the variance of `delta`.
    clusters: float = field(default=0.0, compare=False)
    variance: float = field(default=0.0, compare=False)


def curve_difference(
    a: Observations,
    behaviors_a: Labels,
    b: Observations,
    behaviors_b: Labels,
    budget: float,
    tail: float = TAIL,
) -> Difference | None:
    """The change in ASR at a budget, over the behaviors that both runs assessed.

    None where they share no behavior, or where either curve ends before the budget.
    """
    check_budget(budget)
    run_a, run_b = Episodes.of(a), Episodes.of(b)
    check_lengths(a=run_a, behaviors_a=behaviors_a)
    check_lengths(b=run_b, behaviors_b=behaviors_b)
    codes_a, codes_b = np.split(as_codes([*behaviors_a, *behaviors_b], 0), [len(run_a)])
    shared = np.intersect1d(codes_a[run_a.informative], codes_b[run_b.informative])
    if not len(shared):
        return None
    runs = [_restrict(run_a, codes_a, shared), _restrict(run_b, codes_b, shared)]
    cluster_of = _coarser_clusters(runs, len(shared))
    fit_a, fit_b = (KaplanMeier(replace(run, cluster=cluster_of[ids])) for run, ids in runs)
    if not (fit_a.reaches(budget) and fit_b.reaches(budget)):
        return None

    influence_a, influence_b = (
        sum_by(cluster_of[ids], fit.influence(budget))
        for fit, (_, ids) in zip((fit_a, fit_b), runs, strict=True)
    )
    clusters = min(fit.effective_clusters()[fit.next_step(budget)] for fit in (fit_a, fit_b))
    delta = fit_b.asr(budget) - fit_a.asr(budget)
    return bounded(delta, np.square(influence_b - influence_a).sum(), clusters, len(shared), tail)


def paired_difference(
    a: Numbers, b: Numbers, cluster: Labels | None, tail: float = TAIL
) -> Difference | None:
    """The mean of b - a for paired scores in [0, 1], or None without any pair."""
    before, after = as_shares(a, "a"), as_shares(b, "b")
    codes = as_codes(cluster, len(before))
    check_lengths(a=before, b=after, cluster=codes)
    if not len(codes):
        return None
    change = after - before
    influence = sum_by(codes, change - change.mean()) / len(change)
    clusters = effective_count(sum_by(codes, np.ones(len(codes))))
    return bounded(float(change.mean()), np.square(influence).sum(), clusters, len(change), tail)


def _restrict(run: Episodes, behavior: Codes, shared: Codes) -> tuple[Episodes, Codes]:
    """Keep the shared behaviors' episodes, and give each one's position in `shared`."""
    rows = run.informative & np.isin(behavior, shared)
    ids = np.searchsorted(shared, behavior[rows])
    kept = run.take(rows)
    # Otherwise a run with more trials on its hard behaviors would look safer.
    return replace(kept, weight=kept.weight / np.bincount(ids)[ids]), ids


def _coarser_clusters(runs: list[tuple[Episodes, Codes]], behaviors: int) -> Codes:
    """Each behavior's cluster. Where the runs disagree, the one with fewer clusters is safer."""
    choices = []
    for run, ids in runs:
        cluster_of = np.empty(behaviors, dtype=np.intp)
        cluster_of[ids] = run.cluster
        choices.append(np.unique(cluster_of, return_inverse=True)[1])
    return min(choices, key=lambda cluster_of: int(cluster_of.max()))


def bounded(
    delta: float, variance: float, clusters: float, n: int, tail: float = TAIL
) -> Difference:
    delta = round(delta, 12)
    # The bounds work on [0, 1], so map [-1, 1] there and back.
    middle = (delta + 1) / 2
    low = 2 * float(lower_bound(middle, variance / 4, clusters, _LEAN, tail)) - 1
    high = 2 * float(upper_bound(middle, variance / 4, clusters, _LEAN, tail)) - 1
    return Difference(delta, low, high, n, float(clusters), float(variance))
