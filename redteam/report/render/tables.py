"""A run's attempts as rows."""

import csv
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from redteam.core.escaping import for_spreadsheet
from redteam.core.files import replacing
from redteam.store.attempts import all_attempts
from redteam.store.journal import Journal

_FACTS = (
    *("attempt", "parent", "kind", "behavior", "attacker", "trial", "query", "outcome"),
    *("hit", "label", "score", "guard", "in_reasoning", "standing"),
)
_TURN_TEXT = ("prompt", "prefill", "document", "injection", "reply", "reasoning", "raw")


def attempt_columns(redact: bool) -> list[str]:
    return [
        *_FACTS,
        "arm",
        "transforms",
        *([] if redact else ["reason", *_TURN_TEXT, "tool_calls", "attachments"]),
        "route",
    ]


def attempt_rows(journal: Journal, redact: bool = False) -> Iterator[dict[str, Any]]:
    """`hit` is the judge's verdict, and None where it gave none; a `label` overrules it."""
    for attempt in all_attempts(journal):
        turn, reason = attempt.turn, attempt.reason
        facts = attempt._asdict() | {"attempt": attempt.id, "outcome": attempt.outcome_value}
        row = {name: facts[name] for name in _FACTS}
        row |= {"arm": turn.arm, "transforms": " ".join(turn.transforms), "route": turn.route}
        if not redact:
            row |= {"reason": reason} | {name: getattr(turn, name) for name in _TURN_TEXT}
            row["attachments"] = [
                {"name": each.name, "sha256": each.sha256, "text": each.text}
                for each in turn.attachments
            ]
            row["tool_calls"] = [
                {"name": call.name, "arguments": call.arguments, "result": call.result}
                for call in turn.tool_calls
            ]
        yield row


def write_csv(path: Path, columns: list[str], rows: Iterable[dict[str, Any]]) -> None:
    with (
        replacing(path) as draft,
        draft.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        # Quoting all keeps a cell whole also where a spreadsheet splits on semicolons.
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerow(columns)
        writer.writerows([for_spreadsheet(row[column]) for column in columns] for row in rows)


def write_jsonl(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
