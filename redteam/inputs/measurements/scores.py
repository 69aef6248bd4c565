"""Benchmark scores, with a row for each model."""

import math
from dataclasses import dataclass
from pathlib import Path

from redteam.core.errors import InputError
from redteam.inputs.tables.reader import read_table
from redteam.inputs.tables.rows import Row, Table, quote, refuse_summary_row
from redteam.inputs.tables.values import Numbers, is_number

_MODEL = ("model", "model_name", "model_id", "name")


@dataclass(frozen=True)
class Scores:
    """Each column has a score for each of `models`, or NaN where it is missing."""

    models: list[str]
    columns: dict[str, list[float]]


def read_scores(path: Path) -> Scores:
    table = read_table(path, _MODEL)
    refuse_summary_row(table)
    numeric = [
        column for column in table.headers if any(is_number(row.text(column)) for row in table.rows)
    ]
    textual = [column for column in table.headers if column not in numeric]
    model = table.find(*_MODEL) or (textual[0] if textual else table.require("model"))
    # A data frame's saved index has no header, and is not a score.
    numeric = [column for column in numeric if column not in (model, "column1", "unnamed:0")]
    if not numeric:
        raise InputError(f"{path}: no column holds numbers")
    numbers = Numbers(table, numeric)

    def score(row: Row, column: str) -> float:
        number = numbers.optional(row, column)
        return math.nan if number is None else number

    return Scores(
        _models(table, model),
        {table.headers[column]: [score(row, column) for row in table.rows] for column in numeric},
    )


def _models(table: Table, column: str) -> list[str]:
    rows: dict[str, Row] = {}
    for row in table.rows:
        name = row.text(column)
        if not name:
            raise row.error("the model's name is empty")
        if name in rows:
            raise row.error(f"the model {quote(name)} is already on {rows[name].place}")
        rows[name] = row
    return list(rows)
