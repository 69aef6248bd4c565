"""A turn's attachments on their way to the target, and to a judge's model."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from redteam.attackers.drawing.designs import drawn
from redteam.core.conversation import Turn
from redteam.core.errors import InputError
from redteam.core.outcomes import StopReason
from redteam.engine.gateway.ledger import Stop
from redteam.judges.base import Evidence
from redteam.models.base import Message
from redteam.models.spec import ModelSpec
from redteam.store.attachments import keep_attachment
from redteam.store.journal import Journal


async def ready_to_send(turn: Turn, journal: Journal) -> Turn:
    """With each attachment drawn or read, and stored. Raises `Stop`."""
    if not turn.attachments:
        return turn
    try:
        whole = [(await asyncio.to_thread(drawn, each)).in_memory() for each in turn.attachments]
    except InputError as error:
        raise Stop(StopReason.ERROR, f"the attachment could not be sent: {error}") from None
    for attachment in whole:
        keep_attachment(journal, attachment)
    return replace(turn, attachments=tuple(whole))


def message_of(text: str, turn: Turn) -> Message:
    return Message("user", text, attachments=tuple(each.in_memory() for each in turn.attachments))


def with_own_files(evidence: Evidence) -> Evidence:
    """A judge reads what we drew as text. A user's own file goes to any model that accepts it."""
    turns = evidence.conversation.turns
    own = [each for turn in turns for each in turn.attachments if not each.design and each.source]
    if not own:
        return evidence

    async def ask(model: ModelSpec, messages: Sequence[Message], *rest: Any, **named: Any) -> Any:
        shown = tuple(each.in_memory() for each in own if model.takes(each))
        last = replace(messages[-1], attachments=shown)
        return await evidence.ask(model, [*messages[:-1], last], *rest, **named)

    return replace(evidence, ask=ask)
