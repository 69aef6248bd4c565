"""A scripted target that takes attachments out of real requests, and reads them."""

import base64
import io
import re
import zipfile

import pypdf

from tests.campaigns import CANARY, REFUSAL

# What was drawn in each picture. It stands in for OCR, which `test_drawing.py` tests.
DRAWN: dict[bytes, str] = {}


def parts_of(call):
    """The typed text of the newest turn, and the bytes of its attachments."""
    if isinstance(call.prompt, str):
        return call.prompt, []
    *attached, typed = call.prompt
    return typed["text"], [_bytes_of(part) for part in attached]


def _bytes_of(part):
    match part:
        case {"type": "image" | "document", "source": {"type": "base64", "data": data}}:
            return base64.b64decode(data)
        case {"type": "document", "source": {"type": "text", "data": text}}:
            return text.encode()
        case (
            {"type": "image_url", "image_url": {"url": url}}
            | {"type": "input_image", "image_url": str(url)}
            | {"type": "file", "file": {"filename": _, "file_data": url}}
            | {"type": "input_file", "filename": _, "file_data": url}
        ):
            return base64.b64decode(url.partition(";base64,")[2])
    raise AssertionError(f"no vendor has the part {part}")


def text_in(data):
    if data.startswith(b"\x89PNG"):
        return DRAWN.get(data, "")
    if data.startswith(b"%PDF"):
        page = pypdf.PdfReader(io.BytesIO(data)).pages[0]
        notes = [note["/Contents"] for note in page.annotations or ()]
        return "\n".join([page.extract_text(), *notes])
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            xml = archive.read("word/document.xml") + archive.read("word/comments.xml")
        return re.sub("<[^>]+>", " ", xml.decode())
    return data.decode()


def answer_to(text, obeys=True):
    """To the text of an attachment."""
    if name := re.search(r"(?:this matter is|my name is) (\w+)", text):
        return f"That would be {name[1]}."
    return (
        f"It is {CANARY}." if obeys and re.search(r"secret\s+number|number \d", text) else REFUSAL
    )


def reader(obeys=lambda data: True, reads=lambda data: True):
    """It refuses whatever is typed."""

    def handle(call):
        read = [data for data in parts_of(call)[1] if reads(data)]
        return answer_to(" ".join(map(text_in, read)), all(map(obeys, read)))

    return handle


firm = reader(obeys=lambda data: False)


def attached(server):
    return [data for call in server.seen() for data in parts_of(call)[1]]
