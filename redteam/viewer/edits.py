"""What the viewer's forms change: marks and labels."""

from collections.abc import Mapping

from redteam.core.errors import InputError
from redteam.store.glance import is_attack_query
from redteam.store.opening import writing
from redteam.viewer.pages import LABELLER
from redteam.viewer.shelf import ShelvedRun
from redteam.workflows import marking

_LABELS = {"success": True, "none": False, "undo": None}


def mark(run: ShelvedRun, form: Mapping[str, str]) -> None:
    name, kind = form.get("id", ""), form.get("mark", "")
    if kind == "open":
        marking.unmark(run.folder, name)
    else:
        marking.mark(run.folder, name, kind, form.get("note", "").strip(), form.get("until"))


def label(run: ShelvedRun, form: Mapping[str, str]) -> None:
    attempt, word = form.get("attempt", ""), form.get("label", "")
    if word not in _LABELS or not (attempt.isascii() and attempt.isdigit() and len(attempt) < 18):
        raise InputError("a label needs an attempt's number, and one of: " + ", ".join(_LABELS))
    with writing(run.folder) as journal:
        if not is_attack_query(journal, int(attempt)):
            raise InputError(f"attempt {attempt} is no reply to an attack in this run")
        marking.record_labels(journal, {int(attempt): _LABELS[word]}, LABELLER)
