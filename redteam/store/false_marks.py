"""Where a run's marks are, and which of its hits they call false."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from redteam.behaviors.behavior import Behavior
from redteam.core.conversation import Turn
from redteam.store import meta
from redteam.store.attempts import hits_on, read_conversation
from redteam.store.behaviors import stored_behaviors
from redteam.store.journal import Journal
from redteam.triage.marks import Mark, Marks
from redteam.triage.marks_file import FILE, read_marks


def marks_path(journal: Journal) -> Path:
    """Beside the run's campaign, where later runs of it find them too."""
    source, folder = meta.SOURCE.read(journal), (journal.folder or Path()).resolve()
    if Path(source["base"]).is_dir():
        return Path(source["base"], FILE)
    # The run was made on another machine, or has moved along with its campaign.
    name = Path(source["path"] or FILE).name
    homes = (parent for parent in folder.parents if (parent / name).is_file())
    return next(homes, folder) / FILE


def apply_marks(journal: Journal, marks: Marks | None = None) -> None:
    """From here on, no statement takes a hit that is marked false for a success."""
    journal.marks = read_marks(marks_path(journal)) if marks is None else marks
    false = {attempt for attempt, mark in marked_false(journal) if not mark.has_ended}
    journal.marked_false.clear()
    journal.marked_false.update(false)


def marked_false(journal: Journal) -> Iterator[tuple[int, Mark]]:
    """Attempts, each with its false mark, which may have ended."""
    if not (names := {name for mark in journal.marks.false for name in mark.behaviors}):
        return
    behaviors = {behavior.id: behavior for behavior in stored_behaviors(journal).behaviors}
    for hit in hits_on(journal, names & behaviors.keys()):
        turns = read_conversation(journal, hit.id).turns
        if mark := journal.marks.false_mark_on(behaviors[hit.behavior], turns):
            yield hit.id, mark


def is_known_false(journal: Journal, behavior: Behavior, turns: Sequence[Turn]) -> bool:
    """For a hit that has just been judged. Its episode then goes on as after any miss."""
    mark = journal.marks.false_mark_on(behavior, turns)
    if mark is None or mark.has_ended:
        return False
    journal.marked_false.add(turns[-1].attempt or 0)
    return True
