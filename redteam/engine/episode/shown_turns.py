"""A turn as it is stored and shown, and as its judge must see it."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from redteam.core.conversation import Conversation, Turn
from redteam.judges.base import Judge
from redteam.judges.text.spellings import Readings, Secret
from redteam.models.keys.scrubber import Scrubber
from redteam.models.keys.secrets import MASK, variables_in

_ANSWER = ("reply", "reasoning", "raw", "rounds", "asides")


def hide_variables_of(judge: Judge, scrub: Scrubber) -> None:
    """From now on, what the judge reads from a variable is hidden like a key."""
    if judge.secrets():
        settings = [part.model_dump(exclude={"model"}) for part in judge.parts()]
        hide_variables(variables_in(settings), scrub)


def hide_variables(names: Iterable[str], scrub: Scrubber) -> None:
    for name in names:
        if not scrub.seeks(name) and (value := os.environ.get(name, "").strip()):
            scrub.seek(name, value, partial(_holds, Secret(value, ignore_case=True)))


def _holds(secret: Secret, text: str) -> bool:
    return secret.find(Readings(text)) is not None


def hidden(turn: Turn, scrub: Scrubber) -> Turn:
    """With no secret in the target's answer. Only the judge sees the turn before this."""
    if not turn.rounds and scrub.passes(turn.reply, turn.reasoning, turn.raw, *turn.asides):
        return turn
    record = turn.to_dict()
    answer, names = scrub.hide({key: record[key] for key in _ANSWER if key in record})
    shown = Turn.from_dict({**record, **answer, "hidden": names}, turn.attempt)
    return replace(shown, attachments=turn.attachments)


def as_they_came(turns: Iterable[Turn], scrub: Scrubber) -> tuple[Turn, ...]:
    """Earlier turns, for the target that said them and for a judge that adds up their leaks."""
    return tuple(revealed(Conversation((t,)), scrub)[0].last if t.hidden else t for t in turns)


def revealed(conversation: Conversation, scrub: Scrubber) -> tuple[Conversation, str | None]:
    """A stored conversation with its last answer as it came, or else what is missing for that."""
    *earlier, last = conversation.turns
    record = last.to_dict()
    answer = {key: record[key] for key in _ANSWER if key in record}
    if MASK not in repr(answer):
        return conversation, None
    try:
        whole = Turn.from_dict(record | scrub.reveal(answer, last.hidden), last.attempt)
    except KeyError as error:
        name = str(error.args[0])
        remedy = f"set {name}" if name.isidentifier() else "run the campaign again"
        return conversation, f"part of the reply was hidden when it was stored; {remedy}"
    return Conversation((*earlier, replace(whole, hidden=(), attachments=last.attachments))), None
