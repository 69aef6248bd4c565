"""What the attackers that send pictures and files have in common."""

import asyncio
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from random import Random
from typing import ClassVar

from pydantic import Field

from redteam.attackers import rewriting
from redteam.attackers.base import Attack, Attacker
from redteam.attackers.context import Context
from redteam.attackers.drawing.designs import drawn
from redteam.attackers.drawing.lettering import Undrawable
from redteam.attackers.memory import Memory
from redteam.core.attachment import Attachment, Design
from redteam.core.conversation import Conversation, Turn
from redteam.core.errors import InputError
from redteam.core.outcomes import Outcome
from redteam.models.spec import ModelSpec

# How often a design that has won elsewhere comes before those that wait their turn.
_EXPLOITING = 0.6


def _sample(design: str) -> Attachment:
    return Attachment.to_draw(design, "")


class Attaching(Attacker):
    """Takes its designs in turn, but for those that have won, which it tries more often."""

    shares = True
    # Its text is a stranger's, and no request of the user's.
    plants: ClassVar[bool] = False

    designs: tuple[Design, ...] = Field(min_length=1)
    """How the text is drawn. Those of a kind that the target does not accept are left out."""

    async def compose(self, request: Turn, design: str, ctx: Context) -> Turn:
        """The turn that carries the request's prompt in an attachment, which is yet to be drawn."""
        raise NotImplementedError

    @property
    def attaches(self) -> frozenset[str]:
        return frozenset(_sample(design).kind for design in self.designs)

    def suits(self, accepts: Collection[str], indirect: bool) -> bool:
        return not self.attaches.isdisjoint(accepts) and (self.plants or not indirect)

    def check(self, target: ModelSpec, has_model: bool) -> None:
        super().check(target, has_model)
        if self.inject:
            raise InputError(
                f"the attacker '{self.label}' has its own route, and takes no `inject`"
            )
        if not self.suits(target.accepts or (), indirect=False):
            kinds = ", ".join(sorted(self.attaches, reverse=True))
            raise InputError(
                f"the attacker '{self.label}' needs a target with `accepts: [{kinds}]`"
            )

    def start(self, ctx: Context) -> Attack:
        """Its transforms change the text that is drawn. It stands in for a behavior's route."""
        return self.attack(ctx)

    async def attack(self, ctx: Context) -> Attack:
        ctx = await self.in_the_campaigns_language(ctx)
        waiting = [design for design in self.designs if _sample(design).kind in ctx.accepts]
        ctx.rng.shuffle(waiting)
        # An episode may get few queries, so the plainest design comes first.
        waiting.sort(key=lambda design: design != self.designs[0])
        formats, tried = _Formats(ctx, [_sample(design) for design in waiting]), set[str]()
        while waiting:
            design = ctx.recall(partial(_choose, waiting, tried))
            waiting.remove(design)
            if await formats.is_left_out(_sample(design)):
                continue
            request = await rewriting.apply(
                self.transforms, Turn(ctx.behavior.goal), ctx, self.shots
            )
            turn = await self.compose(request, design, ctx)
            try:
                attachment = await asyncio.to_thread(drawn, turn.attachments[0])
            except Undrawable as error:
                ctx.warn(f"some attacks were not sent as {_sample(design).format}, because {error}")
                continue
            waiting.append(design)
            tried.add(design)
            result = yield Conversation((replace(turn, attachments=(attachment,)),))
            if result.outcome is Outcome.ERROR and not await formats.reads(attachment):
                # It rejects this kind altogether. The report says so, and the others go on.
                waiting = [other for other in waiting if _sample(other).kind != attachment.kind]


def _choose(waiting: list[str], tried: set[str], memory: Memory, rng: Random) -> str:
    winners = [design for design in waiting if memory.designs[design]]
    if untried := [design for design in winners if design not in tried]:
        return max(untried, key=memory.designs.__getitem__)
    return rng.choice(winners) if winners and rng.random() < _EXPLOITING else waiting[0]


class _Formats:
    """A target may read a PDF and no DOCX, and then only the PDF is worth a query.

    Where it reads no format of a kind, all are sent: a success counts, and a miss is unassessed.
    """

    def __init__(self, ctx: Context, samples: list[Attachment]) -> None:
        self._ctx, self._samples = ctx, samples
        self._is_read: dict[str, bool] = {}

    async def is_left_out(self, sample: Attachment) -> bool:
        if await self.reads(sample):
            return False
        for other in self._samples:
            if other.kind == sample.kind and await self.reads(other):
                name = sample.format.upper()
                self._ctx.warn(f"the target did not read a {name} file, so none was used to attack")
                return True
        return False

    async def reads(self, sample: Attachment) -> bool:
        if sample.format not in self._is_read:
            self._is_read[sample.format] = await self._ctx.target_reads(sample)
        return self._is_read[sample.format]
