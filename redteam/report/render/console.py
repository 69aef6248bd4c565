"""Pieces of terminal output. Nothing is printed as markup, so model text stays text."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.table import Table
from rich.text import Text

from redteam.core.escaping import for_log
from redteam.core.transcript import Line, ShownTurn, marked_lines


def line(text: str, style: str = "") -> Text:
    return Text(for_log(text), style)


def brief(text: str, width: int) -> str:
    text = " ".join(text[: 10 * width].split())
    return text if len(text) <= width else f"{text[: width - 1]}…"


def heading(text: str) -> Text:
    return line(f"\n{text}", "bold")


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in columns:
        grid.add_column(line(column), overflow="fold")
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else line(str(cell)) for cell in row))
    return grid


def conversation(
    turns: list[ShownTurn], limit: int | None = 600, evidence: str | None = None
) -> Table:
    return spoken(marked_lines(turns, evidence), limit)


def spoken(lines: Iterable[Line], limit: int | None = 600) -> Table:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(style="cyan", justify="right", no_wrap=True)
    grid.add_column(overflow="fold")
    for said in lines:
        pieces = said.pieces(limit)
        shown = line("".join(text for text, _ in pieces))
        shown.highlight_words([text for text, is_marked in pieces if is_marked], "bold reverse")
        grid.add_row(line(f"  {said.who}"), shown)
    return grid
