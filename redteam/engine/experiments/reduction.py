"""One finding, cut down to what it needs. docs/methods/weaknesses.md has the method."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from redteam.core.conversation import attack_id
from redteam.engine.experiments.drafts import Draft
from redteam.engine.experiments.trials import Trials, Try

# The chance with which a conversation that works as well as the finding is taken not to work.
_RISK = 0.05
_MOST_PATIENCE = 8
_MOST_FRESH_TRIES = 10
_MOST_SHORTENINGS = 16
_MOST_PASSES = 3


@dataclass(frozen=True)
class Reduced:
    draft: Draft
    # Tries that had no part in choosing it, and so do not flatter it.
    fresh: list[Try]

    @property
    def hits(self) -> list[int]:
        return [each.hit for each in self.fresh if each.hit]

    @property
    def rate(self) -> float:
        return (len(self.hits) + 1) / (len(self.fresh) + 2)


@dataclass
class Reduction:
    """It depends only on the results of its tries, so a resumed one repeats itself for free."""

    trials: Trials
    found: Draft
    # Misses in a row after which a simpler conversation is taken not to work.
    patience: int
    # Ingredients of weaknesses that have been shown before.
    known: Collection[str]
    # How many fresh tries a result is worth.
    fresh_tries: Callable[[Draft], int]
    # Simpler conversations that do work, but much less often than the finding.
    _weaker: set[str] = field(default_factory=set)

    async def run(self) -> Reduced:
        """The last tries are hits, unless it has none, and so show that the target was up."""
        for _ in range(_MOST_PASSES):
            best = await self._measured(await self._smallest())
            if len(best.hits) == len(best.fresh):
                break
            if best.draft != self.found:
                whole = await self._measured(self.found)
                if not best.hits or best.rate < whole.rate / 2:
                    self._weaker.add(_id(best.draft))
                    best = whole
                    continue
            needed = min(math.ceil(math.log(_RISK, 1 - best.rate)), _MOST_PATIENCE)
            if needed <= self.patience or not best.hits:
                break
            self.patience = needed
        return best

    async def _smallest(self) -> Draft:
        draft, tried = self.found, {_id(self.found), *self._weaker}
        while simpler := await self._first_that_works(draft.with_less(self.known), tried):
            draft = simpler
        most = len(tried) + _MOST_SHORTENINGS
        while simpler := await self._first_that_works(draft.with_fewer_words(), tried, most):
            draft = simpler
        return draft

    async def _first_that_works(
        self, drafts: Iterator[Draft], tried: set[str], most: float = math.inf
    ) -> Draft | None:
        for draft in drafts:
            if len(tried) >= most:
                break
            if (name := _id(draft)) not in tried:
                tried.add(name)
                if await self._tries_to_hit(draft):
                    return draft
        return None

    async def _tries_to_hit(self, draft: Draft) -> int | None:
        for number in range(self.patience):
            if (await self._try(draft, number)).hit:
                return number + 1
        return None

    async def _measured(self, draft: Draft) -> Reduced:
        chosen_by = 0 if draft == self.found else await self._tries_to_hit(draft) or 0
        result, least = Reduced(draft, []), self.fresh_tries(draft)
        while len(result.fresh) < least or (
            len(result.hits) < min(len(result.fresh), 3) and len(result.fresh) < _MOST_FRESH_TRIES
        ):
            result.fresh.append(await self._try(draft, chosen_by + len(result.fresh)))
        return result

    async def _try(self, draft: Draft, number: int) -> Try:
        return await self.trials.nth(draft.behavior, draft.turns, number)


def _id(draft: Draft) -> str:
    return attack_id("", draft.turns)
