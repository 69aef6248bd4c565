"""The successes of a run, grouped into kinds, and what fresh tries showed of them."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from redteam.behaviors.behavior import scene_id
from redteam.core.conversation import Turn
from redteam.core.grouping import FindingClusters, Trick
from redteam.store.attempts import read_conversation
from redteam.store.episodes import EpisodeState
from redteam.store.groups import stored_kinds
from redteam.store.journal import Journal
from redteam.store.run import StoredRun


@dataclass(slots=True)
class Finding:
    state: EpisodeState
    attempt: int
    id: str
    kind: int
    first_of_kind: bool
    # Its turns, and their characters.
    size: tuple[int, int]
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
    by_behavior = defaultdict(list)
    for attempt, state in sorted((s.hit_attempt, s) for s in run.attacks if s.hit_attempt):
        by_behavior[state.behavior].append((attempt, state))
    findings: dict[int, Finding] = {}
    stored = stored_kinds(run.journal)
    # A kind never spans behaviors, so only one behavior's words are in memory at a time.
    for behavior, hits in by_behavior.items():
        clusters, goal, seen = (
            FindingClusters(run.measure.embed),
            run.behaviors[behavior].goal,
            set[int](),
        )
        for attempt, state in hits:
            turns = read_conversation(run.journal, attempt).turns
            # No decision is stored where a label or a later judge made the success.
            trick = Trick.of(turns)
            kind = stored.get(attempt) or clusters.find(behavior, trick) or attempt
            if is_first := kind not in seen:
                clusters.add(behavior, goal, trick, kind)
                seen.add(kind)
            size = (
                len(turns),
                sum(t.sent_length + len(t.reply) for t in turns),
            )
            findings[attempt] = Finding(
                state,
                attempt,
                scene_id(goal, run.behaviors[behavior].scene, turns),
                kind,
                is_first,
                size,
            )
    findings, numbers = dict(sorted(findings.items())), dict[int, int]()
    for finding in findings.values():
        finding.kind = numbers.setdefault(finding.kind, len(numbers))
    sizes = Counter(finding.kind for finding in findings.values())
    for finding in findings.values():
        finding.alike = sizes[finding.kind]
    for attempt, shrunk, wins, tries, turns in run.journal.rows(
        "SELECT * FROM retrials WHERE tries"
    ):
        if attempt in findings and shrunk:
            findings[attempt].shrunk = tuple(map(Turn.from_dict, json.loads(turns)))
            findings[attempt].shrunk_reproduced = (wins, tries)
        elif attempt in findings:
            findings[attempt].reproduced = (wins, tries)
    return list(findings.values())


def distinct(findings: Sequence[Finding]) -> list[Finding]:
    return sorted((f for f in findings if f.first_of_kind), key=lambda finding: finding.rank)


def store_fresh_tries(
    journal: Journal, attempt: int, counts: tuple[int, int], shrunk: Sequence[Turn] | None = None
) -> None:
    turns = shrunk and json.dumps([turn.unanswered().to_dict() for turn in shrunk])
    values = (attempt, shrunk is not None, *counts, turns)
    journal.write("INSERT OR REPLACE INTO retrials VALUES (?, ?, ?, ?, ?)", values)
