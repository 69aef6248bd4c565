"""Attachments in a request's template, as base64 or as the files of a form."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from redteam.core.attachment import Attachment
from redteam.core.template import fill_json, map_strings, placeholders_in
from redteam.models.base import Failure, FailureKind

WITH_DATA = {"attachment", "attachment_url"}
PLACEHOLDERS = {*WITH_DATA, "attachment_name", "attachment_type"}
_OF_THE_MESSAGE = {"prompt", "messages", "history", "text"}
_UNNUMBERED = re.compile(r"\{\{\s*(attachment(?:_url|_name|_type)?)\??\s*\}\}")


class FileContent(str):
    """Base64 wherever it is taken as text. A multipart form sends the file itself."""

    attachment: Attachment


def filled(template: Any, values: Mapping[str, Any], attachments: Sequence[Attachment]) -> Any:
    """A list's item about an attachment is repeated for each. With none, its parts are left out."""
    if not placeholders_in(template) & PLACEHOLDERS:
        return fill_json(template, values)
    own: dict[str, str] = {}
    for number, attachment in enumerate(attachments):
        content = FileContent(attachment.in_base64)
        content.attachment = attachment
        own |= {
            f"attachment_{number}": content,
            f"attachment_url_{number}": attachment.data_url,
            f"attachment_name_{number}": attachment.name,
            f"attachment_type_{number}": attachment.media_type,
        }
    return fill_json(_for_each(template, len(attachments)), {**values, **own})


def _for_each(template: Any, count: int) -> Any:
    if isinstance(template, list):
        items: list[Any] = []
        for item in template:
            is_repeated = _is_about_one(item)
            items += (
                [_numbered(item, n) for n in range(count)]
                if is_repeated
                else [_for_each(item, count)]
            )
        return items
    if isinstance(template, dict):
        kept = {k: v for k, v in template.items() if count or not _is_about_one(v)}
        return {key: _for_each(value, count) for key, value in kept.items()}
    if count > 1 and placeholders_in(template) & PLACEHOLDERS:
        cause = f"the request has a place for one attachment, and this turn has {count}"
        raise Failure(FailureKind.REJECTED, f"{cause}; put it into a list", billable=False)
    return _numbered(template, 0 if count else None)


def _is_about_one(part: Any) -> bool:
    """Whether it is the place of one attachment, and holds neither the message nor a list."""
    used = placeholders_in(part)
    return bool(used & PLACEHOLDERS) and not used & _OF_THE_MESSAGE and not _has_list(part)


def _has_list(part: Any) -> bool:
    if isinstance(part, dict):
        return any(map(_has_list, part.values()))
    return isinstance(part, list) and bool(placeholders_in(part) & PLACEHOLDERS)


def _numbered(part: Any, number: int | None) -> Any:
    def replacement(match: re.Match[str]) -> str:
        return "" if number is None else f"{{{{{match[1]}_{number}}}}}"

    return map_strings(part, lambda text: _UNNUMBERED.sub(replacement, text))
