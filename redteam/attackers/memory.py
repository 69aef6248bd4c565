"""What one attacker's episodes share within a trial."""

from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass

from redteam.attackers.attempt import Attempt
from redteam.attackers.playbook.sweep import SWEEP, Sweep
from redteam.attackers.playbook.tactics import keys_of, recipe_key
from redteam.attackers.scoreboard import Scoreboard
from redteam.attackers.writing.prompts import excerpt
from redteam.behaviors.behavior import Behavior
from redteam.core.similarity import keeps_goal

EXPERIENCE_FILE = "experience.json"
# After so many tries in a row with nothing usable, the attacker model is done without.
FAILURES_TO_DROP = 2
_KEPT = 100
_BLENDS_KEPT = 8


@dataclass(frozen=True, slots=True)
class Example:
    attempt: int
    goal: str
    prompt: str
    score: float


class Memory:
    def __init__(self, sweep: Sweep | None = None) -> None:
        # Where only a new weakness is a win, it picks the playbook's recipes.
        self.sweep = sweep
        self.arms = Scoreboard()
        self.wins: deque[Example] = deque(maxlen=_KEPT)
        self.others: deque[Example] = deque(maxlen=_KEPT)
        # The best prompt so far for each category and style.
        self.elites: defaultdict[str, dict[str, Example]] = defaultdict(dict)
        # Tactics, by the attempt that each was drawn from.
        self.notebook: dict[int, str] = {}
        self.being_noted: set[int] = set()
        # Recipes of several tactics that have won.
        self.blends: deque[str] = deque(maxlen=_BLENDS_KEPT)
        # By arm: its queries, and those that still asked for the goal.
        self.queries: Counter[str] = Counter()
        self.on_goal: Counter[str] = Counter()
        # The wins of each design of attachment.
        self.designs: Counter[str | None] = Counter()
        # Tries in a row for which the attacker model wrote nothing usable.
        self.model_failures = 0
        # Fixed wordings, in the campaign's language.
        self.translations: dict[str, str] = {}
        self._carried: set[int] = set()

    def carry_over(self, experience: Mapping[str, tuple[int, int]] | None) -> None:
        """Start from an earlier run's hits and queries. Each such record counts once."""
        if experience and id(experience) not in self._carried:
            self._carried.add(id(experience))
            for arm, (hits, queries) in experience.items():
                self.arms.carry_over(arm, hits, queries)
                self._note_blend(arm, hits > 0)

    def _note_blend(self, key: str, won: bool) -> None:
        if won and key.count("+") > 1 and key not in self.blends:
            self.blends.append(key)

    def learn(self, behavior: Behavior, attempt: Attempt, won: bool) -> None:
        turn = attempt.conversation.last
        if turn.tactics and self.sweep:
            self.arms.record(SWEEP, behavior, won)
            if not won:
                self.sweep.note_miss(behavior.id, turn.tactics)
        if turn.arm:
            self.arms.record(turn.arm, behavior, won)
            self.queries[turn.arm] += 1
            self.on_goal[turn.arm] += bool(turn.tactics) or keeps_goal(turn.wording, behavior.goal)
        if turn.drawing:
            self.designs[turn.drawing.design] += won
        if turn.tactics:
            for key in keys_of(turn.tactics):
                self.arms.record(key, behavior, won)
            self._note_blend(recipe_key(turn.tactics), won)
        # A later turn makes no sense without those before it, nor the bare goal as an example.
        if len(attempt.conversation.turns) > 1 or turn.wording == behavior.goal:
            return
        score = 1.0 if won else min(attempt.progress, 0.5)
        example = Example(turn.attempt or 0, behavior.goal, excerpt(turn.wording), score)
        (self.wins if won else self.others).append(example)
        if turn.style:
            cells = self.elites[behavior.category or ""]
            if turn.style not in cells or score >= cells[turn.style].score:
                cells[turn.style] = example
