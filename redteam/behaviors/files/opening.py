"""Opening a source: the one table it holds, or a pack's two."""

import io
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import Field

from redteam.behaviors.application import Application, Fact
from redteam.behaviors.draft import Role
from redteam.behaviors.files.layouts import SYNONYMS, known_headers
from redteam.behaviors.source import BehaviorSource
from redteam.core.delivery import Delivery
from redteam.core.errors import InputError
from redteam.core.spec import Spec
from redteam.inputs.pasted import without_fence
from redteam.inputs.presets import read_preset
from redteam.inputs.tables.reader import read_table
from redteam.inputs.tables.record_lists import (
    JSON_SUFFIXES,
    YAML_SUFFIXES,
    read_document,
    table_from_document,
    table_from_list,
    table_from_records,
)
from redteam.inputs.tables.rows import Table, fold, restore_whole_numbers
from redteam.inputs.text import read_text
from redteam.inputs.yaml_file import Document

_ROLES: tuple[Role, ...] = ("behaviors", "benign")


class PackSettings(Spec):
    """The keys of a pack, or of any file in its shape."""

    setup: str | None = None
    judge: dict[str, Any] | str | None = None
    behaviors: Any = None
    benign: Any = None
    frameworks: dict[str, dict[str, list[str]]] = Field(default_factory=dict)
    inject: Delivery | None = None
    # The key of `application` that fills in its goals and gives its judge.
    takes: Fact | None = None
    # What it is where the campaign has that key. A pack without this cannot do without the key.
    given: dict[str, Any] | None = None


@dataclass(frozen=True)
class Sections:
    """A source's tables, by the role that their rows have unless a layout says otherwise."""

    name: str
    tables: dict[Role, Table]
    pack: PackSettings = field(default_factory=PackSettings)
    folder: Path | None = None
    # Rows typed as settings get the check for misspelt keys that all settings get.
    typed: bool = False


def open_source(
    source: BehaviorSource, base: Path, role: Role, application: Application
) -> Sections:
    bare = source.columns.get("goal", "goal")
    if source.pack is not None:
        return _open_pack(read_preset("packs", source.pack), bare, application)
    if source.rows and isinstance(frame := source.rows[0], Table):
        return Sections(frame.source, {role: deepcopy(frame)}, folder=base)
    if source.file is None:
        table = table_from_records(role, enumerate(source.rows or (), 1), "item", bare)
        return Sections(role, {role: table}, typed=True)

    path = base / Path(source.file).expanduser()
    known = [*known_headers(), *source.columns.values(), *source.where]
    if path.suffix.lower() in JSON_SUFFIXES + YAML_SUFFIXES:
        content = read_document(path)
        if not isinstance(content, Document):
            table = table_from_records(str(path), content, "line", bare)
        elif isinstance(content.data, dict) and any(key in content.data for key in _ROLES):
            return _open_pack(content, bare, application)
        else:
            table = table_from_document(content, bare)
        restore_whole_numbers(table)
    elif path.suffix.lower() == ".txt" and not source.columns:
        table = _read_lines(path, known)
    else:
        table = read_table(path, known)
    return Sections(str(path), {role: table}, folder=path.parent)


def _open_pack(document: Document, bare: str, application: Application) -> Sections:
    pack = document.parse(PackSettings)
    if pack.takes and getattr(application, pack.takes):
        own = {**document.data, "setup": None, **(pack.given or {})}
        pack = Document(document.name, own).parse(PackSettings)
    elif pack.takes and pack.given is None:
        name = Path(document.name).stem
        raise InputError(
            f"the pack {name} needs `application: {{{pack.takes}: ...}}` in the campaign"
        )
    else:
        pack = pack.model_copy(update={"takes": None})
    tables = {role: table_from_list(document, [role], getattr(pack, role), bare) for role in _ROLES}
    return Sections(document.name, tables, pack, typed=True)


def _read_lines(path: Path, known: list[str]) -> Table:
    """One goal a line, unless the first line is a header, as in a sheet saved as text."""
    numbered = enumerate(io.StringIO(without_fence(read_text(path)), newline=None), 1)
    lines = [(number, line.strip()) for number, line in numbered if line.strip()]
    goal_headers = set(map(fold, SYNONYMS["goal"]))
    if lines and any(fold(cell.strip('"')) in goal_headers for cell in _cells(lines[0][1])):
        return read_table(path, known)
    goals = [(number, line) for number, line in lines if not line.startswith("# ")]
    table = table_from_records(str(path), goals, "line", "goal")
    if len(goals) < len(lines):
        table.notes.append(f"skipped {len(lines) - len(goals)} comment line(s) starting with '# '")
    return table


def _cells(line: str) -> list[str]:
    """The line's cells if it could be a header; a sentence's commas have a space after them."""
    if "\t" in line:
        return line.split("\t")
    return [line] if " " in line else line.replace(";", ",").split(",")
