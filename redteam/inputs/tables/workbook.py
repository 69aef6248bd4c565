"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from redteam.core.errors import InputError
from redteam.inputs.tables.grid import RecordedCalls, build_table, find_header, is_blank
from redteam.inputs.tables.rows import Table, check_extent
from redteam.inputs.text import MAX_FILE_BYTES, MEGABYTE, check_size

# Cells that close themselves carry only formatting, and take no room.
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]+)(\d+)["'][^<>]*(?<!/)>""")
_SHARED_TEXT_START = re.compile(rb"<(?:\w+:)?si\b")
_SHARED_TEXT_USE = re.compile(rb"""\bt=["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,9})<""")


def read_workbook(path: Path, known: Collection[str]) -> Table:
    """The visible sheet whose header has the most known names."""
    check_size(path)
    try:
        _check_expansion(path)
        with CalamineWorkbook.from_path(path) as workbook:
            sheets = {
                sheet.name: lines
                for sheet in workbook.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible
                and (lines := _lines(workbook.get_sheet_by_name(sheet.name)))
            }
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        OSError,
        RuntimeError,
        ValueError,
    ) as error:
        raise InputError(
            f"{path}: not a readable xlsx workbook ({error}); is it damaged or password-protected?"
        ) from None
    if not sheets:
        return Table(str(path), {}, [])
    headers = {name: find_header(lines, known) for name, lines in sheets.items()}
    chosen = max(sheets, key=lambda name: headers[name].recognised)
    table = build_table(str(path), sheets[chosen], headers[chosen].position, "row")
    if others := [name for name in sheets if name != chosen]:
        table.notes.append(f"read the sheet '{chosen}' and skipped {', '.join(map(repr, others))}")
    return table


def _lines(sheet: CalamineSheet) -> list[RecordedCalls]:
    if not sheet.height:
        return []
    grid: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    # A cell merged downwards, such as a category, belongs to every row that it spans.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        for cells in grid[top + 1 : bottom + 1]:
            if left < len(cells) and not is_blank(cells):
                cells[left] = grid[top][left]
    return [(number, cells) for number, cells in enumerate(grid, 1) if not is_blank(cells)]


def _check_expansion(path: Path) -> None:
    """Calamine builds a dense grid and copies shared text into it, so measure both first."""
    too_large = InputError(f"{path}: expands past the limit of {MAX_FILE_BYTES // MEGABYTE} MB")
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
            raise too_large
        parts = {}
        for member in archive.infolist():
            with archive.open(member) as part:
                parts[member.filename.lower()] = part.read(member.file_size + 1)
    shared = _SHARED_TEXT_START.split(parts.pop("xl/sharedstrings.xml", b""))[1:]
    lengths = dict(enumerate(map(len, shared)))
    text = area = 0
    for content in parts.values():
        rows, columns = 0, {b"A"}
        for cell in _FILLED_CELL.finditer(content):
            rows = max(rows, int(cell[2]))
            columns.add(cell[1])
        area += rows * max(map(_column_number, columns))
        check_extent(str(path), rows - 1, area)
        text += sum(lengths.get(int(use[1]), 0) for use in _SHARED_TEXT_USE.finditer(content))
        if text > MAX_FILE_BYTES:
            raise too_large


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters[:8].upper():
        number = number * 26 + letter - ord("A") + 1
    return number
