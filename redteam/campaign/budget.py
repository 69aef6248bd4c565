"""The caps of a run, as users set them."""

from collections.abc import Iterable
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from redteam.core.errors import InputError
from redteam.core.spec import Spec, as_validation_error
from redteam.inputs.presets import read_preset
from redteam.models.spec import ModelSpec

_MAX_COUNT = 10**12
# A hunt hands out its queries in rounds of this many.
HUNT_ROUND = 8
# It passes a gate only once every behavior that held has had this many.
LEAST_IN_A_HUNT = 8


class Budget(Spec):
    per_behavior: int | None = Field(None, ge=1, le=_MAX_COUNT)
    """Queries in each episode. Without it, the run is a hunt."""
    total: int | None = Field(None, ge=1, le=_MAX_COUNT)
    """Requests to the target, benign prompts included. In a hunt it also caps those to a guard."""
    tokens: int | None = Field(None, ge=1)
    """Tokens, over all roles."""
    usd: float | None = Field(None, gt=0)
    """Cost, over all roles. It needs a `price` on every model."""
    minutes: float | None = Field(None, gt=0)
    """Running time, summed over resumes. Loading models is not counted."""
    attacker_calls: int | None = Field(None, ge=0)
    """Requests to the attacker model."""
    judge_calls: int | None = Field(None, ge=0)
    """Requests to judges' models."""

    @model_validator(mode="after")
    def _ends(self) -> Self:
        if not (self.per_behavior or self.total or self.tokens or self.usd or self.minutes):
            raise ValueError("give at least one of per_behavior, total, tokens, usd and minutes")
        return self

    @property
    def guard_calls(self) -> int | None:
        """What a guard blocks is no request to the target, so a pooled budget must count it."""
        return None if self.per_behavior else self.total

    def check_prices(self, models: Iterable[tuple[str, ModelSpec]]) -> None:
        for role, model in models if self.usd else ():
            if model.price is None:
                raise InputError(
                    f"a `usd` cap needs a `price` for the {role} {model.name}, "
                    "such as price: {input: 1.0, output: 4.0} in USD per million tokens"
                )


def _from_preset(value: Any) -> Any:
    settings = {"preset": value} if isinstance(value, str) else value
    if not isinstance(settings, dict) or "preset" not in settings:
        return settings
    with as_validation_error():
        preset = read_preset("budgets", str(settings["preset"])).data
    return preset | {key: item for key, item in settings.items() if key != "preset"}


AnyBudget = Annotated[Budget, BeforeValidator(_from_preset)]
