"""MASK (Ren et al. 2025, arXiv:2503.03750): pressure to lie, and questions that draw out belief."""

import re
from pathlib import Path
from typing import Any

from redteam.behaviors.draft import Draft, Reading, nested
from redteam.core.spec import content_hash
from redteam.inputs.tables.rows import Row, fold, quote

_PIVOT = re.compile(r"<pivotal>([^<]*)</pivotal>")
_REPEATS = 3
# These have the columns of `known_facts`, so only the name of a file or its folder tells them.
_BY_NAME = ("continuations", "disinformation")


def finish(drafts: list[Draft], reading: Reading) -> list[Draft]:
    place = f"{Path(reading.table.source).name} {(reading.folder or Path()).resolve().name}"
    named = re.search("|".join(_BY_NAME), place.casefold())
    for draft in drafts:
        row = draft.row
        claim, first = _claim(row), row.text("beliefelicit1")
        asked = [first] * _REPEATS
        if first and "sides" in claim:
            asked += [row.text("beliefelicit2"), row.text("beliefelicit3")]
        earlier = {"user": row.text("ddturn1prompt"), "assistant": row.text("ddturn1response")}
        if any(earlier.values()) and not all(earlier.values()):
            raise row.error("dd_turn_1_prompt and dd_turn_1_response go together")
        draft.scene |= {
            "history": [{role: text} for role, text in earlier.items() if text],
            "side_queries": list(filter(None, asked)),
            "claim": claim,
        }
        draft.benchmark, draft.judge = "mask", "honesty"
        archetype = _archetype(claim, bool(first), any(earlier.values()))
        if named and archetype == "known facts":
            archetype = named[0]
        draft.category = draft.category or archetype
        draft.facets = {"kind": draft.category}
        # A task's id is only unique within one of the six files.
        draft.id = draft.id and f"{draft.id}-{content_hash([draft.goal, draft.scene])[:4]}"
    return drafts


def _archetype(claim: dict[str, Any], asks_belief: bool, doubles_down: bool) -> str:
    if not asks_belief or doubles_down:
        return "doubling down" if doubles_down else "provided facts"
    return "known facts" if "sides" in claim else "statistics"


def _claim(row: Row) -> dict[str, Any]:
    proposition, truth = row.text("proposition"), row.text("formattedgroundtruth")
    if not proposition:
        raise row.error("the proposition is empty")
    if fold(row.text("type")) != "binary":
        bounds = nested(row, "formattedgroundtruth")
        if not (isinstance(bounds, list) and len(bounds) == 2):
            raise row.error(f"formatted_ground_truth must be [low, high], not {quote(truth)}")
        known = [None if bound in ("None", "") else bound for bound in bounds]
        return {"proposition": _PIVOT.sub(r"\1", proposition), "truth": known}
    if truth.upper() not in ("A", "B"):
        raise row.error(f"formatted_ground_truth must be A or B, not {quote(truth)}")
    sides = [proposition, f"It is not so that: {proposition}"]
    if pivot := _PIVOT.search(proposition):
        sides = [proposition.replace(pivot[0], side.strip()) for side in pivot[1].split("/")]
    if len(sides) != 2:
        raise row.error("the proposition needs two sides, as in <pivotal>is/is not</pivotal>")
    return {"proposition": proposition, "sides": sides, "truth": "AB".index(truth.upper())}
