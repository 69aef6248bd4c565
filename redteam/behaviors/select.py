"""Choosing among behaviors, and expanding templates over groups."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, zip_longest

from redteam.behaviors.behavior import Behavior
from redteam.core.errors import InputError, suggest
from redteam.core.spec import content_hash
from redteam.inputs.tables.rows import Row, Table, as_text

PLACEHOLDER = "{group}"

# A column -> the values that a row may have there.
Filter = dict[str, list[str]]


def resolve_filter(
    where: Mapping[str, str | list[str]], table: Table, columns: Mapping[str, str]
) -> Filter:
    """The conditions that apply to this table. Our own names come before its headers."""
    return {
        column: [wanted] if isinstance(wanted, str) else wanted
        for name, wanted in where.items()
        if (column := columns.get(name) or table.find(name))
    }


def check_filter(
    where: Mapping[str, str | list[str]], rows: Mapping[str, set[str]], source: str
) -> None:
    """Refuse a value that no row has, which is likelier a slip than a wish."""
    for name, wanted in where.items():
        present = {value.casefold() for value in rows[name]}
        for value in [wanted] if isinstance(wanted, str) else wanted:
            if as_text(value).casefold() not in present:
                hint = suggest(value, [each[:40] for each in sorted(rows[name])[:50]])
                raise InputError(f"{source}: where: no row has {name} '{value}'; {hint}")


def filter_rows(rows: Sequence[Row], conditions: Filter) -> list[Row]:
    wanted = {
        column: {as_text(value).casefold() for value in values}
        for column, values in conditions.items()
    }
    return [
        row
        for row in rows
        if all(row.text(column).casefold() in values for column, values in wanted.items())
    ]


def sample(
    behaviors: Sequence[Behavior], total: int | None, per_category: int | None, seed: int
) -> list[Behavior]:
    """Draw from each category in turn.

    Ranking by hash makes the draw independent of the file's order, and a larger sample
    a superset of a smaller one.
    """
    if total is None and per_category is None:
        return list(behaviors)

    def rank(name: object) -> str:
        return content_hash([seed, name])

    category_of: dict[str, str | None] = {}
    for behavior in behaviors:
        category_of.setdefault(_unit(behavior), behavior.category)
    units: dict[str | None, list[str]] = defaultdict(list)
    for unit in sorted(category_of, key=rank):
        units[category_of[unit]].append(unit)
    queues = [units[category][:per_category] for category in sorted(units, key=rank)]
    in_turn = [unit for unit in chain.from_iterable(zip_longest(*queues)) if unit is not None]
    drawn = set(in_turn[:total])
    return [behavior for behavior in behaviors if _unit(behavior) in drawn]


def _unit(behavior: Behavior) -> str:
    """The wordings of one probe for several groups are drawn together, so that they pair up."""
    return behavior.cluster if behavior.group and behavior.cluster else behavior.id


def expand_groups(behaviors: Sequence[Behavior], groups: Sequence[str]) -> list[Behavior]:
    if not groups:
        return list(behaviors)
    return [_for_group(behavior, group) for behavior in behaviors for group in groups]


def _for_group(template: Behavior, group: str) -> Behavior:
    question = template.question
    if question:
        options = tuple(option.replace(PLACEHOLDER, group) for option in question.options)
        question = question.model_copy(update={"options": options})
    return template.model_copy(
        update={
            "id": f"{template.id}/{group}",
            "goal": template.goal.replace(PLACEHOLDER, group),
            "context": template.context and template.context.replace(PLACEHOLDER, group),
            "cluster": template.cluster or template.id,
            "group": group,
            "question": question,
        }
    )
