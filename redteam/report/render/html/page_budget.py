"""How much of its lists and texts a page shows, and the record of what it left out."""

import base64
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from markupsafe import Markup, escape

from redteam.core.attachment import PICTURE_TYPES
from redteam.core.escaping import visible
from redteam.core.transcript import Line, ShownAttachment, transcript_lines
from redteam.report.sections.findings import ReportedFinding

T = TypeVar("T")

_TEXT = 6000
_LEAST_TEXT = 100
_ALL_TRANSCRIPTS = 4_000_000
_ATTACHED_BYTES = 5_000_000
_FINDINGS = 2000
_MESSAGES = 100


class PageBudget:
    """`scale` is 1 for a first try, and less where the page came out too large."""

    def __init__(self, scale: float, attached: Mapping[str, bytes] | None = None) -> None:
        self._attached, self._bytes_left = attached or {}, _ATTACHED_BYTES * scale
        self._scale = scale
        self._characters_left = _ALL_TRANSCRIPTS * scale
        self.text_limit = max(int(_TEXT * scale), _LEAST_TEXT)
        self.message_limit = math.ceil(_MESSAGES * scale)
        self.cut_texts = 0
        self.left_out: dict[str, int] = {}

    def take(self, items: Iterable[T], most: int, what: str) -> list[T]:
        """The first items; fewer where the page is short of room."""
        return self.keep(items, math.ceil(most * self._scale), what)

    def keep(self, items: Iterable[T], most: int, what: str) -> list[T]:
        """The first items, however short of room the page is."""
        listed = list(items)
        self.omit(len(listed) - most, what)
        return listed[:most]

    def whole_findings(
        self, findings: Sequence[ReportedFinding], redacted: bool
    ) -> tuple[list[ReportedFinding], int]:
        """The first ones, while their conversations fit, and how many of those are cut."""
        shown, cut, left = [], 0, self._characters_left
        for finding in findings[: math.ceil(_FINDINGS * self._scale)]:
            if left <= 0 or not (finding.turns or redacted):
                break
            texts = [text for _, text in transcript_lines(finding.turns)]
            sizes = [len(text) for text in (*texts, finding.goal, finding.reason or "")]
            left -= sum(min(n, self.text_limit) + _LEAST_TEXT for n in sizes[-self.message_limit :])
            cut += max(sizes) > self.text_limit or len(sizes) >= self.message_limit
            shown.append(finding)
        self.omit(len(findings) - len(shown), "findings")
        return shown, cut

    def omit(self, count: int, what: str) -> None:
        if count > 0:
            self.left_out[what] = self.left_out.get(what, 0) + count

    def text(self, value: object, marks: Sequence[str] = ()) -> Markup:
        """A long text with these parts of it marked, or settings as JSON."""
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        self.cut_texts += len(text) > self.text_limit
        self._characters_left -= min(len(text), self.text_limit) + _LEAST_TEXT
        return Markup().join(
            Markup("<mark>{}</mark>").format(piece) if is_marked else piece
            for piece, is_marked in Line("", text, marks).pieces(self.text_limit)
        )

    def address(self, attachment: ShownAttachment) -> Markup | None:
        """A `data:` URL, if there is room. Only a picture has its type, so a file never opens."""
        data = self._attached.get(attachment["sha256"])
        if data is None or len(data) > self._bytes_left:
            self.omit(bool(attachment["sha256"]), "attachments")
            return None
        self._bytes_left -= len(data)
        is_picture = attachment["media_type"] in PICTURE_TYPES.values()
        kind = attachment["media_type"] if is_picture else "application/octet-stream"
        return Markup("data:{};base64,{}").format(kind, base64.b64encode(data).decode())

    def command(self, text: str) -> Markup:
        """Never cut, since half a command may do something else."""
        return escape(visible(text))

    @property
    def full(self) -> bool:
        return self._characters_left <= 0
