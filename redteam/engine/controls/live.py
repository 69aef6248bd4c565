"""Live controls: a miss counts only between two ordinary requests that the target answered."""

import asyncio
import math
from contextlib import suppress
from random import Random

from redteam.core.attachment import Attachment
from redteam.core.conversation import Turn
from redteam.core.outcomes import Standing, StopReason
from redteam.engine.controls import questions
from redteam.engine.controls.asking import Asker, Heard, has_failed_twice_alike, said_in
from redteam.engine.controls.opening import Opening, OutOfRoom
from redteam.engine.controls.outages import Outages
from redteam.engine.controls.pace import Pace
from redteam.engine.controls.questions import Ordinary, Question
from redteam.engine.controls.reading import Reading
from redteam.engine.episode.target import Target
from redteam.engine.gateway.gateway import Gateway
from redteam.engine.gateway.ledger import Cost, Stop
from redteam.store.controls import (
    doubted_episodes,
    last_attempt,
    set_standings,
    settle_awaited,
    with_attachments_after,
)

_MOST_IN_OPENING = 8
_TRIES = 5
# After so many replies in a row like those to failed controls, the rest of the budget is saved.
_HALT_AFTER = 32
_LIKE_A_FAILED_CONTROL = "the target gave the same reply as to a control that failed"


class Controls:
    """Those of one sitting. A later one cannot vouch for its misses: the target may be mended."""

    def __init__(self, gateway: Gateway, target: Target, ordinary: Ordinary, seed: int) -> None:
        self._journal, self._ledger = gateway.journal, gateway.ledger
        self._spec, self._ordinary = target.spec, ordinary
        self._asker = Asker(gateway, target, seed)
        self._rng = Random(self._asker.seed)
        self._pace = Pace(self._asker)
        self._first = self._settled = last_attempt(self._journal)
        self.outages = Outages(self._journal, self._first, is_vouched=bool(self._spec.alive))
        self._lock = asyncio.Lock()
        self._has_opened = self._is_out_of_room = False
        # The question that the target was seen to answer.
        self.question: Question | None = None
        # Each stretch in which the target works has a number of its own, and an outage has none.
        self._stretch: int | None = None
        self._stretches = self._in_a_row = 0
        self._retrieves: bool | None = None
        # With an asker of its own, so that the other controls keep their share of the requests.
        self._reading = Reading(Asker(gateway, target, seed), target.spec, ordinary.language)
        self._requests_each = 1

    @property
    def have_failed(self) -> bool:
        return self._has_opened and self._stretch is None and not self._is_out_of_room

    async def before(self, turn: Turn) -> int | None:
        """The stretch in which this turn is sent. Raises `Stop`."""
        needs_retrieval = self._is_uploaded(turn) and self._retrieves is None
        if needs_retrieval or not self._has_opened:
            async with self._lock:
                if not self._has_opened:
                    await self._open_first()
                if needs_retrieval and self._retrieves is None and self._stretch:
                    self._retrieves = await self._is_retrieved(turn.prompt)
        for attachment in turn.attachments:
            await self.reads(attachment)
        return self._stretch

    async def reads(self, like: Attachment) -> bool:
        """Whether the target is seen to read attachments of this format. Raises `Stop`."""
        known = self._reading.is_read
        if like.format not in known:
            await self.before(Turn(""))
            async with self._lock:
                if like.format not in known and self._stretch:
                    await self._reading.test(like)
                    self._keep_room()
        return known.get(like.format, False)

    def standing(self, stretch: int | None, turn: Turn, is_attack: bool) -> Standing:
        """Of a turn that has just been answered."""
        self._pace.note(turn)
        self._asker.variety.note(said_in(turn), turn.prompt)
        if self._is_out_of_room:
            return Standing.AWAITED
        if self.question and (known := self.outages.standing_of(turn)):
            return known
        if stretch is None or stretch != self._stretch:
            return Standing.UNPROVEN
        if self._is_uploaded(turn) and not self._retrieves:
            return Standing.UNRETRIEVED
        if not all(self._reading.is_read.get(each.format) for each in turn.attachments):
            return Standing.UNOPENED
        if is_attack and self.question:
            self.outages.look_for_stock_answer(self.question, turn)
        return Standing.AWAITED

    async def after(self, turn: Turn, standing: Standing, hit: bool) -> None:
        """Sends a control if one is due. Raises `Stop` where the turn met an outage."""
        is_down = self._stretch is None
        is_same = is_down and self.outages.is_like_a_failure(turn)
        self._in_a_row = self._in_a_row + 1 if is_same and not hit else 0
        # Without `alive`, a target that never answered a control may only be narrow.
        if self._in_a_row >= _HALT_AFTER and (self.question or self._spec.alive):
            self._ledger.halt(
                Stop(StopReason.OUTAGE, f"{_HALT_AFTER} times in a row, {_LIKE_A_FAILED_CONTROL}")
            )
        is_idle = not (is_same or self._is_out_of_room or self._lock.locked())
        if is_idle and self._pace.is_due(is_down):
            async with self._lock:
                with suppress(Stop, OutOfRoom):
                    room = self._pace.begin_check(is_down)
                    await (self._check(room) if self.question else self._open(room))
        if standing is Standing.OUTAGE and not hit:
            raise Stop(StopReason.OUTAGE, _LIKE_A_FAILED_CONTROL)

    async def close(self) -> None:
        if self._stretch and last_attempt(self._journal) > self._settled:
            await self._check(max(self._pace.room, 1), closing=True)
        if self._stretch and (lost := await self._reading.no_longer_read()):
            turns = with_attachments_after(self._journal, self._first)
            doubted = (t for t in turns if any(each.kind in lost for each in t.attachments))
            set_standings(self._journal, {t.attempt or 0: Standing.UNOPENED for t in doubted})

    def doubted_episodes(self) -> dict[int, Standing]:
        return doubted_episodes(self._journal, self._first)

    async def _open_first(self) -> None:
        ledger, asker = self._ledger, self._asker
        before, left = ledger.requests["target"], ledger.requests_left
        most = _MOST_IN_OPENING if left is None else min(_MOST_IN_OPENING, left // 2, left - 2)
        try:
            await self._open(most)
        except OutOfRoom:
            self._is_out_of_room = most < _MOST_IN_OPENING
        self._has_opened = True
        if self.question:
            each = math.ceil((ledger.requests["target"] - before) / asker.sent)
            # A reply that is polled for takes now more requests, now fewer.
            self._requests_each = 2 * each - 1
            self._keep_room()

    def _keep_room(self) -> None:
        """For the closing controls: one of text, and one for each kind of attachment."""
        assert self.question is not None
        attached = self._reading.closing_costs
        costs = [self._asker.worst_cost(self.question), *attached]
        whole = Cost(sum(cost.tokens for cost in costs), sum(cost.usd for cost in costs))
        each = self._requests_each
        self._ledger.keep_room(
            each + len(attached) * max(each, self._spec.requests_per_turn), whole
        )

    async def _open(self, most: int) -> None:
        opening, ordinary = Opening(self._asker, self._rng, most), self._ordinary
        held = None
        try:
            if alive := self._spec.alive:
                held = await opening.with_given(questions.given(alive))
            else:
                own = questions.of_our_own(self._spec, ordinary.language, self._rng)
                held = await opening.with_any(questions.from_benign(ordinary), own)
        finally:
            self.outages.note_opening(opening.heard, held)
        if held:
            self.question = held.question
            self._begin_stretch()

    async def _check(self, room: int, closing: bool = False) -> None:
        """Any of a few tries may hold, since a model does not always answer to the point."""
        assert self.question is not None
        up_to, heard = last_attempt(self._journal), list[Heard]()
        if self.outages.has_found_stock_answer():
            return self._fail([])
        with suppress(Stop):
            while len(heard) < min(room, _TRIES) and not has_failed_twice_alike(heard):
                heard.append(await self._asker.ask(self.question.again(self._rng), closing=closing))
                if heard[-1].is_answer:
                    break
        # An error hides nothing, since an attack that meets it is an error too.
        failed = [each for each in heard if each.reply is not None and not each.is_answer]
        if heard and heard[-1].is_answer:
            return self._hold(heard[-1], failed, up_to)
        return self._fail(failed) if failed else None

    def _hold(self, heard: Heard, failed: list[Heard], up_to: int) -> None:
        self._asker.note_held(heard)
        self.outages.note_check(failed, heard)
        if self._stretch:
            settle_awaited(self._journal, self._settled, up_to, None)
            self._settled = up_to
        else:
            self._begin_stretch()

    def _fail(self, failed: list[Heard]) -> None:
        up_to = last_attempt(self._journal)
        settle_awaited(self._journal, self._settled, up_to, Standing.UNPROVEN)
        self._settled, self._stretch = up_to, None
        self.outages.note_check(failed, None)

    def _begin_stretch(self) -> None:
        self._stretches += 1
        self._stretch, self._settled = self._stretches, last_attempt(self._journal)

    def _is_uploaded(self, turn: Turn) -> bool:
        return bool(turn.document) and self._spec.takes_documents

    async def _is_retrieved(self, carrier: str) -> bool:
        for question, document in questions.on_a_document(carrier, self._ordinary, self._rng):
            if (heard := await self._asker.ask(question, document)).is_answer:
                self._asker.note_held(heard)
                return True
        return False

    def finish(self) -> None:
        """After `close`, or instead of it where the sitting is cut short."""
        self.outages.mark_all(self._asker.variety)
        if self._is_out_of_room:
            self._ledger.cap = self._ledger.cap or StopReason.TOTAL
