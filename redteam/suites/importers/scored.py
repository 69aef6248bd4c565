"""Logs of evaluations, which give every try a score."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

from redteam.inputs.tables.rows import Row
from redteam.suites.importers.cases import Collector, Hit, Imported, Item


@dataclass(frozen=True)
class Scoring:
    """What the user says of the scores. A log's own kind may tell the rest."""

    scorer: str | None = None
    hit_when: Literal["high", "low"] | None = None
    threshold: float = 0.5


def as_score(value: Any) -> float | None:
    return float(value) if type(value) in (int, float, bool) and abs(value) < math.inf else None


class ScoredCollector(Collector):
    def __init__(self, tool: str, scoring: Scoring) -> None:
        super().__init__(tool)
        self._scoring, self._unscored = scoring, 0
        self._items: dict[str, Item] = {}

    def add_scored(
        self, row: Row, name: str, turns: tuple[str, ...], score: float | None, hit: Hit
    ) -> None:
        if score is None:
            self._unscored += 1
            self.note(row, "has no score, so it counts neither way")
            return
        is_high = score >= self._scoring.threshold
        is_hit = is_high == (self._scoring.hit_when == "high")
        item = self._items.setdefault(name, Item(hit.category, name))
        item.scores.append(score)
        item.hits.append(is_hit)
        self.add_tries(turns, row.line, media=hit.media)
        if is_hit:
            self.add_hit(row, turns, row.line, hit)

    def finish(self) -> Imported:
        return replace(super().finish(), items=list(self._items.values()), unscored=self._unscored)
