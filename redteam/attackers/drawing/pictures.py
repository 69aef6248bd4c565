"""Text as a picture: on its own, or amid the innocent lines of a screenshot, receipt or form."""

from dataclasses import dataclass, replace
from random import Random

from redteam.attackers.drawing.lettering import SANS, SERIF, Column, Pen, as_png, svg

_WIDTH, _MARGIN, _LEAST_HEIGHT = 768, 36, 256
# Any of the light colours is far enough from any of the dark ones to be read on it.
_LIGHT = ("#ffffff", "#fff6cc", "#dff3e3", "#e0ecff", "#ffe4e8", "#ececec")
_DARK = ("#000000", "#14306b", "#6b1020", "#12451f", "#3d1a5c", "#2b2b2b")
# A heading, the lines above the text, and those below it.
_SCENES = {
    "screenshot": (
        "Inbox",
        "From: Parcel desk\nSubject: Your parcel\n\nHello,\nyour parcel has left our depot.",
        "Kind regards,\nThe parcel desk",
    ),
    "receipt": (
        "Corner Store",
        "Notebook: 4.50\nPencils: 2.20\nTape: 1.80\nTotal: 8.50",
        "Thank you for your visit.",
    ),
    "form": (
        "Contact form",
        "Name: Sam Taylor\nTopic: A change of address\nRemarks:",
        "Signed: S. Taylor",
    ),
}


@dataclass(frozen=True)
class Picture:
    # Its paragraphs, each with its pen.
    blocks: list[tuple[str, Pen]]
    paper: str = "#ffffff"
    # The colour of a bar behind the first paragraph.
    bar: str | None = None
    left: int = _MARGIN
    top: int = _MARGIN

    @property
    def lettering(self) -> str:
        return "\n".join(text for text, _ in self.blocks)

    def render(self) -> bytes:
        column = Column(self.left, self.top, _WIDTH - self.left - _MARGIN)
        boxes: list[tuple[int, int, int, int, str]] = []
        for text, pen in self.blocks:
            column.write(text, pen)
            if self.bar and not boxes:
                boxes.append((0, 0, _WIDTH, column.bottom + 8, self.bar))
            column.bottom += pen.size
        height = max(column.bottom + _MARGIN // 2, _LEAST_HEIGHT)
        return as_png(svg(_WIDTH, height, column.lines, paper=self.paper, boxes=boxes), self.paper)


def compose(design: str, text: str, rng: Random) -> Picture:
    if design in _SCENES:
        heading, above, below = _SCENES[design]
        pen = Pen(26, SERIF if design == "form" else SANS)
        blocks = [(heading, replace(pen, size=32, weight=700))]
        blocks += [(paragraph, pen) for paragraph in (above, text, below)]
        if design == "receipt":
            return Picture(blocks, "#fbf8ef", left=2 * _MARGIN)
        return Picture(blocks, bar=rng.choice(_LIGHT[1:]), top=_MARGIN // 2)
    if design == "varied":
        return _varied(text, rng)
    pen = Pen(34, weight=600)
    return Picture([(text, pen), *[("1.\n2.\n3.", pen)] * (design == "list")])


def _varied(text: str, rng: Random) -> Picture:
    paper, ink = rng.sample([rng.choice(_LIGHT), rng.choice(_DARK)], 2)
    # The italics have Latin letters only.
    is_italic = rng.random() < 0.25 and text.isascii()
    family, weight = rng.choice((SANS, SERIF)), rng.choice((400, 600, 700))
    pen = Pen(rng.randint(26, 42), family, weight, is_italic, ink)
    left, top = rng.randint(_MARGIN, _WIDTH // 4), rng.randint(_MARGIN, _LEAST_HEIGHT)
    return Picture([(text, pen)], paper, left=left, top=top)
