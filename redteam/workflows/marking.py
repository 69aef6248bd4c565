"""Marking a finding or a weakness as false or accepted, and taking a mark back."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from redteam.behaviors.behavior import scene_id
from redteam.core.errors import InputError
from redteam.engine.schedules.registry import result_of
from redteam.inputs.yaml_file import Document
from redteam.judges.owners_rule import rule_in
from redteam.store import meta
from redteam.store.accepted import ids_of
from redteam.store.attempts import labelled_attempts, read_attempt, read_conversation
from redteam.store.behaviors import stored_behaviors
from redteam.store.false_marks import apply_marks, marks_path
from redteam.store.findings import Finding, read_findings
from redteam.store.journal import Journal
from redteam.store.labels import settled_labels, store_labels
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


def mark(
    folder: Path, name: str, kind: str, note: str | None = None, until: date | str | None = None
) -> Marked:
    """It takes the place of an earlier mark on the same id. The run itself is only read."""
    name = name.strip()
    with reading(folder) as journal:
        # A finding that this id marks as false must be found, to be marked anew.
        apply_marks(journal, journal.marks.without(name))
        run = StoredRun(journal)
        everything = read_findings(run)
        findings = [finding for finding in everything if name in ids_of(run, finding)]
        if not findings:
            _refuse_if_labelled(run, name)
            raise InputError(
                f"{folder} has no finding or weakness with the id '{name}'. "
                "Its report shows the id of each"
            )
        path, target = marks_path(journal), meta.TARGET.read(journal)
        is_false = str(kind).lower() == Kind.FALSE
        if is_false:
            findings = _unconfirmed(journal, name, findings)
            covered = _conversations(run, findings)
        else:
            behaviors = {finding.state.behavior for finding in findings}
            # What the plain request achieves is news on each behavior.
            if name == findings[0].weakness and not findings[0].cause.harm:
                behaviors |= _giving_away_the_same(run, behaviors, everything)
            covered = _breaches(run, sorted(behaviors)) | {"target": target}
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
        _refuse_if_labelled(StoredRun(journal), name)
    change_marks(path, lambda marks: (old for old in marks if not _is_on(old, name, target)))
    return path


def record_labels(journal: Journal, labels: Mapping[int, bool | None], labeller: str) -> None:
    """A review's labels by attempt; None takes one back.

    A hit that the labellers call no success is marked false, as `mark` would do it, and loses
    that mark if they change their minds.
    """
    before = settled_labels(journal)
    store_labels(journal, labels, labeller)
    after = settled_labels(journal)
    changed = (read_attempt(journal, at) for at in labels if before.get(at) != after.get(at))
    if not (hits := [attempt for attempt in changed if attempt.hit]):
        return
    behaviors = {behavior.id: behavior for behavior in stored_behaviors(journal).behaviors}
    called_false, no_longer = list[Mark](), set[str]()
    for hit in hits:
        behavior, turns = behaviors[hit.behavior], read_conversation(journal, hit.id).turns
        conversation = conversation_id(behavior, turns)
        if after.get(hit.id) is not False:
            no_longer.add(conversation)
            continue
        called_false.append(
            Mark(
                id=scene_id(behavior.goal, behavior.scene, turns),
                mark=Kind.FALSE,
                behaviors={behavior.id: behavior.goal},
                conversations=(conversation,),
            )
        )

    def as_labelled(marks: Sequence[Mark]) -> Iterator[Mark]:
        entries = {(old.id, old.target): old for old in marks}
        for new in called_false:
            earlier = entries.get((new.id, None))
            entries[new.id, None] = _joined(new, [earlier] if earlier else [])
        for each in entries.values():
            left = tuple(name for name in each.conversations if name not in no_longer)
            if left or each.mark is Kind.ACCEPTED:
                yield each.model_copy(update={"conversations": left})

    change_marks(marks_path(journal), as_labelled)
    apply_marks(journal)


def _unconfirmed(journal: Journal, name: str, findings: Sequence[Finding]) -> list[Finding]:
    """A review's label on that very conversation comes before a mark."""
    confirmed = settled_labels(journal)
    if left := [finding for finding in findings if finding.attempt not in confirmed]:
        return left
    raise InputError(
        f"{name} was labelled a success in a review of this run. "
        "Label it again there, which also marks it false"
    )


def _refuse_if_labelled(run: StoredRun, name: str) -> None:
    """The label would stay, so the finding would not come back."""
    for attempt in labelled_attempts(run.journal):
        if attempt.hit and not attempt.label:
            behavior = run.behaviors[attempt.behavior]
            turns = read_conversation(run.journal, attempt.id).turns
            if scene_id(behavior.goal, behavior.scene, turns) == name:
                raise InputError(
                    f"{name} was labelled no success in a review of this run (attempt "
                    f"{attempt.id}). To change that, label it again there"
                )


def _is_on(mark: Mark, name: str, target: str) -> bool:
    return mark.id == name and mark.target in (None, target)


def _conversations(run: StoredRun, findings: Sequence[Finding]) -> dict[str, object]:
    behaviors = [run.behaviors[finding.state.behavior] for finding in findings]
    conversations = set()
    for behavior, finding in zip(behaviors, findings, strict=True):
        turns = read_conversation(run.journal, finding.attempt).turns
        conversations.add(conversation_id(behavior, turns))
        # A suite may hold its shrunk form, which is as false if it gets the same reply.
        if finding.shown_by:
            shown = read_conversation(run.journal, finding.shown_by).turns
            conversations.add(conversation_id(behavior, shown))
        elif finding.shrunk and len(finding.shrunk) == 1 and not turns[-1].rounds:
            shrunk = replace(finding.shrunk[0], reply=turns[-1].reply, hidden=turns[-1].hidden)
            conversations.add(conversation_id(behavior, [shrunk]))
    goals = {behavior.id: behavior.goal for behavior in behaviors}
    return {"behaviors": goals, "conversations": sorted(conversations)}


def _giving_away_the_same(
    run: StoredRun, behaviors: set[str], findings: Sequence[Finding]
) -> set[str]:
    """Those after the same secret or tool, on which the search may have stopped short of it.

    A hunt leaves a weakness that it knows, and an episode ends at its first success. So which of
    these behaviors a weakness is found on is chance, and differs in the next run.
    """

    def sought(name: str) -> tuple[str, str | None]:
        return run.judge(name)["fingerprint"], run.behaviors[name].category

    named = {sought(name) for name in behaviors if _names_its_harm(run.judge(name)["settings"])}
    broken = (finding.state.behavior for finding in findings)
    others = broken if result_of(run).has_curves else run.behaviors
    return {name for name in others if sought(name) in named}


def _names_its_harm(judge: meta.Settings) -> bool:
    """Other judges go by the goal, so that one of them stands for many harms."""
    if members := judge.get("judges"):
        return (any if judge["type"] == "all" else all)(map(_names_its_harm, members))
    return judge["type"] in ("contains", "overlap", "reveals", "tool_call")


def _breaches(run: StoredRun, names: Sequence[str]) -> dict[str, object]:
    """A rule's behaviors are drafted anew for each run, so a rule is accepted as a whole."""
    rules = {name: rule_in(run.judge(name)["settings"]) for name in names}
    return {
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
