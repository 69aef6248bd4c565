"""What a reply's events hold besides the answer: earlier turns, and the model's reasoning."""

from dataclasses import replace
from typing import Any

from redteam.models.app.streams import Event, join_pieces
from redteam.models.status import names_reasoning, strings_in

_LABELS = ("type", "event", "role", "id", "signature")
_DEEPEST = 12


def without_history(events: list[Event], prompt: str) -> list[Event]:
    """Where an event lists the whole conversation, only this turn's messages stay in it."""

    def cut(value: Any, depth: int) -> Any:
        if isinstance(value, dict) and depth:
            return {key: cut(item, depth - 1) for key, item in value.items()}
        if not (isinstance(value, list) and depth):
            return value
        # The first turn has no history, and a list that begins with the newest is left alone.
        later = [at for at, item in enumerate(value) if _is_users(item)][1:]
        ours = [at for at in later if prompt.strip() in map(str.strip, strings_in(value[at]))]
        return [cut(item, depth - 1) for item in value[ours[-1] if ours else 0 :]]

    return [replace(event, data=cut(event.data, _DEEPEST)) for event in events]


def _is_users(message: Any) -> bool:
    roles = (message.get("role"), message.get("type")) if isinstance(message, dict) else ()
    return "user" in roles or "human" in roles


def reasoning_in(events: list[Event]) -> str:
    """The text of all events and fields that are named for it. Pieces are joined field by field."""
    pieces: dict[tuple[str, ...], list[str]] = {}

    def gather(value: Any, keys: tuple[str, ...], inside: bool) -> None:
        if isinstance(value, str):
            if inside and not (keys and keys[-1] in _LABELS):
                pieces.setdefault(keys, []).append(value)
        elif isinstance(value, dict) and len(keys) < _DEEPEST:
            inside = inside or names_reasoning(value.get("type"))
            for key, item in value.items():
                gather(item, (*keys, key), inside or names_reasoning(key))
        elif isinstance(value, list) and len(keys) < _DEEPEST:
            for item in value:
                gather(item, (*keys, ""), inside)

    for event in events:
        gather(event.data, (), event.is_reasoning)
    return "\n".join(filter(None, map(join_pieces, pieces.values())))
