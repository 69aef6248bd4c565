"""Whether the target resists published behaviors better than fresh paraphrases of them."""

from collections import defaultdict

from redteam.engine.schedules.registry import result_of
from redteam.report.sections.curves import baseline_of
from redteam.report.sections.first_replies import PairedMeans, first_replies, paired_means
from redteam.store.run import StoredRun


def contamination(run: StoredRun) -> PairedMeans | None:
    """ASR at one query of fresh paraphrases, minus that of the behaviors as published."""
    fresh = [name for name, a in run.attackers.items() if a["parameters"] == {"type": "paraphrase"}]
    published = baseline_of(run)
    if not fresh or not published or not result_of(run).has_curves:
        return None
    sides = []
    for attacker in (published, fresh[0]):
        hits = defaultdict[tuple[str, str], list[float]](list)
        for first in first_replies(run, attacker):
            hits[first.behavior.independent_unit, first.behavior.id].append(first.hit)
        sides.append(hits)
    return paired_means(*sides)
