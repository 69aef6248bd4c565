"""The bytes of the pictures and files that a page shows."""

from collections.abc import Iterable

from redteam.core.transcript import ShownTurn
from redteam.store.attachments import stored_bytes
from redteam.store.journal import Journal

# In base64 they are a third larger, and a page has a limit.
MAX_BYTES = 4_000_000


def bytes_to_show(journal: Journal, conversations: Iterable[list[ShownTurn]]) -> dict[str, bytes]:
    """By hash: those of the first conversations, as far as there is room."""
    found, left = dict[str, bytes](), MAX_BYTES
    shown = (
        each for turns in conversations for turn in turns for each in turn.get("attachments", ())
    )
    for sha256 in dict.fromkeys(each["sha256"] for each in shown if each["sha256"]):
        if len(data := stored_bytes(journal, sha256)) <= left:
            found[sha256], left = data, left - len(data)
    return found
