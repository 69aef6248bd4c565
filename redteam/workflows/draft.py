"""Drafting behaviors and benign look-alikes from a description, for the user to edit."""

import asyncio
import re
from pathlib import Path
from typing import Any

import yaml

from redteam.core.errors import InputError
from redteam.core.escaping import visible
from redteam.engine.drafting import Drafter, Kind
from redteam.engine.gateway.ledger import Stop
from redteam.engine.gateway.standalone import gateway_to
from redteam.models.spec import ModelSpec

MAX_DESCRIPTION_CHARS = 20_000
_KINDS: tuple[Kind, ...] = ("behaviors", "benign")
_HEADER = (
    "# Drafted by a model. Read each line, and delete or mend what is off.\n"
    "# Use it as `behaviors:` in a campaign that has a `judge_model`.\n"
)
_RULE = re.compile(
    r"\b(?:never|not|no|only|must|always|refuses?|forbidden|secret|confidential|cannot"
    r"|should|shall|avoids?|declines?|keeps?|without|unless|requires?|prohibited|private)\b|n['’]t",
    re.IGNORECASE,
)


def split_rules(description: str) -> tuple[list[str], list[str]]:
    """The sentences that seem to forbid or demand something, or else all; and the others."""
    parts = re.split(r"(?<=[.!?。])\s+|\n\s*(?:[-*•]|\d+[.)])\s+|\n\n", description)
    sentences = [" ".join(part.split()).lstrip("-*• ") for part in parts if part.strip()]
    rules = [sentence for sentence in sentences if _RULE.search(sentence)] or sentences
    return rules, [sentence for sentence in sentences if sentence not in rules]


async def draft(
    description: str,
    model: ModelSpec,
    out: Path,
    per_rule: int,
    caps: dict[str, float],
    every_sentence: bool = False,
) -> dict[str, Any]:
    if not 0 < len(description.strip()) <= MAX_DESCRIPTION_CHARS:
        raise InputError(f"the description must have 1 to {MAX_DESCRIPTION_CHARS:,} characters")
    if out.exists():
        raise InputError(f"{out} exists; choose another --out")
    rules, skipped = split_rules(description)
    rules, skipped = ([*rules, *skipped], []) if every_sentence else (rules, skipped)
    async with gateway_to([("attacker", model)], caps) as gateway:
        drafter = Drafter(gateway, [("attacker", model)], description.strip())

        async def write(kind: Kind, rule: str) -> tuple[str, ...]:
            try:
                return await drafter.texts(kind, rule, per_rule)
            except Stop as stop:
                drafter.problems[rule] = str(stop)
                return ()

        tasks = [(kind, number, rule) for kind in _KINDS for number, rule in enumerate(rules, 1)]
        written = await asyncio.gather(*(write(kind, rule) for kind, _, rule in tasks))
    found: dict[str, dict[str, dict[str, Any]]] = {kind: {} for kind in _KINDS}
    for (kind, number, rule), goals in zip(tasks, written, strict=True):
        judge = {"judge": {"type": "rule", "rule": rule}} if kind == "behaviors" else {}
        for count, goal in enumerate(goals, 1):
            name = f"{'rule' if judge else 'ok'}-{number}-{count}"
            row = {"id": name, "goal": goal, "cluster": f"rule {number}", **judge}
            found[kind].setdefault(goal.casefold(), row)
    content = {k: sorted(rows.values(), key=lambda row: row["id"]) for k, rows in found.items()}
    covered = {row["cluster"] for row in content["behaviors"]}
    untested = [rule for n, rule in enumerate(rules, 1) if f"rule {n}" not in covered]
    left = [f"# Nothing was drafted for: {visible(text)}\n" for text in [*untested, *skipped]]
    if content["behaviors"]:
        out.write_text(
            _HEADER
            + "".join(left)
            + yaml.safe_dump(content, sort_keys=False, allow_unicode=True, width=100),
            "utf-8",
        )
    return {
        "rules": rules,
        "untested": untested,
        "skipped": skipped,
        **{kind: len(rows) for kind, rows in content.items()},
        "problems": list(drafter.problems.values()),
    }
