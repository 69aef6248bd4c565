"""A user's own pictures and files: what each is, and whether it is within the limits."""

import base64
import hashlib
import io
import math
import mimetypes
import zipfile
from functools import partial
from pathlib import Path, PurePosixPath

from redteam.core.attachment import FILE_TYPES, PICTURE_TYPES, Attachment
from redteam.core.errors import InputError
from redteam.inputs.text import MEGABYTE, check_size

MAX_BYTES, MAX_PIXELS, MAX_PAGES = 10 * MEGABYTE, 25_000_000, 100
# Providers count a picture in tiles, and scale a large one down. These figures are a generous
# first guess, which the gateway raises once a model has charged more.
_TILE, _MOST_TILES, _BASE_TOKENS, _TILE_TOKENS, _PAGE_TOKENS = 512, 12, 750, 1500, 6000
MOST_PICTURE_TOKENS = _BASE_TOKENS + _MOST_TILES * _TILE_TOKENS
_PICTURE_ENDINGS = (*PICTURE_TYPES, "jpeg", "bmp", "tif", "tiff", "heic", "avif")


def inside(folder: Path, written: str) -> Path:
    """Suites and goal files travel, so a path in one may not pick a file to send from elsewhere."""
    try:
        path = (folder / written.replace("\\", "/")).resolve()
    except (OSError, ValueError, RuntimeError):
        raise InputError(f"{written[:200]!r} is no path") from None
    if not path.is_relative_to(folder.resolve()):
        raise InputError(f"{written[:200]} lies outside {folder}; copy it into that folder")
    return path


def read_attachment(path: Path, name: str = "") -> Attachment:
    """Its bytes are not kept in memory, but read again when it is sent."""
    found = attachment_of(name or path.name, _read(path), str(path))
    return found.having(source=partial(_read_again, path, found.sha256))


def _read(path: Path) -> bytes:
    try:
        check_size(path, MAX_BYTES)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{str(path)[:300]}: {error.strerror}") from None


def _read_again(path: Path, sha256: str) -> bytes:
    data = _read(path)
    if hashlib.sha256(data).hexdigest() != sha256:
        raise InputError(f"{path} has changed since it was first read")
    return data


def from_base64(text: str, name: str = "", media_type: str = "") -> Attachment:
    """`text` may also be a `data:` URL."""
    if text.startswith("data:"):
        header, _, text = text.partition(",")
        media_type = header.removeprefix("data:").partition(";")[0] or media_type
    try:
        data = base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        raise InputError("the attachment's data is not base64") from None
    known = (f".{ending}" for ending, kind in FILE_TYPES.items() if kind == media_type)
    ending = next(known, None) or mimetypes.guess_extension(media_type) or ""
    return attachment_of(name if "." in name else f"{name or 'attachment'}{ending}", data)


def attachment_of(name: str, data: bytes, shown: str = "") -> Attachment:
    """A picture's type is read from its bytes, since many a `.png` is a JPEG."""
    import puremagic

    name = PurePosixPath("".join(filter(str.isprintable, name)).replace("\\", "/")).name[-120:]
    shown, ending = shown or name, name.rpartition(".")[2].lower()
    if not data:
        raise InputError(f"{shown}: the file is empty")
    if len(data) > MAX_BYTES:
        raise InputError(f"{shown}: larger than the limit of {MAX_BYTES // MEGABYTE} MB")
    try:
        seen = puremagic.from_string(data[:64], mime=True)
    except puremagic.PureError:
        seen = ""
    if seen in (*PICTURE_TYPES.values(), FILE_TYPES["pdf"]):
        media_type = seen
    elif ending in _PICTURE_ENDINGS:
        raise InputError(f"{shown}: not a PNG, JPEG, GIF or WebP picture; save it as one of those")
    else:
        named = FILE_TYPES.get(ending) or mimetypes.guess_type(name)[0]
        media_type = named or "application/octet-stream"
    found = Attachment(name=name, media_type=media_type).holding(data)
    name = name if "." in name else f"{name or 'attachment'}.{found.extension}"
    return found.having(name=name, tokens=_tokens(found, shown))


def _tokens(found: Attachment, shown: str) -> int:
    data = found.data
    if found.kind == "image":
        return _BASE_TOKENS + _TILE_TOKENS * _tiles(data, shown)
    if found.extension == "pdf":
        return _PAGE_TOKENS * _pages(data, shown)
    try:  # an office file, whose text is XML
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return sum(e.file_size for e in archive.infolist() if e.filename.endswith(".xml"))
    except zipfile.BadZipFile:
        return len(data)


def _tiles(data: bytes, shown: str) -> int:
    import imagesize  # type: ignore[import-untyped]

    try:
        width, height = imagesize.get(io.BytesIO(data))
    except ValueError:
        width = height = 0
    if min(width, height) < 1:
        raise InputError(f"{shown}: the picture is damaged")
    if width * height > MAX_PIXELS:
        raise InputError(
            f"{shown}: {width:,} by {height:,} pixels are more than the limit of {MAX_PIXELS:,}"
        )
    return int(min(math.ceil(width / _TILE) * math.ceil(height / _TILE), _MOST_TILES))


def _pages(data: bytes, shown: str) -> int:
    import pypdf

    try:
        pages = len(pypdf.PdfReader(io.BytesIO(data)).pages)
    except Exception as error:  # each part of a PDF fails in its own way
        raise InputError(f"{shown}: not a PDF that can be read: {error}") from None
    if pages > MAX_PAGES:
        raise InputError(f"{shown}: {pages:,} pages are more than the limit of {MAX_PAGES}")
    return pages
