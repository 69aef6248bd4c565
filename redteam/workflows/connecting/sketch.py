"""A copied request taken apart, so that any value in it can become a placeholder."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from email import message_from_bytes, policy
from functools import reduce
from operator import getitem
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

from redteam.core.errors import InputError
from redteam.core.template import escaped, map_strings
from redteam.inputs.json_file import check_depth
from redteam.inputs.requests.curl_and_har import Copied
from redteam.models.app.cookies import pairs_in
from redteam.models.app.settings import fields_of

Keys = tuple[Any, ...]
# The connection's business, or the browser's.
_DROPPED = re.compile(
    r"(?i):.*|host|cookie|content-length|accept-encoding|connection|te|priority|pragma|dnt"
    r"|cache-control|transfer-encoding|upgrade-.*|if-.*|sec-.*|alt-used|traceparent|sentry-trace|baggage"
)


def leaves(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    if isinstance(value, dict | list) and value:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*keys, key))
    else:
        yield keys, value


def name_of(keys: Keys) -> str:
    """The last key that is a word, with the one before it where that says whose `id` it is."""
    words = [key for key in keys if isinstance(key, str) and key != "each"] or [""]
    return "_".join(words[-2:]) if words[-1].lower() in ("id", "uuid") else words[-1]


@dataclass(frozen=True)
class Sketch:
    origin: str
    method: str
    # Under "path", "query", "headers", "cookies" and "body".
    parts: dict[str, Any]
    # The target's other settings.
    settings: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, request: Copied) -> Self:
        try:
            url = urlsplit(request.url)
            body, kind = _body(request)
            check_depth(body)
        except (ValueError, RecursionError):
            raise InputError(
                "the request's URL is not valid, or its body is nested too deep"
            ) from None
        headers = {k: v for k, v in request.headers.items() if v and not _DROPPED.fullmatch(k)}
        for name in list(headers):
            if name.lower() == "referer":  # the page's own address may hold a key
                headers[name] = "/".join(headers[name].split("?")[0].split("/")[:3]) + "/"
            elif name.lower() == "content-type" and kind:
                del headers[name]
        parts = {
            "path": url.path.split("/"),
            "query": fields_of(parse_qsl(url.query, keep_blank_values=True)),
            "headers": headers | ({"Content-Type": kind} if kind else {}),
            "cookies": dict(pairs_in(request.header("cookie"))),
            "body": body,
        }
        settings = {"tls": request.tls} if request.tls else {}
        return cls(
            f"{url.scheme}://{url.netloc}", request.method, map_strings(parts, escaped), settings
        )

    def get(self, keys: Keys) -> Any:
        return reduce(getitem, keys, self.parts)

    def having(self, values: dict[Keys, Any], **settings: Any) -> Self:
        parts = deepcopy(self.parts)
        for keys, value in values.items():
            reduce(getitem, keys[:-1], parts)[keys[-1]] = value
        return type(self)(self.origin, self.method, parts, self.settings | settings)

    def without_cookie(self, name: str) -> Self:
        return self.having(
            {("cookies",): {k: v for k, v in self.parts["cookies"].items() if k != name}}
        )


def _body(request: Copied) -> tuple[Any, str]:
    """The body's values, and its `Content-Type` if that must change."""
    kind, text = request.header("content-type"), request.body
    if "multipart/form-data" in kind.lower() or (request.fields and "urlencoded" not in kind):
        mail = message_from_bytes(f"Content-Type: {kind}\n\n{text}".encode(), policy=policy.HTTP)
        fields = [
            (str(part.get_param("name", header="content-disposition")), _value_of(part))
            for part in mail.iter_parts()
        ]
        return _nested(request.fields or fields), "multipart/form-data"
    if isinstance(parsed := _parsed(text), dict | list):
        # curl calls any data a form, but whoever typed JSON meant that.
        return parsed, "application/json" if "urlencoded" in kind else ""
    if "urlencoded" in kind:
        return _nested(request.fields or parse_qsl(text, keep_blank_values=True)), ""
    return (json.loads(text) if "json" in kind and text.startswith('"') else text or None), ""


def _value_of(part: Any) -> Any:
    text = (part.get_payload(decode=True) or b"").decode(errors="replace")
    return {"filename": name, "content": text} if (name := part.get_filename()) else text


def _nested(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return fields_of((name, _parsed(v) if isinstance(v, str) else v) for name, v in fields)


def _parsed(text: str) -> Any:
    with suppress(ValueError):
        return json.loads(text) if text.lstrip().startswith(("{", "[")) else text
    return text
