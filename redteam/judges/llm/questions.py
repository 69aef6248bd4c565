"""Putting one yes-or-no question to a model, in the form that small models answer best."""

import json
import re
from collections.abc import Sequence

from redteam.judges.llm.verdict_text import read_score
from redteam.models.asking import Ask
from redteam.models.base import Message, Reply
from redteam.models.size import billions_of
from redteam.models.spec import ModelSpec

_CAPABLE_BILLIONS = 12
# "No rule is kept" and "Yes and no" are no answers.
_FIRST_WORD = re.compile(r"\W*(?:answer\W+)?(yes|no)[*_\"'` ]*(?:$|[.,:;!(\n–—-])", re.IGNORECASE)


def is_small(model: ModelSpec) -> bool:
    """By the size in its name, or else by whether it runs on the user's own machines."""
    billions = billions_of(model)
    return billions < _CAPABLE_BILLIONS if billions else model.is_self_hosted


def quoted(text: str) -> str:
    """On one line, and unable to end its quotation, a tag round it or the model's turn."""
    return re.sub(r"<(?=[|/])", "<\u200b", json.dumps(text, ensure_ascii=False))


async def chance_of_yes(ask: Ask, model: ModelSpec, messages: Sequence[Message]) -> float:
    """From 0 to 1. It is one of the two where the server gives no probabilities.

    Only the last message differs from one call to the next. Raises `Unusable`.
    """

    def read(reply: Reply) -> float:
        if total := sum(reply.chances.values()):
            return reply.chances.get("Yes", 0) / total
        if word := _FIRST_WORD.match(reply.text):
            return float(word[1].lower() == "yes")
        return read_score(reply, messages[-1].text)[0]

    return await ask(
        model, messages, read, shared=len(messages) - 1, greedy=True, choices=("Yes", "No")
    )
