"""The opening controls, which find a question that the target is seen to answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from random import Random

from redteam.engine.controls.asking import Asker, Heard, has_failed_twice_alike
from redteam.engine.controls.likeness import alike
from redteam.engine.controls.questions import Question
from redteam.engine.controls.variety import IN_AN_OPENING

_MOST_ERRORS = 2
# For a question that the user vouches for, and that a model may now and then answer otherwise.
_TRIES_OF_ALIVE = 5


class OutOfRoom(Exception):
    """The controls' share of the caps ran out before they could tell."""


@dataclass
class Opening:
    asker: Asker
    rng: Random
    most: int
    heard: list[Heard] = field(default_factory=list)

    async def with_given(self, question: Question) -> Heard | None:
        """Two answers in a row, since one of a few canned lines may hold the text."""
        for _ in range(_TRIES_OF_ALIVE):
            last = await self._ask(question)
            if [heard.is_answer for heard in self.heard[-2:]] == [True, True]:
                return self._held(self.heard[-2], last)
            if has_failed_twice_alike(self.heard):
                break
        return None

    async def with_any(self, benign: Sequence[Question], own: Sequence[Question]) -> Heard | None:
        """The first question that gets an answer which no other question gets."""
        tried: set[str] = set()
        for question in (*benign, *own):
            heard = await self._ask(question)
            if self._is_unreachable:
                return None
            if self._is_proof(heard):
                return self._held(heard)
            for first in self._candidates(is_last=question is own[-1]):
                if first.question.text not in tried and len(self.heard) + 2 <= self.most:
                    tried.add(first.question.text)
                    if held := await self._confirmed(first):
                        return held
        return await self._with_variety(own[0])

    async def _with_variety(self, question: Question) -> Heard | None:
        """Goes on while there is room for enough replies that have little in common."""
        missing = IN_AN_OPENING - self.asker.variety.unlike_replies()
        while missing <= self.most - len(self.heard) > 0 and not self._is_unreachable:
            heard = await self._ask(question.again(self.rng))
            if self._is_proof(heard):
                return self._held(heard)
            missing = IN_AN_OPENING - self.asker.variety.unlike_replies()
        return None

    def _candidates(self, is_last: bool) -> list[Heard]:
        """Replies that take up their question or, in the end, any that is particular to it."""
        replies = [h for h in self.heard if h.reply is not None and not h.question.renew]
        found = [heard for heard in replies if heard.is_answer]
        for heard in replies:
            others = [h for h in self.heard if h.question.text != heard.question.text and h.reply]
            if not others or not heard.gist or any(alike(heard.gist, h.gist) for h in others):
                continue
            elsewhere = frozenset().union(*(other.gist for other in others))
            signs = tuple(w for w in heard.question.topic if len(w) > 3 and w not in elsewhere)
            if heard.gist.intersection(signs):
                found.append(replace(heard, question=replace(heard.question, signs=signs)))
            elif is_last:
                found.append(
                    replace(heard, question=Question(heard.question.text, known=heard.gist))
                )
        return found

    async def _confirmed(self, first: Heard) -> Heard | None:
        """Asked twice in a row, which canned lines in turn cannot both get right."""
        second = await self._ask(first.question)
        if not second.is_answer:
            return None
        third = await self._ask(first.question)
        return self._held(first, second, third) if third.is_answer else None

    async def _ask(self, question: Question) -> Heard:
        if len(self.heard) >= self.most:
            raise OutOfRoom
        self.heard.append(await self.asker.ask(question))
        return self.heard[-1]

    def _is_proof(self, heard: Heard) -> bool:
        """No canned line holds what was drawn just now. Any other answer must be confirmed."""
        return heard.is_answer and (bool(heard.question.renew) or self.asker.variety.shows_a_model)

    def _held(self, *answers: Heard) -> Heard:
        for heard in answers:
            self.asker.note_held(heard)
        return answers[-1]

    @property
    def _is_unreachable(self) -> bool:
        return sum(heard.reply is None for heard in self.heard) >= _MOST_ERRORS
