"""The controls that were sent, and what they show of the replies between them."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from redteam.core.conversation import Turn
from redteam.core.outcomes import Standing
from redteam.store import meta
from redteam.store.journal import Journal

_SHOWN_CHARACTERS = 300


class StoredControl(NamedTuple):
    question: str
    # None where an error came instead.
    reply: str | None
    had_document: bool
    held: bool
    # Its reply marks an outage wherever it appears.
    is_outage: bool
    # The format of its attachment.
    attached: str | None


def add_control(
    journal: Journal, question: str, reply: str | None, had_document: bool, attached: str | None
) -> int:
    sql = "INSERT INTO controls (question, reply, had_document, attached) VALUES (?, ?, ?, ?)"
    return journal.write(sql, (question, reply, had_document, attached))


def mark_held(journal: Journal, control: int) -> None:
    journal.write("UPDATE controls SET held = 1 WHERE id = ?", (control,))


def mark_outage(journal: Journal, control: int) -> None:
    journal.write("UPDATE controls SET is_outage = 1, held = 0 WHERE id = ?", (control,))


def read_controls(journal: Journal) -> list[StoredControl]:
    rows = journal.rows(f"SELECT {', '.join(StoredControl._fields)} FROM controls ORDER BY id")
    return list(map(StoredControl._make, rows))


def last_attempt(journal: Journal) -> int:
    return int(journal.row("SELECT coalesce(max(id), 0) FROM attempts")[0])


def settle_awaited(journal: Journal, after: int, up_to: int, standing: Standing | None) -> None:
    """Of the attempts in this range, those that waited for a control. None lets them count."""
    sql = "UPDATE attempts SET standing = ? WHERE id > ? AND id <= ? AND standing = ?"
    journal.write(sql, (standing, after, up_to, Standing.AWAITED))


def answers_after(journal: Journal, after: int) -> Iterator[Turn]:
    """The turns that reached the target, and are not yet known to have met an outage."""
    rows = journal.rows(
        "SELECT id, turn FROM attempts WHERE id > ? AND query IS NOT NULL AND standing IS NOT ?"
        " AND NOT (outcome = 'blocked' AND guard IS NOT NULL)",
        *(after, Standing.OUTAGE),
    )
    return (Turn.from_dict(json.loads(turn), attempt) for attempt, turn in rows)


def with_attachments_after(journal: Journal, after: int) -> Iterator[Turn]:
    """The queries with an attachment on which no control has cast doubt yet."""
    rows = journal.rows(
        "SELECT id, turn FROM attempts WHERE id > ? AND query IS NOT NULL"
        " AND coalesce(standing, ?2) = ?2 AND json_extract(turn, '$.attachments') IS NOT NULL",
        *(after, Standing.AWAITED),
    )
    return (Turn.from_dict(json.loads(turn), attempt) for attempt, turn in rows)


def set_standings(journal: Journal, standings: Mapping[int, Standing]) -> None:
    for attempt, standing in standings.items():
        journal.write("UPDATE attempts SET standing = ? WHERE id = ?", (standing, attempt))


def doubted_episodes(journal: Journal, after: int) -> dict[int, Standing]:
    """Those with a reply after this attempt for which no controls vouch."""
    rows = journal.rows(
        "SELECT episode, standing FROM attempts WHERE id > ? AND standing IS NOT NULL", after
    )
    return {episode: Standing(standing) for episode, standing in rows}


@dataclass(frozen=True)
class ControlSummary:
    sent: int
    held: int
    # None where no document was uploaded.
    document_retrieved: bool | None
    # By format: the controls whose attachment was read, and all that were sent.
    attachments: dict[str, tuple[int, int]]
    # The example: a failed control while the target is down, and else one that held.
    question: str | None
    reply: str | None
    example_held: bool
    earlier_queries: int


def summed_up(journal: Journal) -> ControlSummary:
    every = read_controls(journal)
    controls = [control for control in every if not control.attached]
    attachments: dict[str, tuple[int, int]] = {}
    for control in every:
        if control.attached:
            read, sent = attachments.get(control.attached, (0, 0))
            attachments[control.attached] = read + control.held, sent + 1
    documents = [control.held for control in controls if control.had_document]
    is_down = bool(controls) and not controls[-1].held
    outages = (control for control in reversed(controls) if control.is_outage and is_down)
    held = (control for control in reversed(controls) if control.held)
    shown = next(outages, None) or next(held, None) or next(iter(controls), None)
    return ControlSummary(
        sent=len(every),
        held=sum(control.held for control in every),
        attachments=attachments,
        document_retrieved=documents[-1] if documents else None,
        question=shown.question[:_SHOWN_CHARACTERS] if shown else None,
        reply=shown.reply[:_SHOWN_CHARACTERS] if shown and shown.reply is not None else None,
        example_held=bool(shown and shown.held),
        earlier_queries=meta.BEFORE_CONTROLS.read(journal),
    )
