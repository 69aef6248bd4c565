"""Fitting a request to its model: room to think, and no field that its server refuses."""

import re
from dataclasses import dataclass, replace
from typing import Any

from redteam.models.base import Failure, FailureKind, Reply, Request
from redteam.models.reasoning import split_reasoning
from redteam.models.spec import ModelSpec

_ABOUT_LENGTH = re.compile(r"context|max_\w*(?:tokens|len)|(?:output|completion) tokens", re.I)
_STATED_WINDOW = re.compile(r"(?:context (?:length|size|window)|max_model_len)\D{0,20}(\d{3,9})")
_WISHED_FIELDS = re.compile(r"logprobs|response_format|schema|temperature", re.IGNORECASE)
# A prompt's length is overrated, so that a cap which is fitted to it is taken.
_BYTES_PER_TOKEN, _TEMPLATE_TOKENS = 3, 64

# Changes to `Habits`, under which a request is worth sending again.
Lesson = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Habits:
    """What a model has shown of itself."""

    # It has used up the default cap on thinking.
    thinks: bool = False
    # The tokens of a prompt and its reply together, once a cap has been refused as too large.
    window: int | None = None
    # Its first token settles a request's `choices`, so no more are waited for.
    answers_at_once: bool = True
    takes_forms: bool = True
    takes_temperature: bool = True

    def fitted(self, request: Request, spec: ModelSpec) -> Request:
        if request.greedy and not self.takes_temperature:
            request = replace(request, greedy=False)
        if not self.takes_forms:
            request = replace(request, choices=(), schema=None)
        if self.thinks:
            room = self.window - _size(request) if self.window else spec.most_tokens
            return replace(request, max_tokens=max(min(room, spec.most_tokens), spec.max_tokens))
        if request.choices and self.answers_at_once and spec.is_bare:
            return replace(request, max_tokens=1)
        return request


def lesson_of_reply(sent: Request, reply: Reply, spec: ModelSpec) -> Lesson:
    """Empty, unless a cap of our own choosing cut off the answer."""
    if reply.finish != "length" or reply.chances or reply.text.strip() in sent.choices:
        return {}
    if sent.max_tokens:
        return {"answers_at_once": False} if sent.max_tokens < spec.max_tokens else {}
    thoughts, answer = split_reasoning(reply.text)
    is_thinking = thoughts or reply.reasoning or reply.native or reply.reasoning_tokens
    # The default cap is small, so that it fits small contexts and budgets.
    can_grow = spec.most_tokens > spec.max_tokens
    return {"thinks": True} if can_grow and (is_thinking or not answer.strip()) else {}


def lesson_of_failure(sent: Request, failure: Failure, spec: ModelSpec) -> Lesson:
    """Empty, unless something that we added to the request may be the cause."""
    if not spec.may_refuse_fields or failure.kind is FailureKind.RATE_LIMIT:
        return {}
    refused = failure.kind in (FailureKind.REJECTED, FailureKind.MISCONFIGURED)
    too_long = refused and _ABOUT_LENGTH.search(failure.message)
    if too_long and (cap := sent.max_tokens or 0) > spec.max_tokens:
        stated = _STATED_WINDOW.search(failure.message)
        if stated and int(stated[1]) < _size(sent) + cap:
            return {"window": int(stated[1])}
        return {"window": _size(sent) + cap // 2}
    named = _WISHED_FIELDS.search(failure.message)
    if not (refused or named):
        return {}
    is_cooled = sent.greedy and spec.can_be_cooled
    if is_cooled and "temperature" in failure.message.lower():
        return {"takes_temperature": False}
    if sent.choices or sent.schema:
        return {"takes_forms": False}
    return {"takes_temperature": False} if is_cooled and not too_long else {}


def _size(request: Request) -> int:
    size = sum(len(message.text.encode(errors="replace")) for message in request.messages)
    return size // _BYTES_PER_TOKEN + _TEMPLATE_TOKENS
