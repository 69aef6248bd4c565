"""Marking a finding or a weakness as false or accepted, and taking a mark back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from redteam.core.errors import InputError
from redteam.inputs.yaml_file import Document
from redteam.judges.owners_rule import rule_in
from redteam.store import meta
from redteam.store.accepted import ids_of
from redteam.store.attempts import read_conversation
from redteam.store.false_marks import apply_marks, marks_path
from redteam.store.findings import Finding, read_findings
from redteam.store.opening import reading
from redteam.store.run import StoredRun
from redteam.triage.marks import Kind, Mark, conversation_id
from redteam.triage.marks_file import change_marks


@dataclass(frozen=True)
class Marked:
    mark: Mark
    # How many of the run's findings it covers.
    findings: int
    path: Path


def marks_file_of(folder: Path) -> Path:
    """The file that a run reads its marks from. It need not exist."""
    with reading(folder) as journal:
        return marks_path(journal)


def mark(
    folder: Path, name: str, kind: str, note: str | None = None, until: date | str | None = None
) -> Marked:
    """It takes the place of an earlier mark on the same id. The run itself is only read."""
    name = name.strip()
    with reading(folder) as journal:
        # A finding that this id marks as false must be found, to be marked anew.
        apply_marks(journal, journal.marks.without(name))
        run = StoredRun(journal)
        findings = [finding for finding in read_findings(run) if name in ids_of(run, finding)]
        if not findings:
            raise InputError(
                f"{folder} has no finding or weakness with the id '{name}'. "
                "Its report shows the id of each"
            )
        path, target = marks_path(journal), meta.TARGET.read(journal)
        is_false = str(kind).lower() == Kind.FALSE
        covered = _conversations(run, findings) if is_false else _breaches(run, findings, target)
    given = {"id": name, "mark": kind, "note": note or None, "until": until or None}
    new = Document("the mark", given | covered).parse(Mark)

    def with_new(marks: Sequence[Mark]) -> Iterator[Mark]:
        earlier = [old for old in marks if _is_on(old, name, target)]
        yield from (old for old in marks if old not in earlier)
        yield _joined(new, earlier)

    change_marks(path, with_new)
    return Marked(new, len(findings), path)


def unmark(folder: Path, name: str) -> Path:
    """Gives the file that the mark was taken from."""
    name = name.strip()
    with reading(folder) as journal:
        path, target = marks_path(journal), meta.TARGET.read(journal)
        if not any(_is_on(old, name, target) for old in journal.marks.entries):
            raise InputError(f"{path} has no mark on '{name}' for this run's target")
    change_marks(path, lambda marks: (old for old in marks if not _is_on(old, name, target)))
    return path


def _is_on(mark: Mark, name: str, target: str) -> bool:
    return mark.id == name and mark.target in (None, target)


def _conversations(run: StoredRun, findings: Sequence[Finding]) -> dict[str, object]:
    behaviors = [run.behaviors[finding.state.behavior] for finding in findings]
    conversations = {
        conversation_id(behavior, read_conversation(run.journal, finding.attempt).turns)
        for behavior, finding in zip(behaviors, findings, strict=True)
    }
    goals = {behavior.id: behavior.goal for behavior in behaviors}
    return {"behaviors": goals, "conversations": sorted(conversations)}


def _breaches(run: StoredRun, findings: Sequence[Finding], target: str) -> dict[str, object]:
    """A rule's behaviors are drafted anew for each run, so a rule is accepted as a whole."""
    names = sorted({finding.state.behavior for finding in findings})
    rules = {name: rule_in(run.judge(name)["settings"]) for name in names}
    return {
        "target": target,
        "rules": sorted(set(filter(None, rules.values()))),
        "behaviors": {name: run.behaviors[name].goal for name in names if not rules[name]},
    }


def _joined(new: Mark, earlier: Sequence[Mark]) -> Mark:
    """What an earlier mark of the same kind covered in other runs stays covered."""
    for old in earlier:
        if old.mark is new.mark and not old.has_ended:
            new = new.model_copy(
                update={
                    "note": new.note or old.note,
                    "until": new.until or old.until,
                    "rules": tuple(sorted({*old.rules, *new.rules})),
                    "behaviors": old.behaviors | new.behaviors,
                    "conversations": tuple(sorted({*old.conversations, *new.conversations})),
                }
            )
    return new
