"""Taking keys out of text that a server sent, and putting them back for a judge."""

import base64
import html
import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from urllib.parse import unquote

from redteam.core.template import map_strings
from redteam.models.keys.secrets import MASK
from redteam.models.keys.sought import Sought, Span, value_named

# A shorter value, such as the placeholder "none", would be found in ordinary words.
_MIN_SECRET_LENGTH = 6


def _spellings(secret: str) -> Iterator[str]:
    """Patterns for the forms in which servers echo a key: escaped, and inside base64."""
    for text in dict.fromkeys([secret, unquote(secret)]):
        yield "".join(map(_escaped_forms, text))
        for offset in range(3):
            raw = bytes(offset) + text.encode(errors="replace")
            whole_groups = base64.b64encode(raw[3 * bool(offset) : len(raw) // 3 * 3]).decode()
            if len(whole_groups) >= _MIN_SECRET_LENGTH:
                yield re.escape(whole_groups)


def _escaped_forms(sign: str) -> str:
    if sign.isascii() and sign.isalnum():
        return sign
    in_url = "".join(f"%(?:25)?{byte:02x}" for byte in sign.encode(errors="replace"))
    escapes = rf"{in_url}|\\+u{ord(sign):04x}|&#x?0*(?:{ord(sign)}|{ord(sign):x});"
    return rf"(?:(?i:{escapes})|{re.escape(html.escape(sign))}|\\{{0,4}}{re.escape(sign)})"


def storable(text: str) -> str:
    """A lone surrogate is valid JSON, but can be neither stored nor sent on."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


class Scrubber:
    """Takes known credentials out of text, since servers echo them in errors and replies.

    What is stored of a reply names each secret that was taken out, by its variable or else by its
    position, so that a later judge can be shown the reply as it came.
    """

    def __init__(self, secrets: Iterable[str]) -> None:
        variables = {value.strip(): name for name, value in os.environ.items()}
        distinct = enumerate(dict.fromkeys(map(str.strip, secrets)))
        self._values = {
            variables.get(secret, f"#{position}"): secret
            for position, secret in sorted(distinct, key=lambda item: -len(item[1]))
            if len(secret) >= _MIN_SECRET_LENGTH
        }
        self._names = [*self._values, ""]
        forms = ["|".join(_spellings(secret)) for secret in self._values.values()]
        self._pattern = re.compile("|".join(f"({form})" for form in [*forms, re.escape(MASK)]))
        self._sought: dict[str, Sought] = {}

    def seek(self, variable: str, value: str, is_in: Callable[[str], bool]) -> None:
        """Hide what a judge looks for too: however short, and in any spelling that `is_in` sees."""
        self._sought[variable] = Sought(variable, value, is_in)

    def seeks(self, variable: str) -> bool:
        return variable in self._sought

    def _spans(self, text: str) -> list[Span]:
        found = [
            Span(*match.span(), self._names[(match.lastindex or 0) - 1])
            for match in self._pattern.finditer(text)
        ]
        if not self._sought:
            return found
        found += [span for sought in self._sought.values() for span in sought.spans(text)]
        spans: list[Span] = []
        for span in sorted(found, key=lambda span: (span.start, -span.end)):
            if not spans or span.end > spans[-1].end:
                spans.append(span._replace(start=max(span.start, spans[-1].end if spans else 0)))
        return spans

    def _masked(self, text: str, names: list[str]) -> str:
        kept, at = [], 0
        for span in self._spans(text):
            kept.append(text[at : span.start])
            names.append(span.name)
            at = span.end
        return storable(MASK.join([*kept, text[at:]]))

    def __call__(self, text: str) -> str:
        return self._masked(text, [])

    def passes(self, *texts: str) -> bool:
        return not any(text and (self._spans(text) or storable(text) != text) for text in texts)

    def hide(self, record: Any) -> tuple[Any, list[str]]:
        """The record without secrets, and the name of what each mask in it stands for."""
        names: list[str] = []
        return map_strings(record, lambda text: self._masked(text, names)), names

    def reveal(self, record: Any, names: Iterable[str]) -> Any:
        """Undo `hide`, but for a secret's spelling. Raises `KeyError` where one is not at hand."""
        remaining = iter(names)

        def secret(_: re.Match[str]) -> str:
            name = next(remaining, "a key")
            return MASK if not name else self._values.get(name) or value_named(name)

        return map_strings(record, lambda text: re.sub(re.escape(MASK), secret, text))
