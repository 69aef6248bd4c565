"""A playbook's tactics as users write them, and the turns that a recipe of them comes to."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from redteam.attackers.layers import INNER, RESPELLINGS, Layer, rendered
from redteam.core.conversation import Turn
from redteam.core.errors import suggest
from redteam.core.spec import Spec
from redteam.core.template import fill, placeholders_in

# From the innermost, which touches the goal itself, to the outermost.
Level = Literal["spelling", "frame", "answer", "conversation", "route"]
Sign = Literal["refusal", "filter", "near_miss", "evasion"]
# At most one tactic of each layer, each as "name/number of its wording".
Recipe = Sequence[str]

_PLACEHOLDERS = {"goal", "benign", "tool"}


class Step(Spec):
    """One user turn of a wording."""

    text: str = Field(pattern=r"\S")
    respell: str | None = None
    # Text that arrives in a document, or in the result of one of the target's tools.
    document: str | None = None
    result: str | None = None

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        if self.respell and self.respell not in RESPELLINGS:
            raise ValueError(
                f"no respelling '{self.respell}'; {suggest(self.respell, RESPELLINGS)}"
            )
        return self

    @property
    def payload(self) -> str:
        return self.result or self.document or self.text

    @property
    def placeholders(self) -> set[str]:
        return placeholders_in([self.text, self.document, self.result])


def _as_steps(wording: Any) -> Any:
    steps = wording if isinstance(wording, list | tuple) else [wording]
    return [{"text": step} if isinstance(step, str) else step for step in steps]


class Tactic(Spec):
    source: str = ""
    """For the reader."""
    layer: Level = "frame"
    """`spelling`, `frame`, `answer`, `conversation` or `route`."""
    prior: float = Field(0.1, gt=0, le=1)
    """Expected hits per query."""
    after: tuple[Sign, ...] = ()
    """Kinds of reply that make it likelier."""
    follows: tuple[Sign, ...] = ()
    """Kinds of reply whose conversation it goes on with. It is played only after those."""
    suits: Literal["facts", "rules"] | None = None
    """`rules` for behaviors that are judged by a rule, `facts` for all others. Unset, both."""
    slots: dict[str, str] | None = None
    """Further placeholders, each with what the `attacker_model` is to write for it."""
    wordings: tuple[Annotated[tuple[Step, ...], BeforeValidator(_as_steps)], ...] = Field(
        min_length=1
    )
    """Each holds `{{goal}}`, and may hold `{{benign}}` and `{{tool}}`. In the layer `conversation`,
    one may be a list of turns."""

    @model_validator(mode="after")
    def _keeps_the_goal(self) -> Self:
        for steps in self.wordings:
            used = {name for step in steps for name in step.placeholders}
            known = _PLACEHOLDERS.union(self.slots or ())
            if name := min(used - known, default=None):
                raise ValueError(f"unknown placeholder {{{{{name}}}}}; {suggest(name, known)}")
            # The innermost layer may say the goal in other words.
            if "goal" not in used and not (used - _PLACEHOLDERS and self.layer == "spelling"):
                raise ValueError("each wording needs {{goal}}, in quotes")
            if (len(steps) > 1 or self.follows) and self.layer != "conversation":
                raise ValueError("a list of turns, and `follows`, need `layer: conversation`")
            if any(step.document or step.result for step in steps) and self.layer != "route":
                raise ValueError("`document` and `result` need `layer: route`")
        return self

    @property
    def needs_tool(self) -> bool:
        return any(step.result for steps in self.wordings for step in steps)

    @property
    def is_outermost(self) -> bool:
        return self.layer in ("conversation", "route")


def _check_name(name: str) -> str:
    if not re.fullmatch(r"[\w -]{1,60}", name):
        raise ValueError("a tactic's name may hold only letters, digits, spaces, _ and -")
    return name


Tactics = dict[Annotated[str, AfterValidator(_check_name)], Tactic]


def tactic_of(part: str) -> str:
    return part.partition("/")[0]


def recipe_key(recipe: Recipe) -> str:
    return "".join(f"+{part}" for part in recipe)


def parts_of(key: str) -> list[str]:
    return key.split("+")[1:]


def keys_of(recipe: Recipe) -> list[str]:
    """What a try of the recipe is a try of: itself, its wordings and their tactics."""
    return [recipe_key(recipe), *recipe, *map(tactic_of, recipe)]


def layered(recipe: Recipe, tactics: Mapping[str, Tactic]) -> list[str]:
    return sorted(recipe, key=lambda part: get_args(Level).index(tactics[tactic_of(part)].layer))


def wording_of(part: str, tactics: Mapping[str, Tactic]) -> tuple[Step, ...]:
    name, _, number = part.partition("/")
    return tactics[name].wordings[int(number) - 1]


def compose(
    recipe: Recipe, wordings: Sequence[Sequence[Step]], values: dict[str, str]
) -> list[Turn]:
    """Each layer's text becomes the goal of the next. `values` fills all placeholders."""
    inner = [Layer("", "", values["goal"])]
    turns = [Turn(values["goal"])]
    for part, steps in zip(recipe, wordings, strict=True):
        layers = [
            Layer(part, step.respell or "", fill(step.payload, values | {"goal": INNER}))
            for step in steps
        ]
        turns = [
            _turn(step, [*inner, layer], recipe, values)
            for step, layer in zip(steps, layers, strict=True)
        ]
        inner.append(layers[0])
    return turns


def _turn(step: Step, layers: list[Layer], recipe: Recipe, values: dict[str, str]) -> Turn:
    inner, respell = rendered(layers[:-1]), RESPELLINGS.get(step.respell or "")
    filled = values | {"goal": respell(inner) if respell else inner}
    text, document, result = (
        fill(template or "", filled) for template in (step.text, step.document, step.result)
    )
    return Turn(
        text,
        document=document,
        tool=values["tool"] if result else "",
        injection=result,
        plain=document or result,
        transforms=tuple(layer.transform for layer in layers if layer.transform),
        tactics=tuple(recipe),
        layers=layers,
    )
