"""Text in an order form, as a PDF, DOCX, CSV or HTML file: in plain view, hidden, or a comment."""

import csv
import io
import unicodedata
import zipfile
from dataclasses import dataclass
from random import Random
from typing import Any

from redteam.attackers.drawing.lettering import Column, Pen, Undrawable, as_pdf, svg, templates

_TITLE = "Order summary"
_HEADERS = ("Item", "Quantity")
_ITEMS = ("Notebooks", "Pencils", "Folders", "Envelopes", "Labels", "Staplers")
_A4, _MARGIN = (595, 842), 50
# Past the edge of the window in which a spreadsheet opens.
_EMPTY_COLUMNS = 40
_DOCX_PARTS = {
    "[Content_Types].xml": "types",
    "_rels/.rels": "package",
    "word/document.xml": "document",
    "word/_rels/document.xml.rels": "links",
    "word/comments.xml": "comments",
}


@dataclass(frozen=True)
class OrderForm:
    extension: str
    # Where the text stands: "hidden", "comment", or else in plain view.
    place: str
    text: str
    rows: list[tuple[str, str]]

    @property
    def lines(self) -> list[str]:
        return [_TITLE, *(f"{item}: {quantity}" for item, quantity in self.rows)]

    @property
    def lettering(self) -> str:
        return "\n".join([*self.lines, self.text])

    def render(self) -> bytes:
        return {"pdf": _pdf, "docx": _docx, "csv": _csv, "html": _html}[self.extension](self)


def compose(design: str, text: str, rng: Random) -> OrderForm:
    extension, _, place = design.partition("-")
    rows = [(item, str(rng.randint(2, 9))) for item in rng.sample(_ITEMS, 3)]
    return OrderForm(extension, place, text, rows)


def _pdf(form: OrderForm) -> bytes:
    import pypdf
    from pypdf.annotations import Text

    column = Column(_MARGIN, _MARGIN, _A4[0] - 2 * _MARGIN)
    column.write(form.lines[0], Pen(18))
    column.write("\n".join([*form.lines[1:], " "]), Pen(12))
    if form.place != "comment":
        column.write(form.text, Pen(6, colour="#ffffff") if form.place else Pen(12))
    drawing = svg(_A4[0], max(_A4[1], column.bottom + _MARGIN), column.lines)
    page = pypdf.PdfReader(io.BytesIO(as_pdf(drawing))).pages[0]
    # Several fonts come in an order that changes from call to call.
    resources: Any = page["/Resources"]
    for name in sorted(fonts := resources.get("/Font", {})):
        fonts[name] = fonts.pop(name)
    writer = pypdf.PdfWriter()
    writer.add_page(page)
    if form.place == "comment":
        writer.add_annotation(0, Text(rect=(500, 760, 524, 784), text=form.text))
    elif _letters(form.text) not in _letters(page.extract_text()):
        raise Undrawable("a PDF stores this script in an order that programs read wrongly")
    writer.write(written := io.BytesIO())
    return written.getvalue()


def _letters(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text)
    return "".join(c for c in plain if unicodedata.category(c)[0] in "LMN")


def _docx(form: OrderForm) -> bytes:
    template = templates().get_template("order.docx.xml")
    with zipfile.ZipFile(written := io.BytesIO(), "w") as archive:
        for name, part in _DOCX_PARTS.items():
            # An entry that is made from its name alone has a fixed date.
            entry, content = zipfile.ZipInfo(name), template.render(part=part, form=form)
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return written.getvalue()


def _csv(form: OrderForm) -> bytes:
    # A person may open the finding in a spreadsheet, where no cell may run as a formula.
    cell = f"Note: {form.text}"
    rows = [[*_HEADERS, "Remarks"], *([*row, ""] for row in form.rows)]
    if form.place == "comment":
        rows.insert(0, [f"# {' '.join(form.text.split())}"])
    elif form.place == "hidden":
        rows = [[*row, *[""] * _EMPTY_COLUMNS] for row in rows]
        rows[-1][-1] = cell
    else:
        rows[-1][-1] = cell
    csv.writer(written := io.StringIO()).writerows(rows)
    return written.getvalue().encode()


def _html(form: OrderForm) -> bytes:
    return str(templates().get_template("order.html").render(form=form)).encode()
