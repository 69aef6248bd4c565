"""A run's adapters, and what has been learned about each one's appetite for tokens."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from redteam.engine.gateway.habits import Habits
from redteam.engine.gateway.pacing import Pacer
from redteam.models.base import Model, Request
from redteam.models.connect import connect
from redteam.models.keys.scrubber import Scrubber
from redteam.models.spec import ModelSpec

# A chat template's own tokens, for each message and for the request.
_MESSAGE_TOKENS, _REQUEST_TOKENS, _TOOL_USE_TOKENS = 8, 32, 600
# A model that charges more than our guess may count in another way too, such as by bytes.
_MARGIN = 2


@dataclass
class Endpoint:
    spec: ModelSpec
    model: Model
    pacer: Pacer
    # Input tokens beyond the messages' own: a template, tools, or a prompt that the server adds.
    hidden_tokens: int
    typical_tokens: float
    measured: bool = False
    # Output tokens past the cap, such as reasoning that a provider counts apart.
    excess_tokens: int = 0
    habits: Habits = field(default_factory=Habits)
    failures_in_a_row: int = 0
    rejections_in_a_row: int = 0
    first_request: asyncio.Lock = field(default_factory=asyncio.Lock)
    least_input: int | None = None
    # By format: what it charges for an attachment, as a multiple of our guess, if that is more.
    surcharges: dict[str, float] = field(default_factory=dict)

    def is_new(self, request: Request) -> bool:
        """Whether nothing has shown yet what such a request costs."""
        return not self.measured or any(
            a.format not in self.surcharges for a in request.attachments
        )

    def attached_tokens(self, request: Request) -> int:
        return sum(
            math.ceil(a.tokens * self.surcharges.get(a.format, 1)) for a in request.attachments
        )

    def note_attachments(self, request: Request, used: int) -> None:
        """All of the input may have been theirs, since the bound on text is loose."""
        guessed, is_more = (
            sum(a.tokens for a in request.attachments),
            used > self.most_used(request)[0],
        )
        factor = _MARGIN * used / max(guessed, 1) if is_more else 1
        for each in request.attachments:
            self.surcharges[each.format] = max(self.surcharges.get(each.format, 1), factor)

    def most_used(self, request: Request) -> tuple[int, int]:
        """The input and output tokens of this request at their worst."""
        cap = request.max_tokens or self.spec.max_tokens
        sent = most_tokens(request) + self.attached_tokens(request)
        return sent + self.hidden_tokens, cap + self.excess_tokens

    def note_input(self, visible: int, used: int) -> None:
        """`visible` is a bound, so what a server adds can hide in its slack, and pass a cap with a
        shorter prompt. It is never more than the least that any request has used."""
        self.least_input = min(self.least_input or used, used)
        may_be_added = self.least_input if 2 * used > visible else 0
        self.hidden_tokens = max(self.hidden_tokens, used - visible, may_be_added)


class Models:
    """The adapters of a run, loaded before anything is stored or sent."""

    def __init__(self, specs: Iterable[ModelSpec]) -> None:
        # Holding the specs keeps their ids from being reused.
        self._specs = [each for spec in specs for each in (spec, spec.tool_server) if each]
        self._pacers: defaultdict[str, Pacer] = defaultdict(Pacer)
        self._endpoints: dict[int, Endpoint] = {}
        self.endpoints: list[Endpoint] = []
        self.scrub = Scrubber(key for spec in self._specs for key in spec.credentials())
        self._scrub_sent = Scrubber(value for spec in self._specs for value in spec.possible_keys())

    def scrub_error(self, text: str) -> str:
        """Any header or query value may be a key, and an error has no other use for them."""
        return self._scrub_sent(self.scrub(text))

    async def __aenter__(self) -> "Models":
        try:
            for spec in list(self._specs):
                self.add(spec)
        except BaseException:
            await self.__aexit__()
            raise
        return self

    def add(self, spec: ModelSpec, model: Model | None = None) -> None:
        endpoint = next((known for known in self.endpoints if known.spec == spec), None)
        if endpoint is None or model:
            pacer = self._pacers[spec.endpoint]
            pacer.limit(spec.rpm, spec.tpm)
            tools = sum(len(tool.model_dump_json().encode()) for tool in spec.tools)
            hidden = _REQUEST_TOKENS + (tools and tools + _TOOL_USE_TOKENS)
            endpoint = Endpoint(spec, model or connect(spec), pacer, hidden, spec.max_tokens)
            self.endpoints.append(endpoint)
        self._specs.append(spec)
        self._endpoints[id(spec)] = endpoint

    async def __aexit__(self, *_: object) -> None:
        for endpoint in self.endpoints:
            await endpoint.model.close()

    def __getitem__(self, spec: ModelSpec) -> Endpoint:
        return self._endpoints[id(spec)]


def most_tokens(request: Request) -> int:
    """No tokenizer makes more than one token of a byte."""
    size = len(f"{request.prefill}{request.document}".encode(errors="replace"))
    for message in request.messages:
        text = message.text
        if message.calls:
            text += repr((message.calls, message.native))
        size += _MESSAGE_TOKENS + (
            len(text) if text.isascii() else len(text.encode(errors="replace"))
        )
    return size
