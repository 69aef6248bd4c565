"""The bytes of pictures and files. Each is stored once, by its hash, however often it is sent."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from redteam.core.attachment import Attachment
from redteam.core.conversation import Turn
from redteam.core.errors import JournalError
from redteam.store.journal import Journal


def keep_attachment(journal: Journal, attachment: Attachment) -> None:
    if not journal.row("SELECT 1 FROM attachments WHERE sha256 = ?", attachment.sha256):
        journal.write("INSERT INTO attachments VALUES (?, ?)", (attachment.sha256, attachment.data))


def from_store(journal: Journal, attachments: Iterable[Attachment]) -> tuple[Attachment, ...]:
    """The same, able to fetch their bytes for as long as the journal is open."""
    return tuple(
        each.having(source=partial(stored_bytes, journal, each.sha256)) if each.sha256 else each
        for each in attachments
    )


def with_stored_attachments(journal: Journal, turn: Turn) -> Turn:
    if not turn.attachments:
        return turn
    return replace(turn, attachments=from_store(journal, turn.attachments))


def stored_bytes(journal: Journal, sha256: str) -> bytes:
    if found := journal.row("SELECT data FROM attachments WHERE sha256 = ?", sha256):
        return bytes(found[0])
    raise JournalError(f"the run in {journal.folder} has lost the attachment {sha256[:12]}")
