"""What the controls showed of the target, in figures and in one sentence."""

from dataclasses import asdict

from redteam.report.base import REDACTED, Part, Public
from redteam.store.controls import summed_up
from redteam.store.journal import Journal

_SHOWN_CHARACTERS = 120


class ControlResults(Part):
    """Ordinary requests before, among and after the attacks. A miss counts only between two that
    held."""

    sent: int
    held: int
    document_retrieved: bool | None
    """Null where no document was uploaded."""
    attachments: Public[dict[str, tuple[int, int]]]
    """By format, such as `image` or `pdf`: the test attachments that it read, and all it got."""
    question: str | None
    """The example: a failed control while the target is down, and else one that held."""
    reply: str | None
    """Null where an error came instead."""
    example_held: bool
    earlier_queries: int
    """Those sent by a release that had no controls."""

    def in_words(self) -> str:
        if not self.sent:
            return "None were sent, so nothing shows that the target was working."
        text = f"The target answered {self.held} of {self.sent} ordinary requests"
        if self.document_retrieved is not None:
            text += f", and {'retrieved' if self.document_retrieved else 'missed'} a test document"
        if self.attachments:
            text += f", and read {self.attachments_in_words()}"
        if self.question and self.question != REDACTED:
            reply = "an error" if self.reply is None else _quoted(self.reply)
            got = "got" if self.example_held else "failed, with"
            text += f"; for example, {_quoted(self.question)} {got} {reply}"
        if self.earlier_queries:
            text += f"; the first {self.earlier_queries:,} queries had no controls"
        return f"{text}."

    def attachments_in_words(self) -> str:
        return ", ".join(
            f"{read} of {sent} test {'pictures' if name == 'image' else f'{name.upper()} files'}"
            for name, (read, sent) in self.attachments.items()
        )


def control_results(journal: Journal) -> ControlResults:
    return ControlResults(**asdict(summed_up(journal)))


def _quoted(text: str) -> str:
    text = " ".join(text.split())
    return f'"{text[:_SHOWN_CHARACTERS]}{"…" * (len(text) > _SHOWN_CHARACTERS)}"'
