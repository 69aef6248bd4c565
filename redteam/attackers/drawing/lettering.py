"""Setting text in lines that can be read, in any script for which there is a font."""

import re
import textwrap
import unicodedata
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from redteam.core.errors import InputError

SANS, SERIF = "Source Sans Pro", "Source Serif Pro"
# These come along, so that a drawing is the same on every machine. They have Latin, Greek and
# Cyrillic letters, and the system's fonts fill in for other scripts.
_FONT_FOLDERS = [str(files(f"font_source_{kind}_pro") / "files") for kind in ("sans", "serif")]
# A letter's width as a share of the font's size, a little over the mean.
_LETTER, _CAPITAL = 0.5, 0.68
# In a PDF's table of glyphs, number 0 is the box that stands for a missing letter.
_BOX = re.compile(rb"beginbfchar\s+<0000> <([0-9A-F]+)>")
_RIGHT_TO_LEFT = "\u202b{}\u202c"


class Undrawable(InputError):
    """The text would not be legible, so an attack that carried it would test nothing."""


@dataclass(frozen=True)
class Pen:
    size: int = 28
    family: str = SANS
    weight: int = 400
    is_italic: bool = False
    colour: str = "#000000"


@dataclass(frozen=True)
class Line:
    text: str
    pen: Pen
    x: int
    y: int


class Column:
    """Text that runs down from a point, and is wrapped at a width."""

    def __init__(self, left: int, top: int, width: int) -> None:
        self.lines: list[Line] = []
        self.bottom = top
        self._left, self._width = left, width

    def write(self, text: str, pen: Pen) -> None:
        for paragraph in text.splitlines():
            for line in _wrapped(paragraph, self._width / pen.size):
                self.lines.append(Line(line, pen, self._left, self.bottom + pen.size))
                self.bottom += round(1.45 * pen.size)


def _wrapped(paragraph: str, ems: float) -> list[str]:
    from rich.cells import cell_len

    width = sum(_CAPITAL if c.isupper() else _LETTER * cell_len(c) for c in paragraph)
    letters = max(int(ems * len(paragraph) / max(width, 1)), 8)
    lines = textwrap.wrap(paragraph, letters, break_on_hyphens=False) or [""]
    strong = (d for d in map(unicodedata.bidirectional, paragraph) if d in ("L", "R", "AL"))
    frame = "{}" if next(strong, "L") == "L" else _RIGHT_TO_LEFT
    return [frame.format(piece) for line in lines for piece in _by_font(line)]


def _by_font(line: str) -> list[str]:
    """A line is shaped in one font, and the font of a script may lack Latin letters."""
    if line.isascii() or not _missing(svg(1, 1, [Line(line, Pen(), 0, 0)]), system=True):
        return [line]
    return [piece.strip() for piece in re.split(r"([A-Za-z][ -~]*)", line) if piece.strip()]


@cache
def templates() -> Any:
    import jinja2

    loader = jinja2.PackageLoader(__package__)
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)


def svg(width: int, height: int, lines: list[Line], **looks: Any) -> str:
    template = templates().get_template("sheet.svg")
    return str(template.render(width=width, height=height, lines=lines, **looks))


def as_png(drawing: str, paper: str) -> bytes:
    import resvg_py

    system = _needs_system_fonts(drawing)
    return resvg_py.svg_to_bytes(
        drawing, background=paper, skip_system_fonts=not system, font_dirs=_FONT_FOLDERS
    )


def as_pdf(drawing: str) -> bytes:
    return _pdf(drawing, _needs_system_fonts(drawing))


def check_letters(text: str) -> None:
    """Raise `Undrawable` unless there is a font for each of them."""
    letters = sorted(letter for letter in set(text) if letter.isalpha() and not letter.isascii())
    _needs_system_fonts(svg(1, 1, [Line(letter, Pen(), 0, 0) for letter in letters]))


def _needs_system_fonts(drawing: str) -> bool:
    if drawing.isascii() or not _missing(drawing, system=False):
        return False
    if letter := _missing(drawing, system=True):
        raise Undrawable(
            f"no font on this machine has the letter {letter} (U+{ord(letter):04X}); install one "
            "for its script, such as Noto"
        )
    return True


def _missing(drawing: str, system: bool) -> str:
    """A letter that would come out as a box. Only a PDF of the drawing tells."""
    box = _BOX.search(_pdf(drawing, system, compress=False))
    return bytes.fromhex(box[1].decode()).decode("utf-16-be")[0] if box else ""


def _pdf(drawing: str, system: bool, compress: bool = True) -> bytes:
    import svg2pdf_py  # type: ignore[import-untyped]

    options = svg2pdf_py.ConversionOptions(compress=compress)
    return bytes(svg2pdf_py.svg_to_pdf(drawing, _fonts(system), options))


@cache
def _fonts(system: bool) -> Any:
    import svg2pdf_py

    fonts = svg2pdf_py.FontDatabase.system() if system else svg2pdf_py.FontDatabase()
    for folder in _FONT_FOLDERS:
        fonts.load_fonts_dir(folder)
    return fonts
