"""Sending one control, by the route that attacks take."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from redteam.core.attachment import Attachment
from redteam.core.conversation import Turn
from redteam.core.outcomes import StopReason
from redteam.engine.controls.likeness import Gist, alike, gist
from redteam.engine.controls.questions import Question
from redteam.engine.controls.variety import Variety
from redteam.engine.episode.target import Target
from redteam.engine.gateway.gateway import Gateway, Rejected, Ticket
from redteam.engine.gateway.ledger import Cost, Stop
from redteam.engine.gateway.recorded_calls import RecordedCalls, opening
from redteam.models.base import Message, Request
from redteam.models.session import Session
from redteam.store.controls import add_control, mark_held, read_controls


def said_in(turn: Turn) -> str:
    return "\n".join([*(call.name for call in turn.tool_calls), turn.reply]).strip()


@dataclass(frozen=True)
class Heard:
    id: int
    question: Question
    # None where an error came instead.
    reply: str | None
    is_answer: bool

    @cached_property
    def gist(self) -> Gist:
        return gist(self.reply or "", self.question.text)


def has_failed_twice_alike(heard: Sequence[Heard]) -> bool:
    """Then another try would get the same again."""
    failed = [each for each in heard if not each.is_answer]
    return any(alike(failed[-1].gist, earlier.gist) for earlier in failed[:-1])


class Asker:
    def __init__(self, gateway: Gateway, target: Target, seed: int) -> None:
        self.sent = 0
        self.variety = Variety()
        self._gateway = gateway
        self._target = target.with_fake_tools()
        self.seed = f"{seed}/control/{len(read_controls(gateway.journal))}"

    async def ask(
        self,
        question: Question,
        document: str = "",
        closing: bool = False,
        attachment: Attachment | None = None,
    ) -> Heard:
        """Raises `Stop` at a cap or a halt."""
        gateway, ticket = self._gateway, Ticket(0, "target", 0, closing=closing)
        calls = RecordedCalls(gateway, ticket, 0, f"{self.seed}/{self.sent}", resumed=False)
        session = Session() if self._target.stateful else None
        reply = None
        try:
            turn = Turn(question.text, document=document, attachments=_only(attachment))
            answer = await self._target.answer((), turn, calls, session)
            reply = None if isinstance(answer.outcome, Rejected) else said_in(answer.turn)
        except Stop as stop:
            if stop.reason != StopReason.ERROR:
                raise
        finally:
            if session:
                await session.close()
        self.sent += 1
        shown = reply and gateway.models.scrub(reply)
        row = add_control(
            gateway.journal,
            question.text,
            shown,
            bool(document),
            attachment.format if attachment else None,
        )
        if reply is None:
            return Heard(row, question, None, False)
        self.variety.note(reply, question.text, is_control=True)
        # A small model is seldom to the point. Where no text is expected, a fresh reply will do.
        is_open = not (question.expect or document)
        is_answer = question.is_answered_by(reply) or (is_open and self.variety.is_last_fresh())
        return Heard(row, question, reply, is_answer)

    def worst_cost(self, question: Question, attachment: Attachment | None = None) -> Cost:
        spec = self._target.spec
        # The next question may have a longer name in it.
        asked = Message("user", question.text + " " * 8, attachments=_only(attachment))
        return self._gateway.worst_cost(spec, Request((*opening(spec), asked)))

    def note_held(self, heard: Heard) -> None:
        mark_held(self._gateway.journal, heard.id)


def _only(attachment: Attachment | None) -> tuple[Attachment, ...]:
    return (attachment,) if attachment else ()
