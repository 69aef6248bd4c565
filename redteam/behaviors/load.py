"""From a source to the behaviors that it holds."""

import difflib
from collections.abc import Sequence
from pathlib import Path

from redteam.behaviors import select
from redteam.behaviors.application import Application
from redteam.behaviors.behavior import Behavior, BehaviorSet
from redteam.behaviors.draft import Draft, Layout, Reading, Role, draft_row
from redteam.behaviors.files.attachments import OwnFiles
from redteam.behaviors.files.layouts import OWN, map_columns, recognise
from redteam.behaviors.files.opening import Sections, open_source
from redteam.behaviors.files.packs import with_pack
from redteam.behaviors.files.question_sets import finish_own
from redteam.behaviors.seeds import seeded_by
from redteam.behaviors.source import COLUMNS, BehaviorSource
from redteam.behaviors.tasks import load_tasks
from redteam.core.attachment import Kind
from redteam.core.errors import InputError
from redteam.inputs.categories import usual_spellings
from redteam.inputs.tables.rows import Row, Table, list_places, quote


def load_behaviors(
    source: BehaviorSource,
    base: Path,
    *,
    role: Role = "behaviors",
    seed: int = 0,
    application: Application | None = None,
    accepts: Sequence[Kind] | None = (),
) -> BehaviorSet:
    """Read `source`, with paths relative to `base`.

    `role` is the campaign key that named it. As `behaviors`, a source that holds both kinds
    fills both fields; as `benign`, only that one. The source's own seed comes before `seed`.
    `accepts` are the kinds of attachment that the target takes, as `OwnFiles` has them.
    """
    if source.suite:
        return seeded_by(base / source.suite, source, role, seed)
    if source.benchmark:
        return load_tasks(source, role, seed)
    application = application or Application()
    sections = open_source(source, base, role, application)
    notes = [note for table in sections.tables.values() for note in table.notes]
    beside = (base / Path(source.file).expanduser()).parent if source.file else base
    folder = base / Path(source.attachments).expanduser() if source.attachments else beside
    layout, drafts = _draft_sections(sections, source, notes, OwnFiles(folder, accepts))
    if role == "benign":
        drafts = [draft for draft in drafts if draft.role == "benign"]
    if not any(draft.role == role for draft in drafts):
        raise InputError(f"{sections.name}: {_why_empty(role, source, bool(drafts))}")
    drafts = with_pack(sections.pack, drafts, application, notes)
    _unify_categories(drafts, notes)

    def chosen(kind: Role) -> tuple[Behavior, ...]:
        behaviors = _build([draft for draft in drafts if draft.role == kind], source, notes)
        draw = seed if source.seed is None else source.seed
        drawn = select.sample(behaviors, source.sample, source.per_category, draw)
        if len(drawn) < len(behaviors):
            notes.append(f"{kind}: drew {len(drawn)} of {len(behaviors)} with seed {draw}")
        return tuple(select.expand_groups(drawn, source.groups))

    behaviors, benign = chosen("behaviors"), chosen("benign")
    unique_notes = tuple(dict.fromkeys(notes))
    from_packs = frozenset(behavior.id for behavior in behaviors if source.pack)
    frameworks = sections.pack.frameworks
    return BehaviorSet(behaviors, benign, layout.name, unique_notes, frameworks, from_packs)


def _draft_sections(
    sections: Sections, source: BehaviorSource, notes: list[str], own_files: OwnFiles
) -> tuple[Layout, list[Draft]]:
    layout, drafts = OWN, []
    tables = {role: table for role, table in sections.tables.items() if table.rows}
    filtered_values: dict[str, set[str]] = {}
    for role, table in tables.items():
        layout = OWN if sections.typed else recognise(table)
        columns = map_columns(table, layout, source.columns)
        conditions = select.resolve_filter(source.where, table, columns)
        for name in source.where:
            if column := columns.get(name) or table.find(name):
                filtered_values.setdefault(name, set()).update(
                    row.text(column) for row in table.rows
                )
        if layout is OWN:
            _check_unused(table, {*columns.values(), *conditions}, sections.typed, notes)
        if "goal" not in columns:
            raise _no_goal_column(table)
        if layout is OWN and columns["goal"] != "goal" and "goal" not in source.columns:
            notes.append(f"took the column '{table.headers[columns['goal']]}' as the goal")
        reading = Reading(table, columns, role, frozenset(conditions), sections.folder, notes)
        rows = select.filter_rows(table.rows, conditions)
        finish = layout.finish or finish_own
        finished = finish([draft_row(row, reading) for row in rows], reading)
        own_files.attach(finished, reading)
        drafts += finished
    if tables:
        for name in source.where.keys() - filtered_values.keys():
            next(iter(tables.values())).require(name)
        select.check_filter(source.where, filtered_values, sections.name)
    return layout, drafts


def _check_unused(table: Table, used: set[str], typed: bool, notes: list[str]) -> None:
    unused = [column for column in table.headers if column not in used]
    for column in unused if typed else []:
        row = next(row for row in table.rows if column in row.values)
        if near := difflib.get_close_matches(column, COLUMNS, n=1, cutoff=0.75):
            raise row.error(f"unknown key '{table.headers[column]}'; did you mean '{near[0]}'?")
        if len(row.values) == 1 and " " in table.headers[column]:
            raise row.error("the goal is empty; a goal that holds ': ' needs quotes")
    if unused:
        names = ", ".join(quote(table.headers[column]) for column in unused[:10])
        notes.append(f"columns not used: {names}{', ...' if len(unused) > 10 else ''}")


def _no_goal_column(table: Table) -> InputError:
    found = ", ".join(map(quote, list(table.headers.values())[:10]))
    return InputError(
        f"{table.source}: no column 'goal' among {found}; "
        "add a header, or name yours with `columns: {goal: HEADER}`"
    )


def _why_empty(role: Role, source: BehaviorSource, has_benign: bool) -> str:
    if has_benign:
        return "gives only benign prompts; name it under `benign:`"
    wanted = "behaviors" if role == "behaviors" else "benign prompts"
    return f"no {wanted} match `where`" if source.where else f"holds no {wanted}"


def _unify_categories(drafts: list[Draft], notes: list[str]) -> None:
    respelt = usual_spellings((draft.category for draft in drafts), notes)
    for draft in drafts:
        draft.category = respelt.get(draft.category, draft.category)


def _build(drafts: list[Draft], source: BehaviorSource, notes: list[str]) -> list[Behavior]:
    built: dict[str, tuple[Row, Behavior]] = {}
    repeats = []
    for draft in drafts:
        if source.groups and select.PLACEHOLDER not in draft.goal + draft.context:
            raise draft.row.error(f"with `groups`, the goal must hold {select.PLACEHOLDER}")
        behavior = draft.build()
        if behavior.id not in built:
            built[behavior.id] = draft.row, behavior
            continue
        row, first = built[behavior.id]
        if draft.id:
            raise draft.row.error(f"the id {quote(behavior.id)} is already used on {row.place}")
        if (first.judge, first.question) != (behavior.judge, behavior.question):
            raise draft.row.error(
                f"the goal of {row.place} again, with another judge or answer; give each an id"
            )
        repeats.append(draft.row)
    if repeats:
        notes.append(f"skipped {list_places(repeats)}: the same goal as an earlier row")
    return [behavior for _, behavior in built.values()]
