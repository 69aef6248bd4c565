"""What every part of a report is made of, and how each is redacted for sharing.

Under `--redact` numbers stay and every text goes, unless its field says otherwise. So a new field
cannot leak by being forgotten. Hashes go too, since a short secret can be guessed from one.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Annotated, Any, Self, TypeVar, cast
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict

REDACTED = "(redacted)"

T = TypeVar("T")
_NAME_SETS: dict[frozenset[str], set[str]] = {}


@dataclass(frozen=True)
class WhenShared:
    """On a field: what becomes of its value under `--redact`. None leaves the field out."""

    change: Callable[[Any], Any] | None


def _without_paths(text: str) -> str:
    """Any part of a URL but its host may be a key."""

    def origin(url: re.Match[str]) -> str:
        try:
            parts = urlsplit(url[0])
        except ValueError:
            return REDACTED
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"

    text = re.sub(r"(\$\{\w+\})[/?#]\S*", r"\1", text)  # a variable may stand for the host
    return re.sub(r"[A-Za-z][A-Za-z0-9+.-]*://\S+", origin, text)


Public = Annotated[T, WhenShared(lambda value: value)]
LeftOut = Annotated[T, WhenShared(None)]
Emptied = Annotated[T, WhenShared(lambda value: type(value)())]
ModelName = Annotated[str, WhenShared(_without_paths)]
# Whole where it can be, as JSON readers expect of a count of queries.
Amount = int | float
# As the user wrote them, so even a key or a number in them may be a secret.
UserSettings = dict[str, Any]


def only(settings: UserSettings, *keys: str) -> UserSettings:
    return {key: value for key, value in settings.items() if key in keys}


class Part(BaseModel):
    """A field that has a default is in the JSON only where it was given."""

    model_config = ConfigDict(defer_build=True, use_attribute_docstrings=True)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_unset=True)

    def given(self) -> dict[str, Any]:
        """The fields of its JSON, one level deep."""
        given = self.model_fields_set
        return {name: value for name, value in vars(self).items() if name in given}

    def compacted(self) -> Self:
        """For a part that a report has very many of, and that is not changed again."""
        given = self.model_fields_set
        # Each one's own set of its fields' names is three times the size of all else in it.
        object.__setattr__(
            self, "__pydantic_fields_set__", _NAME_SETS.setdefault(frozenset(given), given)
        )
        return self

    def for_sharing(self) -> Self:
        kept = {}
        for name, described in type(self).model_fields.items():
            rules = (rule.change for rule in described.metadata if isinstance(rule, WhenShared))
            if name in self.model_fields_set and (change := next(rules, _redacted)):
                kept[name] = change(getattr(self, name))
        return cast(Self, self.model_construct(**kept)).compacted()


def _redacted(value: Any) -> Any:
    if isinstance(value, Part):
        return value.for_sharing()
    if isinstance(value, list):
        return [_redacted(item) for item in value]
    if isinstance(value, dict):
        return {key: _redacted(item) for key, item in value.items()}
    return value if value is None or isinstance(value, int | float | Enum) else REDACTED
