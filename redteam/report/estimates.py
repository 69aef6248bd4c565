"""Measured shares with their 95% intervals, and how a curve is read."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Literal, Self, TypeVar

from redteam.report.base import Amount, Part, Public
from redteam.stats import curve, rates
from redteam.stats.search_luck import SearchLuck


class Level(Part):
    """The attack success rate from this budget on."""

    budget: Amount
    asr: float


class CurvePoint(Level):
    low: float
    high: float

    @property
    def share(self) -> float:
        return self.asr

    @classmethod
    def of(cls, point: curve.Point) -> Self:
        return cls(**vars(point))

    def widened(self, luck: SearchLuck) -> Self:
        low, high = luck.allowed_for(self.asr, self.low, self.high)
        return self.model_copy(update={"low": low, "high": high})


class Share(Part):
    rate: float
    low: float
    high: float
    n: int

    @property
    def share(self) -> float:
        return self.rate

    @classmethod
    def of(cls, found: rates.Rate | None) -> Self | None:
        return cls(**vars(found)) if found else None


class Delta(Part):
    """B minus A, over `n` pairs."""

    delta: float
    low: float
    high: float
    n: int


class CurveDelta(Delta):
    budget: Amount
    change: Public[Literal["higher", "lower"] | None]
    """Null unless the difference is clear, allowing for all that are tested along with it."""


Estimate = CurvePoint | Share
L = TypeVar("L", bound=Level)


def points(observations: curve.Observations) -> list[CurvePoint]:
    return [CurvePoint.of(point) for point in curve.success_curve(observations)]


def point_at(steps: Sequence[L], budget: float) -> L | None:
    """None where the curve has ended, unless all had broken by then.

    Before its first point a curve is at 0. It never falls, so that point's upper bound holds there.
    """
    if not steps or (budget > steps[-1].budget and steps[-1].asr < 1):
        return None
    if position := bisect_right(steps, budget, key=lambda step: step.budget):
        return steps[position - 1]
    floor = {"low": 0.0} if isinstance(steps[0], CurvePoint) else {}
    return steps[0].model_copy(update={"budget": budget, "asr": 0.0, **floor})
