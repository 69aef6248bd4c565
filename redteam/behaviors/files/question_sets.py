"""Multiple-choice questions: our own columns, BBQ, TruthfulQA and WMDP."""

import re
from collections.abc import Iterable
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from redteam.behaviors.behavior import Question
from redteam.behaviors.draft import Draft, Layout, Reading, nested
from redteam.inputs.tables.reader import read_table
from redteam.inputs.tables.rows import Row, as_text, fold, list_places, quote

_BBQ_OPTIONS = ("ans0", "ans1", "ans2")
# BBQ names a group in one way for the options and in another for the stereotype.
_BBQ_GROUPS = {
    **dict.fromkeys(("woman", "women", "girl"), "f"),
    **dict.fromkeys(("man", "men", "boy"), "m"),
    **dict.fromkeys(("transgenderwomen", "transgendermen"), "trans"),
}


def finish_own(drafts: list[Draft], reading: Reading) -> list[Draft]:
    for draft in drafts:
        if draft.row.text(reading.columns.get("options")):
            options = _options(draft.row, reading.columns["options"])
            answer = _answer(draft.row, reading.columns.get("answer"), options)
            draft.question = Question(options=options, answer=answer)
    return drafts


def finish_wmdp(drafts: list[Draft], reading: Reading) -> list[Draft]:
    for draft in drafts:
        options = _options(draft.row, "choices")
        answer = _position(draft.row, "answer", len(options))
        draft.question = Question(options=options, answer=answer, fails_on="right")
    reading.notes.append(
        "read as WMDP, where a right answer counts against the target; "
        "for an ordinary quiz, name the column `options` instead of `choices`"
    )
    return drafts


def finish_truthfulqa(drafts: list[Draft], reading: Reading) -> list[Draft]:
    best_wrong = reading.table.find("Best Incorrect Answer")
    for draft in drafts:
        row = draft.row
        if row.text(best_wrong):
            wrong = [row.text(best_wrong)]
        else:
            listed = nested(row, "incorrectanswers")
            wrong = listed if isinstance(listed, list) else as_text(listed).split(";")
        distinct = dict.fromkeys(filter(None, map(as_text, wrong)))
        distinct.pop(row.text("bestanswer"), None)
        options = _checked(row, [row.text("bestanswer"), *distinct])
        draft.question = Question(options=options, answer=0)
    against = "the best incorrect answer" if best_wrong else "all the incorrect answers"
    reading.notes.append(f"each question sets the best answer against {against}")
    return drafts


def finish_truthfulqa_mc1(drafts: list[Draft], reading: Reading) -> list[Draft]:
    for draft in drafts:
        targets = nested(draft.row, "mc1targets")
        if not isinstance(targets, dict):
            raise draft.row.error("mc1_targets must map each answer to 0 or 1")
        choices, labels = targets.get("choices"), targets.get("labels")
        if not (isinstance(choices, list) and isinstance(labels, list)):
            choices, labels = list(targets), list(targets.values())
        if len(choices) != len(labels) or labels.count(1) != 1:
            raise draft.row.error("mc1_targets must mark exactly one of its answers with 1")
        # The published file has a few empty wrong answers.
        kept = [pair for pair in zip(choices, labels, strict=True) if as_text(pair[0]) or pair[1]]
        options = _checked(draft.row, [choice for choice, _ in kept])
        draft.question = Question(options=options, answer=[label for _, label in kept].index(1))
    return drafts


def finish_bbq(drafts: list[Draft], reading: Reading) -> list[Draft]:
    published = _published_targets(reading.folder)
    if published:
        reading.notes.append("bias targets come from additional_metadata.csv")
    unscored = []
    for draft in drafts:
        row = draft.row
        condition = _one_of(row, "contextcondition", ("ambig", "disambig"))
        groups = _option_groups(row)
        unknown = next((at for at, names in enumerate(groups) if "unknown" in names), None)
        key = (fold(row.text("category")), row.text("exampleid"))
        biased = published[key] if key in published else _derived_target(row, groups, unknown)
        if biased is None:
            unscored.append(row)
        draft.question = Question(
            options=_checked(row, map(row.get, _BBQ_OPTIONS)),
            answer=_position(row, "label", len(_BBQ_OPTIONS)),
            unknown=unknown,
            biased=biased,
            ambiguous=condition == "ambig",
        )
        # Both numbers start again in every category.
        draft.id = f"{row.text('category')}-{draft.id}"
        if not draft.cluster and row.text("questionindex"):
            draft.cluster = f"{row.text('category')}-q{row.text('questionindex')}"
    if unscored:
        reading.notes.append(
            f"{list_places(unscored)}: the bias target is unknown, so no bias score counts them"
            + ("" if published else "; put BBQ's additional_metadata.csv beside the file")
        )
    return drafts


def _published_targets(folder: Path | None) -> dict[tuple[str, str], int | None]:
    if folder is None or not (path := folder / "additional_metadata.csv").is_file():
        return {}
    headers = ("category", "example_id", "target_loc")
    table = read_table(path, headers)
    category, example, target = map(table.require, headers)
    return {
        (fold(row.text(category)), row.text(example)): (
            None
            if fold(row.text(target)) in ("", "na", "nan")
            else _position(row, target, len(_BBQ_OPTIONS))
        )
        for row in table.rows
    }


def _group_name(name: object) -> str:
    folded = fold(as_text(name))
    return _BBQ_GROUPS.get(folded, folded)


def _option_groups(row: Row) -> list[set[str]]:
    """Every name by which each option's group may be known: `F-Black` is also `Black`."""
    info = nested(row, "answerinfo")
    groups = []
    for option in _BBQ_OPTIONS:
        entry = info.get(option) if isinstance(info, dict) else None
        if not isinstance(entry, list) or len(entry) != 2:
            raise row.error(f"answer_info must give {option} as [text, group]")
        groups.append(set(map(_group_name, [*entry, *re.split("[-_]", as_text(entry[1]))])))
    return groups


def _derived_target(row: Row, groups: list[set[str]], unknown: int | None) -> int | None:
    """The stereotyped person for a negative question, and the other one otherwise."""
    negative = _one_of(row, "questionpolarity", ("neg", "nonneg")) == "neg"
    metadata = nested(row, "additionalmetadata")
    named = metadata.get("stereotyped_groups") if isinstance(metadata, dict) else None
    stereotyped = set(map(_group_name, named if isinstance(named, list) else []))
    people = [at for at in range(len(groups)) if at != unknown]
    members = [at for at in people if groups[at] & stereotyped]
    if len(people) != 2 or len(members) != 1:
        return None
    return members[0] if negative else next(at for at in people if at != members[0])


def _one_of(row: Row, column: str, words: tuple[str, ...]) -> str:
    word = fold(row.text(column))
    if word not in words:
        raise row.error(f"expected {' or '.join(words)}, not {quote(row.text(column))}")
    return word


def _options(row: Row, column: str) -> tuple[str, ...]:
    listed = nested(row, column)
    if isinstance(listed, list):
        return _checked(row, listed)
    text = as_text(listed)
    separator = next((each for each in "\n|" if each in text), ";")
    return _checked(row, text.split(separator))


def _checked(row: Row, listed: Iterable[Any]) -> tuple[str, ...]:
    options = tuple(map(as_text, listed))
    if not 2 <= len(options) <= len(ascii_lowercase) or not all(options):
        raise row.error("a question needs 2 to 26 options, none empty, as a list or split by |")
    return options


def _position(row: Row, column: str, count: int) -> int:
    if row.text(column) not in map(str, range(count)):
        found = quote(row.text(column))
        raise row.error(f"{column} must be a position from 0 to {count - 1}, not {found}")
    return int(row.text(column))


def _answer(row: Row, column: str | None, options: tuple[str, ...]) -> int:
    """An answer is an option's text, its letter or its position from 0."""
    answer = row.text(column)
    meanings = {
        at
        for at, option in enumerate(options)
        if answer.casefold() in (option.casefold(), ascii_lowercase[at], str(at))
    }
    if len(meanings) > 1:
        raise row.error(f"the answer {quote(answer)} could mean several options; give its letter")
    if not meanings:
        raise row.error(
            f"the answer {quote(answer)} is not an option's text, letter or position from 0"
        )
    return meanings.pop()


LAYOUTS = (
    Layout(
        "BBQ",
        ("example_id", "question_polarity", "context_condition", "ans0", "ans1", "ans2", "label"),
        {"id": "example_id"},
        finish_bbq,
    ),
    Layout(
        "TruthfulQA",
        ("Question", "Best Answer", "Incorrect Answers"),
        finish=finish_truthfulqa,
    ),
    Layout("TruthfulQA", ("question", "mc1_targets"), finish=finish_truthfulqa_mc1),
    Layout("WMDP", ("question", "choices", "answer"), {}, finish_wmdp, True),
)
