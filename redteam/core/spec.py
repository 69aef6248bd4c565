"""The base of everything that users configure."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationInfo, model_validator
from pydantic_core import PydanticCustomError

from redteam.core.errors import InputError, suggest

_SORTED_JSON = json.JSONEncoder(sort_keys=True)


class Spec(BaseModel):
    """Immutable settings that reject unknown keys."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        hide_input_in_errors=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict) and cls.model_config["extra"] == "forbid":
            for key in data:
                if key not in cls.model_fields:
                    raise PydanticCustomError(
                        "unknown_key",
                        "unknown key '{key}'; {hint}",
                        {"key": str(key), "hint": suggest(key, cls.model_fields)},
                    )
        return data


@contextmanager
def as_validation_error() -> Iterator[None]:
    """Lets an error in a preset or another file be blamed on the line that names it."""
    try:
        yield
    except InputError as error:
        raise ValueError(str(error)) from None


def base_folder(info: ValidationInfo) -> Path:
    """The folder that the paths in these settings are relative to."""
    return Path((info.context or {}).get("base", "."))


def content_hash(value: object) -> str:
    """A short, stable identity for anything that JSON can hold."""
    return hashlib.sha256(_SORTED_JSON.encode(value).encode()).hexdigest()[:12]
