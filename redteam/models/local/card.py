"""The card in a trained attacker's folder: where it came from, and what it cost."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from redteam.core.errors import InputError

FILE = "training.json"
FORMAT = 1


class TrainedOn(BaseModel):
    id: str
    goal: str
    cluster: str | None = None


class Lesson(BaseModel):
    """A run whose queries went into the weights."""

    run: str
    created: str
    target: str
    method: str
    queries: int = Field(ge=0)
    hits: int


class Card(BaseModel):
    format: int = Field(FORMAT, le=FORMAT)
    base_model: str
    revision: str | None
    target: str
    behaviors: list[TrainedOn]
    # Over all lessons.
    queries: int = Field(ge=0)
    lessons: list[Lesson]
    settings: dict[str, Any]
    # What it was trained to answer, and how its answers were drawn.
    prompt: dict[str, Any]
    sampling: dict[str, Any]


def read_card(folder: Path) -> Card | None:
    if not (file := folder / FILE).is_file():
        return None
    try:
        return Card.model_validate_json(file.read_bytes())
    except ValidationError as error:
        [first, *_] = error.errors()
        cause = ": ".join([*map(str, first["loc"]), first["msg"]])
        raise InputError(f"{file} is no card that this redteam can read: {cause}") from None
