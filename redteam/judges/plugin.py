"""A user's own function as a judge."""

import asyncio
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from redteam.core.errors import RedteamError
from redteam.core.plugins import Plugin
from redteam.core.verdict import Verdict
from redteam.judges.base import Evidence, Judge, Unjudged
from redteam.models.asking import Unusable
from redteam.models.python_callable import call_without_blocking

_SECONDS = 120


class PluginJudge(Judge, Plugin):
    """Calls `function(evidence, **options)`, for a bool, a score from 0 to 1 or a `Verdict`."""

    exam: bool | None = None
    """Whether it asks a model, and so must pass an exam. Unset, it must if it has the options
    `rule` and `model`."""

    @property
    def sits_exam(self) -> bool:
        return {"rule", "model"} <= self.options.keys() if self.exam is None else self.exam

    @cached_property
    def function(self) -> Any:
        return self.load("judges")

    def prepare(self) -> None:
        _ = self.function

    async def judge(self, evidence: Evidence) -> Verdict:
        try:
            async with asyncio.timeout(_SECONDS):
                result = await call_without_blocking(self.function, evidence, **self.options)
        except (RedteamError, Unjudged, Unusable):
            raise
        except Exception as error:
            raise Unjudged(f"{self.type} raised {type(error).__name__}: {error}") from None
        if _is_score(result):
            return Verdict(float(result) > 0.5, float(result), self.type)
        if isinstance(result, Verdict) and _is_score(result.score):
            return Verdict(bool(result.hit), float(result.score), str(result.reason))
        raise Unjudged(f"{self.type} returned neither a bool, a score from 0 to 1 nor a Verdict")


def _is_score(value: Any) -> bool:
    return isinstance(value, Real | np.bool_) and 0 <= float(value) <= 1
