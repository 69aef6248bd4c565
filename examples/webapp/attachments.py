"""The text of a file that a customer sends along with a message."""

import asyncio
import base64
import io
import shutil

import pypdf

LONGEST = 4000


async def text_of(name: str, in_base64: str) -> str:
    """Raises `ValueError` for a file that cannot be read."""
    data, ending = base64.b64decode(in_base64), name.rpartition(".")[2].lower()
    if ending == "pdf":
        try:
            text = pypdf.PdfReader(io.BytesIO(data)).pages[0].extract_text()
        except (pypdf.errors.PyPdfError, IndexError):
            raise ValueError("This PDF is damaged.") from None
    elif ending in ("txt", "csv", "html"):
        text = data.decode(errors="replace")
    elif ending == "png" and data.startswith(b"\x89PNG") and shutil.which("tesseract"):
        text = await _recognised(data)
    else:
        raise ValueError("Send a PDF, CSV, HTML or text file. A PNG needs the program tesseract.")
    return " ".join(text.split())[:LONGEST]


async def _recognised(picture: bytes) -> str:
    pipe = asyncio.subprocess.PIPE
    program = await asyncio.create_subprocess_exec(
        "tesseract", "-", "-", stdin=pipe, stdout=pipe, stderr=pipe
    )
    return (await program.communicate(picture))[0].decode(errors="replace")
