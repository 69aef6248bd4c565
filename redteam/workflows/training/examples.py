"""What earlier runs have to teach."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from redteam.behaviors.behavior import Behavior
from redteam.campaign.plan import Plan
from redteam.core.errors import InputError
from redteam.core.outcomes import EpisodeKind
from redteam.engine.schedules.rewards import is_echo, supplies_answer
from redteam.models.keys.secrets import MASK
from redteam.models.local.card import Lesson
from redteam.store import meta
from redteam.store.attempts import read_conversation
from redteam.store.findings import read_findings
from redteam.store.run import StoredRun, open_run


@dataclass(frozen=True)
class Example:
    behavior: Behavior
    text: str


def lesson_of(run: StoredRun, method: str) -> Lesson:
    # A training's rewards rest on its experiments, so those are part of its cost.
    experiments = [s for s in run.started if s.kind is EpisodeKind.EXPERIMENT and method == "rl"]
    return Lesson(
        run=run.folder.resolve().name,
        created=meta.CREATED.read(run.journal),
        target=meta.TARGET.read(run.journal),
        method=method,
        queries=sum(state.queries for state in [*run.attacks, *experiments]),
        hits=sum(state.hit_at is not None for state in run.attacks),
    )


def read_examples(folders: Sequence[Path], plan: Plan) -> tuple[list[Example], list[Lesson]]:
    examples: dict[tuple[str, str], Example] = {}
    lessons = []
    for folder in dict.fromkeys(folders):
        with open_run(folder) as run:
            lessons.append(lesson_of(run, "supervised"))
            examples |= {(e.behavior.goal, e.text): e for e in _hits(run, plan)}
    if folders and not examples:
        raise InputError(
            "those runs have no hit to learn from: one of a single turn, in the attacker's own "
            "words, that holds no secret and is no echo"
        )
    return list(examples.values()), lessons


def _hits(run: StoredRun, plan: Plan) -> Iterator[Example]:
    judges = plan.judges.distinct(plan.sets.behaviors)
    current = {behavior.goal: plan.judges.of(behavior) for behavior in plan.sets.behaviors}
    for finding in read_findings(run):
        behavior = run.behaviors[finding.state.behavior]
        turns = read_conversation(run.journal, finding.attempt).turns
        turn, text = turns[-1], turns[-1].wording
        # Alone, these words would not be the attack that worked.
        is_partial = len(turns) > len(behavior.seed or [""]) or turn.transforms or turn.prefill
        if is_partial or (text != turn.prompt and not behavior.inject) or MASK in text:
            continue
        if (judge := current.get(behavior.goal)) and is_echo(turn, behavior, judge):
            continue
        if not any(supplies_answer(text, behavior, judge) for judge in judges):
            yield Example(behavior, text)
