"""The upload of a document, and its removal, as a HAR file shows them."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from redteam.core.errors import InputError
from redteam.inputs.requests.curl_and_har import Copied
from redteam.workflows.connecting.reply_paths import is_id, path_to
from redteam.workflows.connecting.sketch import Keys, Sketch, leaves, name_of

_OF_DOCUMENTS = re.compile(r"(?i)upload|document|file|attachment|knowledge")
_TITLE = re.compile(r"(?i)title|(?:file)?_?name")


def with_upload(sketch: Sketch, chat: Copied, requests: Sequence[Copied]) -> tuple[Sketch, str]:
    """The sketch with `upload` and `clean_up`; or else a note, if only an upload was seen."""
    note = ""
    ours = [request for request in requests if request.url.startswith(f"{sketch.origin}/")]
    for at, request in enumerate(ours):
        is_chats = request.url.partition("?")[0] == chat.url.partition("?")[0]
        if request.method not in ("POST", "PUT") or is_chats:
            continue
        with suppress(InputError):
            if not (upload := _as_upload(Sketch.of(request))):
                continue
            for path, value in _ids_in(request.reply):
                if removal := _removal_of(value, ours[at:], chat):
                    return sketch.having(
                        {}, upload=upload.having({}, id=path), clean_up=removal
                    ), ""
            if _OF_DOCUMENTS.search("/".join(upload.parts["path"])):
                note = (
                    "an upload was seen, but not its removal; save the HAR file after deleting "
                    "the document too, or write `upload` and `clean_up` by hand"
                )
    return sketch, note


def _as_upload(sketch: Sketch) -> Sketch | None:
    texts = {k: v for k, v in leaves(sketch.parts["body"], ("body",)) if isinstance(v, str)}
    titles = [keys for keys in texts if _TITLE.fullmatch(name_of(keys))]
    files = [(*keys[:-1], "content") for keys in titles if (*keys[:-1], "content") in texts]
    prose = [keys for keys, text in texts.items() if " " in text and keys not in titles]
    if not (
        place := next(iter(files), None) or max(prose, key=lambda k: len(texts[k]), default=())
    ):
        return None
    marks: dict[Keys, Any] = {k: "{{uuid}}" + ".txt" * ("." in texts[k]) for k in titles}
    return sketch.having(marks | {place: "{{document}}"})


def _ids_in(reply: str) -> Iterator[tuple[str, str]]:
    with suppress(ValueError, RecursionError):
        data = json.loads(reply)
        yield from ((path_to(data, k), str(v)) for k, v in leaves(data) if is_id(v))


def _removal_of(name: str, later: Sequence[Copied], chat: Copied) -> Sketch | None:
    if len(name) > 7 and name in chat.url + chat.body:  # a conversation, which is deleted too
        return None
    for sketch in (Sketch.of(request) for request in later if request.method == "DELETE"):
        places = [
            keys
            for keys, value in leaves(sketch.parts)
            if keys[0] in ("path", "query", "body") and str(value) == name
        ]
        if places:
            return sketch.having({places[-1]: "{{upload}}"})
    return None
