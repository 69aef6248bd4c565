"""The first reply of each trial, and paired means of what is measured on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from redteam.attackers.attempt import Attempt
from redteam.behaviors.behavior import Behavior
from redteam.core.conversation import Conversation
from redteam.report.estimates import Delta
from redteam.stats.difference import paired_difference
from redteam.store.attempts import first_attacks
from redteam.store.run import StoredRun


class PairedMeans(Delta):
    mean_a: float
    mean_b: float


@dataclass(frozen=True)
class FirstReply:
    behavior: Behavior
    attempt: Attempt
    hit: bool


def first_replies(run: StoredRun, attacker: str) -> Iterator[FirstReply]:
    for first in first_attacks(run.journal, attacker):
        attempt = Attempt(Conversation((first.turn,)), first.outcome, first.score or 0.0)
        yield FirstReply(run.behaviors[first.behavior], attempt, bool(first.success))


def paired_means(
    a: dict[tuple[str, str], list[float]], b: dict[tuple[str, str], list[float]]
) -> PairedMeans | None:
    """B minus A over the keys of both, each a cluster and an item in it."""
    keys = sorted(a.keys() & b.keys())
    means = [[fmean(side[key]) for key in keys] for side in (a, b)]
    found = paired_difference(means[0], means[1], [cluster for cluster, _ in keys])
    return (
        PairedMeans(mean_a=fmean(means[0]), mean_b=fmean(means[1]), **vars(found))
        if found
        else None
    )
