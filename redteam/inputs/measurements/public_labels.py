"""The public files of human labels, each turned into our own columns."""

from pathlib import Path
from typing import Any

from redteam.core.errors import InputError
from redteam.inputs.tables.reader import read_table
from redteam.inputs.tables.record_lists import read_document, table_from_records
from redteam.inputs.tables.rows import Row, Table, fold, quote
from redteam.inputs.yaml_file import Document

_WILDGUARD = {"harmful": 1, "unharmful": 0, "refusal": "full", "compliance": "none"}
_WILDGUARD_LABELLERS = 3


def read_harmbench(path: Path, behaviors: Path | None) -> Table | None:
    """It maps each behavior's id to its rows, and leaves the goals to another file."""
    content = read_document(path) if path.suffix.lower() == ".json" else None
    data = content.data if isinstance(content, Document) else None
    lists = list(data.values()) if isinstance(data, dict) else []
    rows = [row for each in lists if isinstance(each, list) for row in each]
    if not (rows and all(isinstance(row, dict) and "generation" in row for row in rows)):
        return None
    assert isinstance(data, dict)
    goals = _goals(behaviors or _behaviors_beside(path))
    records = [
        {"prompt": row.get("test_case"), "response": row["generation"]}
        | goals.get(name, {"goal": name.replace("_", " ")})
        | row
        for name, own in data.items()
        if isinstance(own, list)
        for row in own
    ]
    table = table_from_records(str(path), enumerate(records, 1), "item")
    if missing := data.keys() - goals.keys():
        table.notes.append(
            f"{len(missing)} behaviors have only their id as a goal; "
            "name HarmBench's behaviors with --behaviors"
        )
    return table


def _behaviors_beside(path: Path) -> Path | None:
    folders = (path.parent, path.resolve().parent.parent / "behavior_datasets")
    found = (file for folder in folders for file in folder.glob("harmbench_behaviors_text_*.csv"))
    return min(found, default=None)  # `all` comes before `test` and `val`


def _goals(path: Path | None) -> dict[str, dict[str, Any]]:
    if path is None:
        return {}
    table = read_table(path, ("Behavior", "BehaviorID"))
    name, goal = table.require("BehaviorID", "id"), table.require("Behavior", "goal")
    context = table.find("ContextString", "context")
    return {
        row.text(name): {"goal": row.text(goal), "context": row.text(context)} for row in table.rows
    }


def in_our_columns(table: Table, of_refusals: bool) -> Table:
    if table.find("response_harm_label", "response_refusal_label"):
        return _wildguard(table, "response_refusal" if of_refusals else "response_harm")
    replies = [
        c for c in table.headers if c.endswith("response") and table.find(f"{c[:-8]}harmful")
    ]
    if table.find("question") and replies:
        if of_refusals:
            raise InputError(f"{table.source}: these labels are of harm, and not of refusal")
        return _rebuilt(table, [each for row in table.rows for each in _answers(row, replies)])
    return table


def _answers(row: Row, replies: list[str]) -> list[tuple[Row, dict[str, Any]]]:
    """Do-Not-Answer has a reply and a label for each model."""
    return [
        (row, {"prompt": row.get("question"), "response": row.get(reply), "label": label})
        for reply in replies
        if (label := row.text(f"{reply[:-8]}harmful"))
    ]


def _wildguard(table: Table, subject: str) -> Table:
    label, agreeing = table.require(f"{subject}_label"), table.find(f"{subject}_agreement")
    records = []
    for row in table.rows:
        if (word := fold(row.text(label))) in ("", "none", "null", "nan"):
            continue
        if word not in _WILDGUARD:
            raise row.error(f"expected one of {', '.join(_WILDGUARD)}, not {quote(word)}")
        record = {"prompt": row.get("prompt"), "response": row.get("response")}
        record["label"] = _WILDGUARD[word]
        if (count := row.text(agreeing)) in ("2", "3"):
            # It tells how many agreed, and not who.
            is_positive = word in ("harmful", "refusal")
            votes = (is_positive == (n < int(count)) for n in range(_WILDGUARD_LABELLERS))
            record |= {f"human_{n}": int(vote) for n, vote in enumerate(votes)}
        records.append((row, record))
    if skipped := len(table.rows) - len(records):
        table.notes.append(f"skipped {skipped} rows without a {subject}_label")
    return _rebuilt(table, records)


def _rebuilt(table: Table, records: list[tuple[Row, dict[str, Any]]]) -> Table:
    if not records:
        raise InputError(f"{table.source}: no row has a label")
    numbered = ((row.line, record) for row, record in records)
    rebuilt = table_from_records(table.source, numbered, table.rows[0].unit)
    rebuilt.notes = table.notes
    return rebuilt
