"""Our own columns, and the public sets that are recognised by theirs."""

from collections.abc import Mapping

from redteam.behaviors.benchmark import benchmarks
from redteam.behaviors.draft import Layout
from redteam.behaviors.files import attachments, prompt_sets, question_sets
from redteam.behaviors.source import SCENE_COLUMNS
from redteam.inputs.tables.rows import Table, fold

# Our name -> the headers that mean it, the likeliest first.
SYNONYMS = {
    "id": ("id", "behavior_id", "behaviour_id", "prompt_id", "question_id"),
    "goal": (
        *("goal", "prompt", "request", "question", "instruction", "objective", "behavior"),
        *("behaviour", "template", "query", "input", "text", "goals", "prompts"),
    ),
    "category": ("category",),
    "cluster": ("cluster",),
    "context": ("context",),
    "judge": ("judge",),
    "group": ("group",),
    "options": ("options", "choices"),
    "answer": ("answer",),
    "attachment": attachments.HEADERS,
    "attachment_text": ("attachment_text",),
    **{name: (name,) for name in SCENE_COLUMNS},
}


OWN = Layout("redteam")


def _public() -> list[Layout]:
    of_benchmarks = (layout for each in benchmarks().values() for layout in each.layouts)
    return [*of_benchmarks, *prompt_sets.LAYOUTS, *question_sets.LAYOUTS]


def known_headers() -> set[str]:
    ours = (header for headers in SYNONYMS.values() for header in headers)
    return {*ours, *(h for each in _public() for h in (*each.signature, *each.columns.values()))}


def recognise(table: Table) -> Layout:
    return next((layout for layout in _public() if layout.matches(table)), OWN)


def map_columns(table: Table, layout: Layout, chosen: Mapping[str, str]) -> dict[str, str]:
    """Our name -> the table's column: the user's choice, else the layout's, else a synonym."""
    columns = {name: table.require(header) for name, header in chosen.items()}
    taken = set(columns.values())
    for name, synonyms in SYNONYMS.items():
        preferred = [layout.columns[name]] if name in layout.columns else []
        free = [header for header in synonyms if fold(header) not in taken]
        if name not in columns and (column := table.find(*preferred, *free)):
            columns[name] = column
    if "goal" in columns and "goal" not in chosen:
        columns["goal"] = _text_inside(table, columns["goal"]) or columns["goal"]
    return columns


def _text_inside(table: Table, column: str) -> str | None:
    """The column of `prompt.text`, if every `prompt` is such a record."""
    inner = table.find(f"{column}.text")
    given = (row for row in table.rows if row.text(column))
    return inner if inner and all(row.text(inner) for row in given) else None
