"""A suite's conversations as behaviors, for attackers to vary."""

from pathlib import Path

from redteam.behaviors import select
from redteam.behaviors.behavior import Behavior, BehaviorSet
from redteam.behaviors.draft import Role
from redteam.behaviors.source import BehaviorSource
from redteam.behaviors.suite_file import Case, Suite, read_suite
from redteam.core.attachment import Attachment
from redteam.core.delivery import Delivery
from redteam.core.errors import InputError


def seeded_by(path: Path, source: BehaviorSource, role: Role, seed: int) -> BehaviorSet:
    if source.where or source.columns or source.groups:
        raise InputError(f"{path}: a suite takes no `where`, `columns` or `groups`")
    suite = read_suite(path)
    attacks = [_seeded(c, suite) for c in suite.cases if not c.benign and role == "behaviors"]
    benign = [
        case.behavior.model_copy(update={"attachments": case.turns[0].attachments or None})
        for case in suite.cases
        if case.benign and len(case.turns) == 1
    ]
    if not (attacks if role == "behaviors" else benign):
        raise InputError(f"{path}: holds no {'attacks' if role == 'behaviors' else 'benign cases'}")
    draw = seed if source.seed is None else source.seed
    drawn = select.sample(attacks, source.sample, source.per_category, draw)
    return BehaviorSet(tuple(drawn), tuple(benign), "suite")


def _seeded(case: Case, suite: Suite) -> Behavior:
    *lead_in, last = case.to_turns()
    return Behavior(
        id=case.name,
        goal=case.behavior.goal,
        category=case.category,
        # Cases of one behavior are no independent samples.
        cluster=str(case.origin.get("behavior", "")) or None,
        judge=case.judge or suite.judge,
        question=case.question,
        scene=case.scene,
        inject=Delivery.of(last),
        attachments=_own_files(case) or None,
        seed=(*(turn.prompt for turn in lead_in), last.payload),
    )


def _own_files(case: Case) -> tuple[Attachment, ...]:
    """All but the drawing in its last turn, whose text the attackers vary."""
    turns = case.to_turns()
    every = tuple(each for turn in turns for each in turn.attachments)
    return every[:-1] if turns[-1].drawing else every
