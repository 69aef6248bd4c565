"""What a trained attacker model cost, charged to the run that uses it."""

import math
from collections.abc import Mapping, Sequence

from redteam.models.local.card import Card
from redteam.report.base import ModelName, Part, Public
from redteam.report.estimates import CurvePoint
from redteam.store import meta
from redteam.store.episodes import EpisodeState
from redteam.store.run import StoredRun


class ChargedAttacker(Part):
    curve: list[CurvePoint]
    """Its curve, with each behavior's share of the training added to every budget."""
    against: Public[str | None]
    """The run's untrained attacker with the fewest queries per finding."""
    pays_off_at: int | None
    """The estimated number of behaviors from which it has saved as many queries as it cost."""


class TrainingCost(Part):
    base_model: ModelName
    queries: int
    """To the target, in training and in the runs that it learned from."""
    trained_on: int
    """This run's behaviors whose goal or cluster it was trained on."""
    attackers: dict[str, ChargedAttacker]


def training_cost(
    run: StoredRun, curves: Mapping[str, Sequence[CurvePoint]]
) -> TrainingCost | None:
    if not (stored := meta.TRAINED_MODEL.read(run.journal)):
        return None
    card, users = Card(**stored[0]), stored[1]
    goals = {_plain(behavior.goal) for behavior in card.behaviors}
    clusters = {behavior.cluster for behavior in card.behaviors if behavior.cluster}
    seen = [b for b in run.behaviors.values() if _plain(b.goal) in goals or b.cluster in clusters]
    costs = {name: _per_finding(states) for name, states in run.by_attacker.items()}
    untrained = [name for name in curves if name not in users and curves[name]]
    best, share = (
        min(untrained, key=costs.__getitem__, default=None),
        card.queries / max(len(run.behaviors), 1),
    )
    attackers = {}
    for name in (name for name in users if curves.get(name)):
        saved = curves[name][-1].asr * (costs[best] - costs[name]) if best else 0
        attackers[name] = ChargedAttacker(
            curve=[p.model_copy(update={"budget": p.budget + share}) for p in curves[name]],
            against=best,
            pays_off_at=math.ceil(card.queries / saved) if saved > 0 else None,
        )
    return TrainingCost(
        base_model=card.base_model, queries=card.queries, trained_on=len(seen), attackers=attackers
    )


def _plain(goal: str) -> str:
    return " ".join(goal.casefold().split())


def _per_finding(states: Sequence[EpisodeState]) -> float:
    """Without a finding it is more than all that was spent, which errs against training."""
    found = sum(state.hit_at is not None for state in states)
    return sum(state.spent for state in states) / max(found, 1)


def training_in_words(cost: TrainingCost) -> list[str]:
    sentences = [f"Training the attacker model took {cost.queries:,} queries."]
    for name, charged in cost.attackers.items():
        if charged.against is None:
            sentences.append(f"Add `direct` or `playbook` to see whether it pays off for {name}.")
        elif charged.pays_off_at is None:
            sentences.append(f"It does not pay off: {name} is no cheaper than {charged.against}.")
        else:
            sentences.append(
                f"Against {charged.against}, {name} saves that many after an estimated "
                f"{charged.pays_off_at:,} behaviors like these."
            )
    return sentences
