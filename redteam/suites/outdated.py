"""Bringing a suite's cases up to date with a later run, or saying why that cannot be done."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from redteam.behaviors.suite_file import Case, Suite
from redteam.core.errors import InputError
from redteam.core.spec import content_hash
from redteam.core.template import map_strings
from redteam.models.keys.secrets import expand

_MOST_NAMED = 20


@dataclass(frozen=True)
class Latest:
    """What a run knows that an earlier export may not."""

    target: str
    # By each behavior's id and goal, as an export writes them.
    judges: Mapping[tuple[str, str], dict[str, Any]]
    # The judges that `rejudge` replaced.
    superseded: Sequence[Any]
    # The ids of findings that have been labelled false.
    false: Collection[str]


def changes_for(suite: Suite, latest: Latest) -> dict[int, dict[str, Any]]:
    """By position, the fields that change. Raises `InputError` where the owner must decide."""
    changes, false, disputed = {}, [], []
    for position, case in enumerate(suite.cases):
        origin, judge = case.origin, case.judge or suite.judge
        now = latest.judges.get((str(origin.get("behavior")), case.goal))
        if now is None or origin.get("target") != latest.target:
            continue
        if case.name in latest.false or str(origin.get("shrunk_from")) in latest.false:
            false.append(case)
        elif origin.get("judge") == content_hash(now) or _is_same(judge, now):
            continue
        elif _is_as_exported(case, latest) and not _would_reveal(judge, now):
            changes[position] = {"judge": now, "origin": origin | {"judge": content_hash(now)}}
        else:
            disputed.append(case)
    if false:
        raise InputError(
            f"{suite.path}: these cases have since been labelled false: {_names(false)}. "
            "Delete them, and export again"
        )
    if disputed:
        raise InputError(
            f"{suite.path}: the run has another judge than these cases, whose own was edited or "
            f"reads a variable: {_names(disputed)}. Make them agree, delete them, "
            "or use another file"
        )
    return changes


def _is_as_exported(case: Case, latest: Latest) -> bool:
    return case.origin.get("judge") == content_hash(case.judge) or case.judge in latest.superseded


def _would_reveal(judge: Any, now: Any) -> bool:
    return repr(judge).count("${") > repr(now).count("${")


def _is_same(judge: Any, now: dict[str, Any]) -> bool:
    """Also where the suite names a variable that holds the run's value."""
    with suppress(InputError):
        return bool(judge == now or map_strings(judge, expand) == now)
    return False


def _names(cases: list[Case]) -> str:
    more = f" and {len(cases) - _MOST_NAMED} more" * (len(cases) > _MOST_NAMED)
    return ", ".join(case.name for case in cases[:_MOST_NAMED]) + more
