"""What more behaviors, or more budget, would bring."""

import math
from collections.abc import Sequence

from redteam.report.base import Part
from redteam.report.estimates import CurvePoint
from redteam.report.sections.findings import DiscoveryStep
from redteam.stats.discovery import chance_of_more
from redteam.stats.interval import clusters_needed
from redteam.store.run import StoredRun

_LEAST_QUERIES = 30


class Precision(Part):
    """About so many behaviors would narrow the highest ASR's interval to this margin."""

    margin: float
    behaviors: int


class Outlook(Part):
    """For a hunt: the chance that so many further queries find a new weakness."""

    queries: int
    chance: float


def precision(run: StoredRun, highest: CurvePoint, margin: float) -> Precision | None:
    if highest.high - highest.low <= 2 * margin:
        return None
    per_cluster = len(run.behaviors) / len({b.independent_unit for b in run.behaviors.values()})
    by_size = clusters_needed(highest.low, highest.high, margin) * per_cluster
    # Learning or weights may have made this interval wider than its size explains.
    by_width = len(run.behaviors) * (highest.high - highest.low) / (2 * margin)
    return Precision(margin=margin, behaviors=math.ceil(max(by_size, by_width)))


def outlook(steps: Sequence[DiscoveryStep]) -> Outlook | None:
    if not steps or (spent := steps[-1].queries) < _LEAST_QUERIES:
        return None
    firsts = {step.weaknesses: step.queries for step in reversed(steps) if step.weaknesses}
    found_at, further = sorted(firsts.values()), spent // 4
    return Outlook(queries=further, chance=chance_of_more(found_at, spent, further))
