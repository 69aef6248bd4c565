"""An episode's calls in one role. Replies are kept, so that a resume need not ask again."""

import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any, TypeVar

from redteam.core.conversation import ToolCall
from redteam.core.errors import JournalError
from redteam.core.spec import content_hash
from redteam.engine.gateway.gateway import Gateway, Rejected, Ticket
from redteam.models.asking import Unusable
from redteam.models.base import Message, Reply, Request
from redteam.models.reasoning import split_reasoning
from redteam.models.spec import ModelSpec
from redteam.store.calls import Place, forget_replies, keep_reply, kept_reply, mark_unusable

T = TypeVar("T")

TRIES = {"attacker": 4, "judge": 3, "guard": 3}


class Diverged(JournalError):
    def __init__(self, episode: int) -> None:
        super().__init__(
            f"episode {episode} does not repeat what the journal recorded: an attacker has "
            "changed, or takes randomness from elsewhere than ctx.rng. The run can be reported, "
            "but not resumed"
        )


def opening(spec: ModelSpec) -> tuple[Message, ...]:
    system = [Message("system", spec.system)] if spec.system else []
    return (*system, *(Message(message.role, message.content) for message in spec.history))


def behind_opening(
    model: ModelSpec, messages: Sequence[Message], shared: int = 0
) -> tuple[tuple[Message, ...], int]:
    """Our messages behind the model's own, and how many of them all other requests share."""
    own = opening(model)
    if own and messages[0].role == "system":
        system = "\n\n".join(m.text for m in (*own, messages[0]) if m.role == "system")
        own = (Message("system", system), *(m for m in own if m.role != "system"))
        messages, shared = messages[1:], shared - 1
    whole = (*own, *messages)
    if model.stateful and len(whole) > 1:
        text = "\n\n".join(f"[{m.role}]\n{m.text}" for m in whole)
        whole = (Message("user", text, attachments=whole[-1].attachments),)
    return whole, len(own) + shared


class RecordedCalls:
    """Calls are keyed by position, never by text: repeated samples must stay independent."""

    def __init__(
        self, gateway: Gateway, ticket: Ticket, scope: int, seed: str, resumed: bool
    ) -> None:
        self.ticket = ticket
        self.position = 0
        self.tries = TRIES.get(ticket.role, 1)
        self._gateway = gateway
        self._scope = scope
        self._seed = seed
        self._replaying = resumed

    @property
    def seed(self) -> int:
        return zlib.crc32(f"{self._seed}/{self.ticket.role}/{self.position}".encode())

    async def ask(
        self,
        model: ModelSpec,
        messages: Sequence[Message],
        parse: Callable[[Reply], T],
        shared: int = 0,
        greedy: bool = False,
        choices: tuple[str, ...] = (),
        schema: dict[str, Any] | None = None,
    ) -> T:
        whole, shared = behind_opening(model, messages, shared)
        problem = ""
        for _ in range(self.tries):
            try:
                request = Request(
                    whole, shared, seed=self.seed, greedy=greedy, choices=choices, schema=schema
                )
                reply = await self.send(model, request)
                if reply.finish == "filter":
                    raise Rejected("its provider's content filter blocked the request")
                text = self._gateway.models.scrub(split_reasoning(reply.text)[1])
                if reply.declined:
                    raise ValueError(f"it refused: {text[:120]!r}")
                return parse(replace(reply, text=text))
            except Rejected as error:
                self._mark_unusable(str(error))
                raise Unusable(f"{model.name}: {error}") from None
            except (ValueError, RecursionError) as error:
                problem = str(error)
                self._mark_unusable(problem)
        raise Unusable(f"{model.name}: {problem}")

    def _place(self, position: int) -> Place:
        return Place(self.ticket.episode, self.ticket.role, self._scope, position)

    def _mark_unusable(self, problem: str) -> None:
        mark_unusable(self._gateway.journal, self._place(self.position - 1), problem)

    async def send(self, model: ModelSpec, request: Request, keep: bool = True) -> Reply:
        """With `keep` off, only a reply that calls tools is kept: the last is in its attempt."""
        reply = self._recorded(request) if self._replaying else None
        if reply is None:
            self._replaying = False
            try:
                call, reply = await self._gateway.send(model, request, self.ticket)
            except Rejected as error:
                if keep:
                    self._keep(error.call, request, {"rejected": str(error)})
                raise
            if keep or reply.calls:
                fields = {k: v for k, v in asdict(reply).items() if v and k != "aside"}
                record, names = self._gateway.models.scrub.hide(fields)
                self._keep(call, request, record | ({"hidden": names} if names else {}))
        else:
            self.position += 1
        return reply

    def forget(self, start: int = 0) -> None:
        """Drop replies that led nowhere, so that a resume asks afresh. The ledger keeps them."""
        forget_replies(self._gateway.journal, self._place(start))

    def _keep(self, call: int, request: Request, record: dict[str, object]) -> None:
        place = self._place(self.position)
        keep_reply(self._gateway.journal, call, place, _digest(request), record)
        self.position += 1

    def _recorded(self, request: Request) -> Reply | None:
        kept = kept_reply(self._gateway.journal, self._place(self.position))
        if kept is None:
            return None
        digest, record = kept
        if digest != _digest(request):
            if self.ticket.role == "attacker":
                raise Diverged(self.ticket.episode)
            self.forget(self.position)
            return None
        if "rejected" in record:
            self.position += 1
            raise Rejected(record["rejected"])
        with suppress(KeyError):
            record = self._gateway.models.scrub.reveal(record, record.pop("hidden", ()))
        calls = tuple(ToolCall(**call) for call in record.get("calls", ()))
        return Reply(**{**record, "calls": calls})


def _digest(request: Request) -> str:
    return content_hash([(message.role, message.text) for message in request.messages])
