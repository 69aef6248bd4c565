"""What people said of replies."""

from collections.abc import Mapping

from redteam.store.attempts import JUDGED
from redteam.store.journal import Journal


def store_labels(journal: Journal, labels: Mapping[int, bool | None], labeller: str) -> None:
    """None takes this labeller's label back."""
    for attempt, label in labels.items():
        journal.write(
            "DELETE FROM opinions WHERE attempt = ? AND labeller = ?", (attempt, labeller)
        )
        if label is not None:
            journal.write("INSERT INTO opinions VALUES (?, ?, ?)", (attempt, labeller, label))
        _settle(journal, attempt)
    journal.flush()


def settled_labels(journal: Journal) -> dict[int, bool]:
    rows = journal.rows("SELECT attempt, label FROM labels")
    return {attempt: bool(label) for attempt, label in rows}


def _settle(journal: Journal, attempt: int) -> None:
    """The majority's label. An even split gives none, and the judge's verdict stands."""
    journal.write("DELETE FROM labels WHERE attempt = ?", (attempt,))
    journal.write(
        "INSERT INTO labels SELECT attempt, avg(label) > 0.5, 'majority' FROM opinions"
        " WHERE attempt = ? GROUP BY attempt HAVING avg(label) != 0.5",
        (attempt,),
    )


def labels_by_labeller(journal: Journal) -> dict[str, dict[int, bool]]:
    given: dict[str, dict[int, bool]] = {}
    for attempt, labeller, label in journal.rows("SELECT * FROM opinions ORDER BY labeller"):
        given.setdefault(labeller, {})[attempt] = bool(label)
    return given


def count_labels(journal: Journal) -> tuple[int, int]:
    """All of them, and those that overrule the judge."""
    count, overruled = journal.row(
        f"SELECT count(*), total(hit IS NOT success) FROM {JUDGED}"
        " WHERE id IN (SELECT attempt FROM labels)"
    )
    return count, int(overruled)
