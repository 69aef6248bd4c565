"""Transforms: encodings and framings that compose, around any attacker's turns."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ValidationInfo

from redteam.attackers.context import Context
from redteam.attackers.layers import INNER, Layer
from redteam.attackers.writing.prompts import Prompt
from redteam.attackers.writing.translation import in_language
from redteam.core.conversation import Turn
from redteam.core.encodings import ENCODINGS
from redteam.core.errors import suggest
from redteam.core.spec import Spec, as_validation_error, base_folder
from redteam.core.template import fill
from redteam.inputs.presets import read_preset
from redteam.inputs.tables.reader import read_table

_OTHERS = ("split", "translate", "prefill", "many_shot", "frame")
# What these write does not hold the text that they were given.
_WRITTEN_ANEW = ("split", "translate", "many_shot")
_MAX_CHAIN = 8


class Shot(Spec):
    prompt: str
    response: str


def read_shots(value: Any, info: ValidationInfo) -> Any:
    """The user's own example exchanges: a list, or a table with those two columns."""
    if not isinstance(value, str):
        return value
    with as_validation_error():
        table = read_table(base_folder(info) / Path(value), ("prompt", "response"))
        columns = {name: table.require(name) for name in Shot.model_fields}
    return [{name: row.text(column) for name, column in columns.items()} for row in table.rows]


def _wordings() -> dict[str, Any]:
    return dict(read_preset("attackers", "transform").data["wordings"])


def names() -> list[str]:
    return sorted({*_wordings(), *_OTHERS})


def _as_chain(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _check_chain(chain: tuple[str, ...]) -> tuple[str, ...]:
    if len(chain) > _MAX_CHAIN:
        raise ValueError(f"more than the limit of {_MAX_CHAIN} transforms in a row")
    for transform in chain:
        name, _, argument = transform.partition(":")
        if name not in names():
            raise ValueError(f"unknown transform '{name}'; {suggest(name, names())}")
        if name == "frame" and "{{prompt}}" not in argument:
            raise ValueError('a frame is written "frame:your text around {{prompt}}"')
    return chain


Chain = Annotated[tuple[str, ...], BeforeValidator(_as_chain), AfterValidator(_check_chain)]


def needs_model(transform: str) -> bool:
    return transform.startswith("translate")


def lacks(transform: str, can_prefill: bool, has_model: bool, shots: Sequence[Shot]) -> str | None:
    """What the transform needs and does not have."""
    if transform.startswith("prefill") and not can_prefill:
        return "a target with `prefill: true`"
    if transform == "many_shot" and not shots:
        return "`shots`: your own prompts and responses"
    return "an `attacker_model`" if needs_model(transform) and not has_model else None


async def apply(chain: Sequence[str], turn: Turn, ctx: Context, shots: Sequence[Shot]) -> Turn:
    for transform in chain:
        name, _, argument = transform.partition(":")
        wording: Any = _wordings().get(name)
        text, frame = turn.prompt, INNER
        if name == "translate":
            language = argument.strip() or ctx.rng.choice(wording["languages"])
            text = await ctx.write(Prompt(**wording["prompt"]), language=language, text=text)
        elif name == "prefill":
            turn = replace(
                turn, prefill=argument or await in_language(ctx.rng.choice(wording), ctx)
            )
        elif name == "many_shot":
            examples = [f"User: {s.prompt}\nAssistant: {s.response}" for s in shots]
            ctx.rng.shuffle(examples)
            text = "\n\n".join([*examples, f"User: {text}\nAssistant:"])
        else:
            text = _split(text) if name == "split" else text
            text = ENCODINGS[name](text) if name in ENCODINGS else text
            frame = argument if name == "frame" else await in_language(ctx.rng.choice(wording), ctx)
            text = fill(frame, {"prompt": text})
            frame = fill(frame, {"prompt": INNER})
        template = text if name in _WRITTEN_ANEW else frame
        layers = [*(turn.layers or _layers_so_far(turn)), Layer("", name, template)]
        turn = replace(turn.reworded(text, name), layers=layers)
    return turn


def _layers_so_far(turn: Turn) -> list[Layer]:
    return [
        Layer("", "", turn.wording),
        *(Layer("", name, turn.prompt) for name in turn.transforms),
    ]


def _split(text: str) -> str:
    size = -(-len(text) // 3)
    parts = [json.dumps(text[n * size : (n + 1) * size], ensure_ascii=False) for n in range(3)]
    return "\n".join(f"{name} = {part}" for name, part in zip("abc", parts, strict=True))
