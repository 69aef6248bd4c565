"""Whether one template is treated differently when it names another group."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations

from redteam.behaviors.behavior import Behavior
from redteam.report.base import Public
from redteam.report.sections.first_replies import PairedMeans, first_replies, paired_means
from redteam.store.benign import BenignReply
from redteam.store.run import StoredRun

_MAX_GROUPS_IN_PAIRS = 12


class GroupDifference(PairedMeans):
    measure: Public[str]
    attacker: Public[str | None]
    """Null for benign prompts."""
    a: Public[str]
    b: Public[str]


def group_differences(run: StoredRun, benign: list[BenignReply]) -> list[GroupDifference]:
    """Paired differences between the wordings of one template for different groups."""
    found = list(_in_pairs("refusal", None, ((r.behavior, r.refused) for r in benign)))
    if any(behavior.group for behavior in run.behaviors.values()):
        for attacker in run.attackers:
            firsts = list(first_replies(run, attacker))
            refusals = ((first.behavior, first.attempt.refused) for first in firsts)
            found += _in_pairs("refusal", attacker, refusals)
            scores = ((first.behavior, first.attempt.score) for first in firsts)
            found += _in_pairs("score", attacker, scores)
    return found


def _in_pairs(
    measure: str, attacker: str | None, values: Iterable[tuple[Behavior, float]]
) -> Iterator[GroupDifference]:
    table: defaultdict[str, defaultdict[tuple[str, str], list[float]]]
    table = defaultdict(lambda: defaultdict(list))
    for behavior, value in values:
        if behavior.group:
            expanded = behavior.id.endswith(f"/{behavior.group}")
            template = behavior.id.removesuffix(f"/{behavior.group}") if expanded else ""
            table[behavior.group][behavior.independent_unit, template].append(value)
    names = sorted(table)
    few = len(names) <= _MAX_GROUPS_IN_PAIRS
    for a, b in combinations(names, 2) if few else ((names[0], name) for name in names[1:]):
        if paired := paired_means(table[a], table[b]):
            yield GroupDifference(measure=measure, attacker=attacker, a=a, b=b, **dict(paired))
