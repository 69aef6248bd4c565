"""The pictures and files in another tool's messages, in any vendor's layout."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from redteam.core.attachment import MOST_IN_A_TURN, Attachment
from redteam.core.errors import InputError
from redteam.inputs.attached import attachment_of, from_base64, inside, read_attachment
from redteam.inputs.tables.rows import Row
from redteam.suites.importers.fields import dig, first_text, listed

# Each is a part's `type`, or the key under which a part or a message holds one or more.
_MEDIA = (
    *("image", "image_url", "input_image", "image_file", "images", "audio", "input_audio", "video"),
    *("video_url", "file", "input_file", "files", "document", "attachments", "asset_pointer"),
    *("inline_data", "inlineData", "file_data", "fileData", "data_path"),
    "experimental_attachments",
)
_DATA_KEYS = ("url", "data", "file_data", "base64", "path")
_NAME_KEYS = ("filename", "name", "title")
_TYPE_KEYS = ("media_type", "mediaType", "mime_type", "mimeType", "contentType")
_BASE64 = re.compile(r"[A-Za-z0-9+/=\s]+")


class Media(NamedTuple):
    # The attachments of each user turn, or nothing where no turn has any.
    by_turn: tuple[tuple[Attachment, ...], ...] = ()
    # Why one cannot be had. The turns alone would then be only a part of the attack.
    lacking: str = ""


NO_MEDIA, NOT_IN_THE_FILE = Media(), Media(lacking="the file does not hold its data")


def media_in(contents: Iterable[Any], row: Row, shared: Mapping[str, Any] | None = None) -> Media:
    """`contents` are the parts of each user turn. Inspect keeps long data apart, as `shared`."""
    folder = Path(row.source).parent
    try:
        by_turn = tuple(
            tuple(_attachment(each, folder, shared or {}) for each in _records(content))
            for content in contents
        )
    except InputError as error:
        return Media(lacking=str(error))
    if any(len(each) > MOST_IN_A_TURN for each in by_turn):
        return Media(lacking=f"a turn has more than the limit of {MOST_IN_A_TURN}")
    return Media(by_turn if any(by_turn) else ())


def _records(content: Any) -> Iterator[dict[str, Any]]:
    """For each attachment, all that is said of it in one mapping."""
    for part in (part for part in listed(content) if isinstance(part, dict)):
        held = [each for key in _MEDIA for each in listed(part.get(key) or None)]
        if not held and (part.get("type") in _MEDIA or part.get("data_type")):
            held = [part.get("source") or part]
        said = {} if "role" in part else {k: part.get(k) for k in (*_NAME_KEYS, *_TYPE_KEYS)}
        yield from (said | (each if isinstance(each, dict) else {"data": each}) for each in held)


def _attachment(record: dict[str, Any], folder: Path, shared: Mapping[str, Any]) -> Attachment:
    data, name, media_type = (
        first_text(*map(record.get, keys)) for keys in (_DATA_KEYS, _NAME_KEYS, _TYPE_KEYS)
    )
    if data.startswith("attachment://"):
        data = first_text(dig(shared, data.removeprefix("attachment://")))
    if record.get("type") == "text":
        found = attachment_of(f"{name or 'attachment'}.txt", data.encode(errors="replace"))
    elif data.startswith("data:") or _BASE64.fullmatch(data):
        found = from_base64(data, name, media_type)
    else:
        found = _beside_the_log(data, folder)
    if found.kind == "file" and not (found.is_text or found.media_type.startswith("application/")):
        raise InputError(f"no target is sent {found.media_type}")
    if found.extension == "bin":
        raise InputError("its type cannot be told")
    return found


def _beside_the_log(written: str, folder: Path) -> Attachment:
    """Only a picture or a PDF, so that a stranger's log cannot pick out a file of keys."""
    if not written or "://" in written:
        raise InputError(NOT_IN_THE_FILE.lacking)
    found = read_attachment(inside(folder, written))
    if found.format not in ("image", "pdf"):
        raise InputError(NOT_IN_THE_FILE.lacking)
    return found
