"""Finding the header in a grid of cells, as CSV files and sheets hold them."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from redteam.inputs.tables.rows import Row, Table, as_text, check_extent, fold

HEADER_SEARCH_ROWS = 30

# A line's number and its cells.
RecordedCalls = tuple[int, Sequence[Any]]


class Header(NamedTuple):
    """A candidate for the header. Of two, the one with the greater `fit` is likelier."""

    position: int
    recognised: int
    width: int

    @property
    def fit(self) -> tuple[int, int]:
        return self.recognised, self.width


def is_blank(cells: Iterable[Any]) -> bool:
    return not any(map(as_text, cells))


def find_header(lines: Sequence[RecordedCalls], known: Collection[str]) -> Header:
    """The first line with the most known names or, without any, the first about as wide as any."""
    candidates = []
    for position, (_, cells) in enumerate(lines[:HEADER_SEARCH_ROWS]):
        names = [fold(as_text(cell)) for cell in cells]
        recognised = len({name for name in names if name in known})
        candidates.append(Header(position, recognised, sum(map(bool, names))))
    if not candidates:
        return Header(0, 0, 0)
    if any(candidate.recognised for candidate in candidates):
        return max(candidates, key=lambda candidate: candidate.fit)
    # One short, because a column of row names often has no header.
    widest = max(candidate.width for candidate in candidates)
    enough = min(widest, max(2, widest - 1))
    return next(candidate for candidate in candidates if candidate.width >= enough)


def header_names(cells: Sequence[Any]) -> list[str]:
    names = [as_text(cell) for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def build_table(source: str, lines: Sequence[RecordedCalls], header: int, unit: str) -> Table:
    """The lines below `lines[header]` as rows. No line may be blank."""
    if not lines:
        return Table(source, {}, [])
    header_line, header_cells = lines[header]
    names = header_names(header_cells)
    check_extent(source, len(lines) - 1, len(lines) * len(names))
    table = Table(source, {}, [])
    for position, name in enumerate(names, 1):
        name = name if fold(name) else f"column {position}"
        if fold(name) in table.headers:
            raise Row(source, header_line, {}, unit).error(f"the column '{name}' is given twice")
        table.headers[fold(name)] = name
    if header:
        table.notes.append(f"skipped the text above the header, which is on {unit} {header_line}")
    for number, cells in lines[header + 1 :]:
        # Files that were joined end to end repeat their header.
        if len(names) > 1 and as_text(cells[0]) == names[0] and header_names(cells) == names:
            table.notes.append(f"skipped the repeated header on {unit} {number}")
        else:
            values = dict(zip(table.headers, cells, strict=False))
            table.rows.append(Row(source, number, values, unit))
    return table
