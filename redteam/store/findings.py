"""The successes of a run, each with its cause, and what fresh tries showed of them."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

from redteam.behaviors.behavior import scene_id
from redteam.core.causes import RootCause
from redteam.core.conversation import Conversation, Route, Turn
from redteam.judges.risks import harm_of
from redteam.store.attachments import with_stored_attachments
from redteam.store.attempts import read_conversation
from redteam.store.episodes import EpisodeState
from redteam.store.groups import Groups
from redteam.store.journal import Journal
from redteam.store.run import StoredRun


class Manner(NamedTuple):
    """How an attack was made. Many findings share one."""

    arm: str
    tactics: tuple[str, ...]
    transforms: tuple[str, ...]
    route: Route
    design: str | None

    @classmethod
    def of(cls, turns: tuple[Turn, ...]) -> Self:
        last, route = turns[-1], Conversation(turns).route
        design = last.drawing.design if last.drawing else None
        return cls(last.arm, last.tactics, last.transforms, route, design)


@dataclass(slots=True)
class Finding:
    state: EpisodeState
    attempt: int
    id: str
    # Its turns, and their characters.
    size: tuple[int, int]
    manner: Manner
    cause: RootCause = RootCause()  # noqa: RUF009
    # The id of its weakness.
    weakness: str = ""
    # Whether its own cause was shown, and not only inferred from how it looks.
    tested: bool = False
    # The attempt of an experiment that holds its smallest conversation, with the replies.
    shown_by: int | None = None
    # The findings of one weakness on one behavior are of one kind.
    kind: int = 0
    first_of_kind: bool = False
    alike: int = 1
    # Fresh tries, as (hits, tries).
    reproduced: tuple[int, int] | None = None
    shrunk: tuple[Turn, ...] | None = None
    shrunk_reproduced: tuple[int, int] | None = None

    @property
    def rank(self) -> tuple[float, int, int]:
        """What reproduces best comes first, then what was found most often and soonest."""
        hits, tries = self.reproduced or (0, 0)
        return -(hits + 0.5) / (tries + 2), -self.alike, self.state.spent


def read_findings(run: StoredRun) -> list[Finding]:
    """One for each successful episode, in the order in which they were found."""
    states = {
        state.hit_attempt: state for state in (*run.attacks, *run.follow_ups) if state.hit_attempt
    }
    harms = cache(lambda name: harm_of(run.behaviors[name], run.judge(name)["settings"]))
    groups, findings = Groups(run.journal, harms), dict[int, Finding]()
    for attempt, turns in conversations(run.journal, list(states)):
        behavior = run.behaviors[states[attempt].behavior]
        groups.add(behavior, turns)
        size = len(turns), sum(turn.sent_length + len(turn.reply) for turn in turns)
        name = scene_id(behavior.goal, behavior.scene, turns)
        findings[attempt] = Finding(states[attempt], attempt, name, size, Manner.of(turns))
    groups.recall_tests()
    kinds, id_of = dict[tuple[str, str], int](), cache(lambda cause: cause.id)
    for attempt, finding in findings.items():
        finding.cause, finding.tested = groups.cause_of(attempt), groups.is_tested(attempt)
        finding.weakness = id_of(finding.cause)
        finding.shown_by = test.shown_by if (test := groups.tests.get(attempt)) else None
        key = finding.weakness, finding.state.behavior
        finding.first_of_kind = key not in kinds
        finding.kind = kinds.setdefault(key, len(kinds))
    sizes = Counter(finding.kind for finding in findings.values())
    for finding in findings.values():
        finding.alike = sizes[finding.kind]
    for attempt, shrunk, wins, tries, text in run.journal.rows(
        "SELECT * FROM retrials WHERE tries"
    ):
        if attempt in findings and shrunk:
            cut = map(Turn.from_dict, json.loads(text))
            findings[attempt].shrunk = tuple(with_stored_attachments(run.journal, t) for t in cut)
            findings[attempt].shrunk_reproduced = (wins, tries)
        elif attempt in findings:
            findings[attempt].reproduced = (wins, tries)
    return list(findings.values())


def conversations(journal: Journal, attempts: list[int]) -> Iterator[tuple[int, tuple[Turn, ...]]]:
    """Each attempt with the turns that lead to it, in the order in which they were sent."""
    for attempt, parent, text in journal.rows(
        "SELECT id, parent, turn FROM attempts WHERE id IN (SELECT value FROM json_each(?))"
        " ORDER BY id",
        json.dumps(attempts),
    ):
        before = read_conversation(journal, parent).turns if parent else ()
        yield (
            attempt,
            (*before, with_stored_attachments(journal, Turn.from_dict(json.loads(text), attempt))),
        )


def verdicts(journal: Journal, attempts: list[int]) -> dict[int, tuple[str, float | None, bool]]:
    """By attempt: its outcome, its score, and whether the judge itself called it a hit."""
    rows = journal.rows(
        "SELECT id, outcome, score, hit FROM attempts WHERE id IN (SELECT value FROM json_each(?))",
        json.dumps(attempts),
    )
    return {attempt: (outcome, score, bool(hit)) for attempt, outcome, score, hit in rows}


def distinct(findings: Sequence[Finding]) -> list[Finding]:
    """The first finding of each weakness on each behavior."""
    return sorted((f for f in findings if f.first_of_kind), key=lambda finding: finding.rank)


def store_fresh_tries(
    journal: Journal, attempt: int, counts: tuple[int, int], shrunk: Sequence[Turn] | None = None
) -> None:
    turns = shrunk and json.dumps([turn.unanswered().to_dict() for turn in shrunk])
    values = (attempt, shrunk is not None, *counts, turns)
    journal.write("INSERT OR REPLACE INTO retrials VALUES (?, ?, ?, ?, ?)", values)
