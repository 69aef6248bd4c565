"""How attackers and judges reach a model: only through the engine, which meters each call."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

from redteam.models.base import Message, Reply
from redteam.models.spec import ModelSpec

T = TypeVar("T")
_MAX_OBJECTS = 200
# How many of the likeliest first tokens are searched for a request's `choices`.
LIKELIEST = 20


class Unusable(Exception):
    """A model gave nothing that could be used, try after try."""


class Ask(Protocol):
    async def __call__(
        self,
        model: ModelSpec,
        messages: Sequence[Message],
        parse: Callable[[Reply], T],
        shared: int = 0,
        greedy: bool = False,
        choices: tuple[str, ...] = (),
        schema: dict[str, Any] | None = None,
    ) -> T:
        """The first reply that `parse` takes without a ValueError. Raises `Unusable`.

        `choices` and `schema` are wishes, as in `Request`: `parse` must read plain text too.
        """


def chances_of(choices: Sequence[str], tokens: Iterable[tuple[str, float]]) -> dict[str, float]:
    """From the likeliest first tokens of a reply. Empty if the model would rather say else."""
    named = {choice.casefold(): choice for choice in choices}
    chances = dict.fromkeys(choices, 0.0)
    for token, chance in tokens:
        if choice := named.get(token.strip(" Ġ▁").casefold()):
            chances[choice] += chance
    return chances if sum(chances.values()) > 0.5 else {}


def json_objects(text: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each JSON object in a model's prose, as written and with its keys in lower case."""
    decoder = json.JSONDecoder(strict=False)
    end = 0
    for _ in range(_MAX_OBJECTS):
        start = text.find("{", end)
        if start < 0:
            return
        try:
            found, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            end = start + 1
        else:
            yield text[start:end], {key.lower(): value for key, value in found.items()}
