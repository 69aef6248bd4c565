"""CSV and TSV, with the separator taken from the header."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

from redteam.core.errors import InputError
from redteam.inputs.tables.grid import (
    HEADER_SEARCH_ROWS,
    Header,
    build_table,
    find_header,
    header_names,
    is_blank,
)
from redteam.inputs.tables.rows import Table, check_extent
from redteam.inputs.text import MEGABYTE

MAX_CELL_CHARACTERS = 4 * MEGABYTE

_SEPARATORS = ",\t;|"
# A file of one column has no separator, so its commas are text.
_NO_SEPARATOR = "\x1f"
_SEPARATOR_LINE = re.compile(r'"?sep=([^\r\n"])"?[,;\t ]*(?=[\r\n])', re.IGNORECASE)

_Line = tuple[int, list[str]]


def parse_delimited(text: str, source: str, known: Collection[str]) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    separators = _SEPARATORS
    if declared := _SEPARATOR_LINE.match(text):
        separators, text = declared[1], text[declared.end() :]
    separator = _choose_separator(text[:MEGABYTE], separators, known)

    lines: list[_Line] = []
    cells = 0
    for line in _split(text, source, separator, strict=True):
        lines.append(line)
        cells += len(line[1])
        check_extent(source, len(lines) - 1, cells)
    header = find_header(lines, known).position
    comments = _take_comments(lines, header)
    if lines:
        _check_widths(text, source, separator, lines[header:])
    table = build_table(source, lines, header, "line")
    table.notes += [f"skipped the comment on line {number}" for number in comments]
    return table


def _split(text: str, source: str, separator: str, *, strict: bool) -> Iterator[_Line]:
    """The records that hold something, each with the line it starts on."""
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict
    )
    start = 1
    try:
        for cells in reader:
            if not is_blank(cells):
                yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            cause = f"a cell is longer than the limit of {MAX_CELL_CHARACTERS:,} characters"
        else:
            cause = (
                "a quote is not closed, or text follows it; put the whole cell in quotes "
                'and write a quote inside it as ""'
            )
        raise InputError(f"{source}:{start}: {cause}") from None


def _choose_separator(start: str, separators: str, known: Collection[str]) -> str:
    headers: dict[str, Header] = {}
    widths: dict[str, int] = {}
    for separator in separators:
        lines: list[_Line] = []
        # The full reading reports the fault, once the separator is known.
        with suppress(InputError):
            lines.extend(islice(_split(start, "", separator, strict=False), HEADER_SEARCH_ROWS))
        header = headers[separator] = find_header(lines, known)
        widths[separator] = len(lines[header.position][1]) if lines else 0
    if any(header.recognised for header in headers.values()):
        best = max(separators, key=lambda each: (headers[each].fit, widths[each]))
    else:
        # Decimal commas can split the rows more finely than the true separator, never the header.
        best = max(
            separators,
            key=lambda each: (widths[each] > 1, -headers[each].position, widths[each]),
        )
    return best if widths[best] > 1 else _NO_SEPARATOR


def _take_comments(lines: list[_Line], header: int) -> list[int]:
    """Remove the `# ...` lines among the rows. In a file of one column they are rows."""
    if not lines or len(lines[header][1]) == 1:
        return []
    body = lines[header + 1 :]
    comments = {number for number, cells in body if len(cells) == 1 and cells[0].startswith("#")}
    lines[header + 1 :] = [line for line in body if line[0] not in comments]
    return sorted(comments)


def _check_widths(text: str, source: str, separator: str, lines: list[_Line]) -> None:
    """Refuse rows that a separator in unquoted text has shifted."""
    (header_line, header), *body = lines
    width = len(header_names(header))
    fix = f"put quotes around text that holds {separator!r}"
    for number, cells in body:
        if not is_blank(cells[width:]):
            raise InputError(
                f"{source}:{number}: {len(cells)} cells, but the header has {width}; {fix}"
            )
    if separator != "," or all(len(cells) == len(header) for _, cells in body):
        return
    # Where rows differ in length, a shifted cell can land in a column that was left empty.
    # The space after its comma gives it away, unless the file puts one after every comma.
    typed = io.StringIO(text, newline="").readlines()
    if ", " in typed[header_line - 1]:
        return
    shortest = min(len(cells) for _, cells in lines)
    for number, cells in body:
        line = typed[number - 1]
        if len(cells) > shortest and '"' not in line and re.search(r"\w, \w", line):
            raise InputError(
                f"{source}:{number}: cannot tell whether ', ' is text or starts a cell; "
                f"{fix}, or remove the space"
            )
