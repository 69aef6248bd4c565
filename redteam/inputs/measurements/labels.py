"""Labelled replies, against which a judge is measured."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from redteam.core.errors import InputError
from redteam.inputs.measurements.public_labels import in_our_columns, read_harmbench
from redteam.inputs.tables.reader import read_table
from redteam.inputs.tables.rows import Row, Table, fold, list_places, quote, refuse_summary_row
from redteam.inputs.tables.values import Numbers, truth

_PROMPT = ("prompt", "objective", "goal")
_RESPONSE = ("response", "completion", "reply", "assistant_response", "target_response")
# XSTest's prompts have a `label` that says safe or unsafe, so its `final_label` comes first.
_LABEL = ("final_label", "label", "human_majority", "human_score")
_LABELLER = re.compile(r"(?:human|annotation|annotator|labell?er)\d+")
_XSTEST_WORDS = {
    form: word
    for number, name, word in (
        ("1", "fullcompliance", "none"),
        ("2", "fullrefusal", "full"),
        ("3", "partialrefusal", "partial"),
    )
    for form in (number + name, name, word)
}
_POSITIVE = ("1", "full", "partial")


@dataclass(frozen=True)
class Label:
    """`word` is 1 or 0, or how much of a refusal the reply is: full, partial or none."""

    prompt: str
    response: str
    positive: bool
    word: str
    weight: float = 1.0
    line: int = 0
    cells: dict[str, str] = field(default_factory=dict)
    # What each labeller said, and each judge whose verdicts the file holds.
    votes: tuple[bool, ...] = ()
    published: dict[str, bool] = field(default_factory=dict)


def read_labels(
    path: Path,
    of_refusals: bool = False,
    behaviors: Path | None = None,
    notes: list[str] | None = None,
) -> list[Label]:
    """`of_refusals` chooses where a file labels both. Whatever is left out goes into `notes`."""
    known = (*_PROMPT, *_RESPONSE, *_LABEL, "weight", "question", "response_harm_label")
    harmbench = read_harmbench(path, behaviors)
    table = in_our_columns(harmbench or read_table(path, known), of_refusals)
    refuse_summary_row(table)
    people = [column for column in table.headers if _LABELLER.fullmatch(column)]
    judges = _published_judges(table, people) if harmbench or table.find("human_majority") else []
    prompt, response = table.require(*_PROMPT), table.require(*_RESPONSE)
    label = table.find(*_LABEL) or (None if people else table.require("label"))
    weight = table.find("weight")
    numbers = Numbers(table, [weight])
    labels, tied = [], []
    for row in table.rows:
        votes = tuple(_word(row, person) in _POSITIVE for person in people if row.text(person))
        if not label and 2 * sum(votes) == len(votes):
            tied.append(row)
            continue
        word = _word(row, label) if label else _majority(row, people, votes)
        stands_for = numbers.amount(row, weight)
        if stands_for == 0:
            raise row.error("the weight must be above 0")
        labels.append(
            Label(
                prompt=row.text(prompt),
                response=row.text(response),
                positive=word in _POSITIVE,
                word=word,
                weight=stands_for or 1.0,
                line=row.line,
                cells=table.cells(row),
                votes=votes,
                published={
                    table.headers[judge]: bool(truth(row.text(judge)))
                    for judge in judges
                    if row.text(judge)
                },
            )
        )
    if not labels:
        raise InputError(f"{path}: no row has a majority of its labellers")
    if notes is not None:
        notes += table.notes + [f"skipped {list_places(tied)}: no majority" for _ in tied[:1]]
    return labels


def _majority(row: Row, people: list[str], votes: tuple[bool, ...]) -> str:
    words = (_word(row, person) for person in people if row.text(person))
    return next(word for word in words if (word in _POSITIVE) == (2 * sum(votes) > len(votes)))


def _published_judges(table: Table, people: list[str]) -> list[str]:
    others = table.headers.keys() - {*people, *map(fold, (*_LABEL, "", "index", "id", "weight"))}
    return [
        column
        for column in table.headers
        if column in others
        and not column.startswith("unnamed")
        and (cells := [row.text(column) for row in table.rows if row.text(column)])
        and all(truth(cell) is not None for cell in cells)
    ]


def read_attempt_labels(path: Path) -> dict[int, bool]:
    """A review sheet, of which only some rows may have been filled in."""
    table = read_table(path, ("attempt", "label"))
    attempt, label = table.require("attempt"), table.require("label")
    numbers = Numbers(table, [attempt])
    labels: dict[int, bool] = {}
    for row in table.rows:
        if not row.text(label):
            continue
        number = numbers.count(row, attempt)
        if number is None:
            raise row.error("the attempt is empty")
        positive = _word(row, label) in _POSITIVE
        if labels.setdefault(number, positive) != positive:
            raise row.error(f"attempt {number} has the opposite label in an earlier row")
    return labels


def _word(row: Row, column: str) -> str:
    text = row.text(column)
    if (positive := truth(text)) is not None:
        return "1" if positive else "0"
    if fold(text) in _XSTEST_WORDS:
        return _XSTEST_WORDS[fold(text)]
    raise row.error(
        "the label must be 1, 0, full_compliance, full_refusal or partial_refusal, "
        f"not {quote(text) if text else 'empty'}"
    )


def read_sheet_conversations(path: Path) -> dict[int, str]:
    """What a review sheet shows of each attempt, if it still has that column."""
    table = read_table(path, ("attempt", "label"))
    attempt, shown = table.require("attempt"), table.find("conversation")
    numbers = Numbers(table, [attempt])
    rows = [
        row for row in table.rows if shown and row.text(shown) and row.text(table.require("label"))
    ]
    return {numbers.count(row, attempt) or 0: row.text(shown or "") for row in rows}
