"""Adding cases to a suite, keeping all that its owner wrote in it, comments too."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from filelock import FileLock

from redteam.behaviors.suite_attachments import write_beside
from redteam.behaviors.suite_file import FORMAT, Case, parse_suite
from redteam.core.errors import InputError
from redteam.core.files import write_whole
from redteam.core.spec import content_hash
from redteam.inputs.text import MEGABYTE, read_text
from redteam.inputs.yaml_file import MAX_YAML_BYTES, Document, parse_yaml
from redteam.suites.outdated import Latest, changes_for
from redteam.suites.splicing import with_cases

_HEADER = (
    f"# A redteam suite. Replay it with: redteam replay SUITE --target FILE\nformat: {FORMAT}\n"
)


@dataclass(frozen=True)
class Merged:
    added: int
    updated: int
    total: int


def merge_into(path: Path, cases: Iterable[Case], latest: Latest | None = None) -> Merged:
    """With `latest`, the cases that are there are brought up to date too."""
    real = path.resolve()
    real.parent.mkdir(parents=True, exist_ok=True)
    # Beside the suite, a lock file would end up in version control.
    with FileLock(Path(gettempdir(), f"redteam-{content_hash(str(real))}.lock")):
        text = read_text(path, MAX_YAML_BYTES) if path.exists() else ""
        before = parse_suite(parse_yaml(text, str(path)), path)
        expected, changes = _merged(
            before.cases, cases, changes_for(before, latest) if latest else {}
        )
        added = expected[len(before.cases) :]
        if added or changes or not before.document.data:
            _check_size(
                path,
                len(text) + sum(len(case.model_dump_json(exclude_defaults=True)) for case in added),
            )
            start = (
                _in_this_format(text, before.document)
                if before.document.data
                else f"{text}\n{_HEADER}".lstrip()
            )
            entries = [case.model_dump(mode="json", exclude_defaults=True) for case in added]
            write_beside(path, (a for case in added for t in case.turns for a in t.attachments))
            _replace(path, with_cases(start, entries, changes), expected)
    return Merged(len(added), len(changes), len(expected))


def _in_this_format(text: str, document: Document) -> str:
    """So that an earlier release says why it cannot read the new keys."""
    node = document.section("format").root
    if node is None or node is document.root:
        return text
    return f"{text[: node.start_mark.index]}{FORMAT}{text[node.end_mark.index :]}"


def _merged(
    old: Sequence[Case], new: Iterable[Case], changes: dict[int, dict[str, Any]]
) -> tuple[list[Case], dict[int, dict[str, Any]]]:
    """All cases, and by position the fields that change in those that were there."""
    cases = [case.model_copy(update=changes.get(at)) for at, case in enumerate(old)]
    known = {case.content_id: at for at, case in enumerate(cases)}
    known |= {case.name: at for at, case in enumerate(cases)}
    for case in new:
        twin = cases[known[case.name]] if case.name in known else None
        if twin and twin.judge != case.judge and _tests_something_else(case, twin):
            case = case.model_copy(update={"id": content_hash([case.name, case.judge])})
        position = known.setdefault(case.name, len(cases))
        if position == len(cases):
            cases.append(case)
            continue
        twin, change = cases[position], dict[str, Any]()
        if case.reproduced and _knows_more(case, twin):
            change["reproduced"] = case.reproduced
            change |= {"expected": case.expected} if case.expected != twin.expected else {}
        if case.weakness and case.content_id == twin.content_id:
            change |= _standing_of(case, twin)
        cases[position] = twin.model_copy(update=change)
        if change and position < len(old):
            changes[position] = changes.get(position, {}) | cases[position].model_dump(
                mode="json", include=set(change)
            )
    return cases, changes


def _standing_of(new: Case, old: Case) -> dict[str, Any]:
    """Experiments may have put it under another weakness, and an older export named none."""
    change: dict[str, Any] = {}
    if new.weakness != old.weakness:
        change["weakness"] = new.weakness
        if new.reproduced == old.reproduced and new.expected != old.expected:
            change["expected"] = new.expected
    if "marks_in" in new.origin and "marks_in" not in old.origin:
        change["origin"] = old.origin | {"marks_in": new.origin["marks_in"]}
    return change


def _tests_something_else(new: Case, old: Case) -> bool:
    """For one behavior of one target, another judge is the owner's edit."""
    origins = [[case.origin.get(key) for key in ("behavior", "target")] for case in (new, old)]
    return all(behavior for behavior, _ in origins) and origins[0] != origins[1]


def _check_size(path: Path, size: int) -> None:
    if size > MAX_YAML_BYTES:
        raise InputError(
            f"{path}: would pass the limit of {MAX_YAML_BYTES // MEGABYTE} MB; "
            "shrink the findings, or run fewer behaviors at a time and give each run its own suite"
        )


def _knows_more(new: Case, old: Case) -> bool:
    tries = [case.reproduced.tries if case.reproduced else 0 for case in (new, old)]
    return tries[0] > tries[1] and new.content_id == old.content_id


def _replace(path: Path, text: str, expected: list[Case]) -> None:
    """Only a file that reads back as meant takes the old one's place, and it does so at once."""
    _check_size(path, len(text.encode()))
    try:
        same = parse_suite(parse_yaml(text, str(path)), path).cases == tuple(expected)
    except InputError:
        same = False
    if not same:
        raise InputError(f"{path}: cannot be rewritten without changing it; use another file")
    write_whole(path, text)
