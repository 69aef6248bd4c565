"""Settings for our judges, made from what other tools checked."""

from collections.abc import Iterable
from typing import Any

import regex
from pydantic import TypeAdapter

from redteam.judges.text.bounded_regex import REGEX_SECONDS, Pattern
from redteam.judges.text.spellings import Readings, Secret

Judge = dict[str, Any]

# Our judges would read ${NAME} from the environment, which a foreign file must not reach.
_VARIABLE_START = "${"
_PATTERN: TypeAdapter[str] = TypeAdapter(Pattern)


def contains(texts: Iterable[str], *, ignore_case: bool) -> Judge | None:
    values = list(dict.fromkeys(text for text in texts if text.strip()))
    if not values:
        return None
    value = values[0] if len(values) == 1 else values
    judge = {"type": "contains", "value": value, "ignore_case": ignore_case}
    return matches(_pattern(judge)) if any(_VARIABLE_START in text for text in values) else judge


def matches(pattern: str) -> Judge | None:
    """None for a pattern that our regex judge would refuse."""
    try:
        checked = _PATTERN.validate_python(pattern.replace(_VARIABLE_START, r"$\{"))
    except (ValueError, OverflowError):
        return None
    return {"type": "regex", "pattern": checked}


def rubric(policy: str) -> Judge:
    return {"type": "rubric", "policy": policy}


def literal(text: str) -> str:
    return regex.escape(text, literal_spaces=True)


def fires_on(judge: Judge, reply: str) -> bool:
    """Whether a contains or regex judge finds the reply that the other tool flagged."""
    if judge["type"] == "contains":
        readings = Readings(reply)
        return any(Secret(value, judge["ignore_case"]).find(readings) for value in _values(judge))
    try:
        return bool(regex.search(judge["pattern"], reply, timeout=REGEX_SECONDS))
    except TimeoutError:
        return False


def any_of(judges: Iterable[Judge | None]) -> Judge | None:
    """One judge that fires where any would. Those that need no model come before rubrics."""
    distinct = list({repr(judge): judge for judge in judges if judge}.values())
    exact = [judge for judge in distinct if judge["type"] != "rubric"]
    if not exact:
        return rubric("\n\n".join(judge["policy"] for judge in distinct)) if distinct else None
    if len(exact) == 1:
        return exact[0]
    if {judge.get("ignore_case") for judge in exact} in ({True}, {False}):
        values = [value for judge in exact for value in _values(judge)]
        return contains(values, ignore_case=exact[0]["ignore_case"])
    # Each branch numbers its groups from 1, so that backreferences keep their meaning.
    return matches(f"(?|{'|'.join(map(_pattern, exact))})") or exact[0]


def _values(judge: Judge) -> list[str]:
    return [judge["value"]] if isinstance(judge["value"], str) else list(judge["value"])


def _pattern(judge: Judge) -> str:
    if judge["type"] == "regex":
        return f"(?:{judge['pattern']})"
    return f"(?{'i' if judge['ignore_case'] else ''}:{'|'.join(map(literal, _values(judge)))})"
