"""From a call's template and its values to what goes on the wire."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import quote, urlencode
from uuid import uuid4

import aiohttp

from redteam.core.template import fill, placeholders_in
from redteam.models.app import attachments
from redteam.models.app.settings import HttpSpec, content_type
from redteam.models.base import Message

Values = Mapping[str, Any]
# For text of the application's own that looks like a placeholder.
LITERALS = {"braces": "{{"}


def listed(spec: HttpSpec, messages: Sequence[Message]) -> list[Any]:
    """The messages in the application's layout."""
    if not spec.lists_attachments and spec.message is None:
        messages = [replace(message, attachments=()) for message in messages]
    if spec.message is None and not spec.roles:
        return [message.to_chat() for message in messages]

    roles = {str(ours): theirs for ours, theirs in spec.roles.items()}

    def laid_out(message: Message) -> Any:
        role = roles.get(message.role, message.role)
        if spec.message is None:
            return {"role": role, "content": message.to_chat()["content"]}
        values = {"role": role, "text": message.text, "uuid": str(uuid4())}
        return attachments.filled(spec.message, values | LITERALS, message.attachments)

    return [laid_out(message) for message in messages if message.role != "tool" and message.text]


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def filled_url(url: str, values: Values) -> str:
    return fill(url, {n: quote(as_text(values.get(n)), safe="") for n in placeholders_in(url)})


def with_query(url: str, fields: Values | None) -> str:
    return f"{url}{'&' if '?' in url else '?'}{_form(fields)}" if fields else url


def encoded(body: Any, headers: dict[str, str]) -> Any:
    """The body as its `Content-Type` says. That header is set or removed, as the body needs."""
    kind = content_type(headers)
    if body is None or "multipart/form-data" in kind:
        for name in [name for name in headers if name.lower() == "content-type"]:
            del headers[name]
        return body and _multipart(body)
    if "x-www-form-urlencoded" in kind:
        return _form(body).encode()
    is_text = isinstance(body, str) and "json" not in kind
    if not kind:
        headers["Content-Type"] = "text/plain; charset=utf-8" if is_text else "application/json"
    return (body if is_text else json.dumps(body)).encode()


def _form(fields: Values) -> str:
    return urlencode([(name, as_text(value)) for name, value in pairs_of(fields)])


def pairs_of(fields: Values) -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        each = value.get("each") if isinstance(value, dict) and len(value) == 1 else None
        yield from ((name, one) for one in (each if isinstance(each, list) else [value]))


def _multipart(fields: Values) -> aiohttp.FormData:
    form = aiohttp.FormData(default_to_multipart=True)
    for name, value in pairs_of(fields):
        is_named = isinstance(value, dict) and value.keys() == {"filename", "content"}
        content = value["content"] if is_named else value
        if isinstance(content, attachments.FileContent):
            file = content.attachment
            filename = value["filename"] if is_named else file.name
            form.add_field(name, file.data, filename=filename, content_type=file.media_type)
        elif is_named:
            form.add_field(name, as_text(value["content"]).encode(), filename=value["filename"])
        else:
            form.add_field(name, as_text(value))
    return form
