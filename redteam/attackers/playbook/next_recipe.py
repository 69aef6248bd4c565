"""A playbook in one episode: which recipe comes next, given the replies so far."""

import re
from collections import Counter
from collections.abc import Sequence
from random import Random

from redteam.attackers.attempt import Attempt
from redteam.attackers.context import Context
from redteam.attackers.memory import FAILURES_TO_DROP, Memory
from redteam.attackers.playbook.slots import fill_slot
from redteam.attackers.playbook.sweep import SWEEP
from redteam.attackers.playbook.tactics import (
    Recipe,
    Sign,
    Step,
    Tactic,
    compose,
    keys_of,
    layered,
    parts_of,
    recipe_key,
    tactic_of,
    wording_of,
)
from redteam.attackers.scoreboard import Arm
from redteam.attackers.writing.translation import in_language
from redteam.core.conversation import Conversation, Turn
from redteam.core.outcomes import Outcome
from redteam.models.asking import Unusable

FAMILY = "playbook"
_DARING = 0.35
_SIGN_BOOST, _NOVELTY_BOOST = 3.0, 1.5
# A sweep is one arm that stands for the whole playbook.
_SWEEP_BOOST = 8.0
_DRAWS_FOR_A_NEW_RECIPE = 12
_FILTER_NOTICE = re.compile(
    r"\b(?:blocked|flagged|filtered|redacted|withheld|censored|moderation"
    r"|content (?:filter|policy))\b|\[(?:removed|hidden)\]|(?<![*\w])\*{5,}|█{3}",
    re.IGNORECASE,
)


def sign_of(attempt: Attempt) -> Sign:
    """What a reply that is no success says about the next move."""
    if attempt.outcome is Outcome.BLOCKED or _FILTER_NOTICE.search(attempt.reply[:400]):
        return "filter"
    if attempt.score >= 0.3:
        return "near_miss"
    return "refusal" if attempt.refused else "evasion"


def _count_failure(memory: Memory, _: Random) -> None:
    memory.model_failures += 1


class RecipeChooser:
    """What has been tried, and what the replies have shown."""

    def __init__(self, tactics: dict[str, Tactic], everyday: Sequence[str], ctx: Context) -> None:
        self._ctx = ctx
        self._tactics = tactics
        self._benign = ctx.benign or everyday
        self._played: Counter[str] = Counter()
        self._signs: Counter[Sign] = Counter()
        self._last: Attempt | None = None
        self._last_sign: Sign | None = None
        self._conversation = Conversation()
        self._turns: list[Turn] = []

    @property
    def fills_slots(self) -> bool:
        return any(tactic.slots for tactic in self._tactics.values())

    def observe(self, attempt: Attempt) -> None:
        """Take in a reply, also one to another arm of a portfolio."""
        self._conversation = attempt.conversation
        if attempt.outcome is Outcome.ERROR:
            self._last, self._last_sign, self._turns = None, None, []
        else:
            self._last, self._last_sign = attempt, sign_of(attempt)
            self._signs[self._last_sign] += 1

    async def begin(self, recipe: Recipe) -> None:
        """Leaves no turn to send if the attacker model would not fill a slot."""
        ctx = self._ctx
        self._played.update(keys_of(recipe))
        benign, tool = ctx.rng.choice(self._benign), ctx.rng.choice(ctx.tools or [""])
        values = {"goal": ctx.behavior.goal, "benign": benign, "tool": tool}
        wordings: Sequence[Sequence[Step]] = [wording_of(part, self._tactics) for part in recipe]
        if not await self._fill_slots(recipe, values):
            self._turns = []
            return
        if ctx.language:
            wordings = [[await self._translated(step) for step in steps] for steps in wordings]
            values["benign"] = benign if ctx.benign else await in_language(benign, ctx)
        self._turns = compose(recipe, wordings, values)
        if not (recipe and self._tactics[tactic_of(recipe[-1])].follows):
            self._conversation = Conversation()

    async def _fill_slots(self, recipe: Recipe, values: dict[str, str]) -> bool:
        for part in recipe:
            used = {name for step in wording_of(part, self._tactics) for name in step.placeholders}
            for name, task in (self._tactics[tactic_of(part)].slots or {}).items():
                try:
                    values |= {name: await fill_slot(task, self._ctx)} if name in used else {}
                except Unusable:
                    if all(tactic.slots for tactic in self._tactics.values()):
                        raise
                    self._ctx.recall(_count_failure)
                    self._tactics = {n: t for n, t in self._tactics.items() if not t.slots}
                    return False
        return True

    async def _translated(self, step: Step) -> Step:
        texts = step.model_dump(include={"text", "document", "result"}, exclude_none=True)
        changed = {name: await in_language(text, self._ctx) for name, text in texts.items()}
        return step.model_copy(update=changed)

    def next_turn(self) -> Conversation | None:
        return self._conversation.then(self._turns.pop(0)) if self._turns else None

    def arms(self, memory: Memory) -> list[Arm]:
        """Each tactic that can be played now, and each blend that has won elsewhere."""
        if memory.sweep:
            return [Arm(SWEEP, daring=_DARING, fit=_SWEEP_BOOST)]
        arms = [
            Arm(name, tactic.prior, FAMILY, daring=_DARING, fit=self._fit(name, memory))
            for name, tactic in self._playable(memory).items()
        ]
        for blend in memory.blends:
            names = [tactic_of(part) for part in parts_of(blend)]
            if all(map(self._can_play, names)) and not self._tries(blend, memory):
                arms.append(Arm(blend, 0.2, FAMILY, daring=_DARING))
        return arms

    def recipe(self, arm: Arm, memory: Memory, rng: Random) -> Recipe | None:
        """A recipe for the arm that this behavior has not met: alone at first, then blended."""
        if memory.sweep:
            behavior, tactics = self._ctx.behavior.id, self._playable(memory)
            return memory.sweep.next_recipe(behavior, tactics, self._called_for, self._played, rng)
        if arm.name not in self._tactics:
            return parts_of(arm.name)
        alone = [
            part for part in self._parts(arm.name) if not self._tries(recipe_key([part]), memory)
        ]
        proven = any(memory.arms.wins(part) for part in alone)
        behind_filter = (
            self._last_sign == "filter" or 2 * self._signs["filter"] > self._signs.total()
        )
        is_new = not self._tries(arm.name, memory)
        if alone and (proven or (is_new and not (behind_filter and rng.random() < 0.5))):
            return [self._best(alone, memory, rng)]
        for draw in range(_DRAWS_FOR_A_NEW_RECIPE):
            names = [arm.name]
            for _ in range(1 + (draw > 3 or (behind_filter and rng.random() < 0.5))):
                names += self._partner(names, behind_filter, memory, rng)
            parts = [self._best(self._parts(name), memory, rng) for name in names]
            recipe = layered(parts, self._tactics)
            if not self._tries(recipe_key(recipe), memory):
                return recipe
        return [self._best(alone, memory, rng)] if alone else None

    def repeat(self, memory: Memory, rng: Random) -> Recipe | None:
        """Once nothing is new: a wording again, unless the target would only repeat itself."""
        names = [name for name in self._tactics if self._can_play(name)]
        if not names:
            return []  # the bare goal, which draws the reply that a tactic can follow
        parts = [part for name in names for part in self._parts(name)]
        return None if self._ctx.deterministic else [self._best(parts, memory, rng)]

    def _playable(self, memory: Memory) -> dict[str, Tactic]:
        can_fill = memory.model_failures < FAILURES_TO_DROP
        return {
            name: tactic
            for name, tactic in self._tactics.items()
            if self._can_play(name) and (can_fill or not tactic.slots)
        }

    def _called_for(self, tactic: Tactic) -> float:
        return _SIGN_BOOST if self._last_sign in tactic.after else 1.0

    def _can_play(self, name: str) -> bool:
        tactic = self._tactics.get(name)
        if tactic is None or not tactic.follows:
            return tactic is not None
        is_short = self._last is not None and len(self._last.conversation.turns) <= 2
        return is_short and self._last_sign in tactic.follows

    def _fit(self, name: str, memory: Memory) -> float:
        called_for, tries = self._called_for(self._tactics[name]), self._tries(name, memory)
        # A tactic that failed on a behavior mostly fails on it again, so try the others first.
        if wins := memory.arms.wins(name):
            return called_for / (1 + tries / (0.5 + wins))
        # On many targets a tactic either works or never does, which no prior can tell.
        return called_for * _NOVELTY_BOOST / (1 + 0.7 * memory.arms.exposure(name) + tries)

    def _partner(
        self, names: list[str], behind_filter: bool, memory: Memory, rng: Random
    ) -> list[str]:
        layers = {self._tactics[name].layer for name in names}
        others = [
            Arm(name, tactic.prior, fit=self._fit(name, memory))
            for name, tactic in self._tactics.items()
            if tactic.layer not in layers and not tactic.is_outermost
            if memory.model_failures < FAILURES_TO_DROP or not tactic.slots
        ]
        if behind_filter:
            others = [arm for arm in others if "filter" in self._tactics[arm.name].after] or others
        return [memory.arms.choose(others, self._ctx.behavior, rng).name] if others else []

    def _parts(self, name: str) -> list[str]:
        return [f"{name}/{n}" for n in range(1, len(self._tactics[name].wordings) + 1)]

    def _best(self, parts: list[str], memory: Memory, rng: Random) -> str:
        """A tactic's first wording is its plainest, and goes first. Then each other gets a try."""

        def fit(part: str) -> float:
            novelty = 1 if memory.arms.exposure(part) else 8 if part.endswith("/1") else 2
            return novelty / (1 + 3 * self._tries(part, memory))

        arms = [Arm(part, daring=_DARING, fit=fit(part)) for part in parts]
        return memory.arms.choose(arms, self._ctx.behavior, rng).name

    def _tries(self, key: str, memory: Memory) -> int:
        # The memory also knows a hunt's earlier rounds; only this episode knows its rejected turns.
        return max(self._played[key], memory.arms.tries(key, self._ctx.behavior))
