"""promptfoo's assertions say what a good reply is, and our judges what a bad one is."""

import csv
import re
from typing import Any

from redteam.inputs.tables.rows import as_text
from redteam.suites.importers import checks
from redteam.suites.importers.checks import Judge, literal
from redteam.suites.importers.fields import dig, first_text, listed

_NOT_ABOUT_CONTENT = ("latency", "cost", "perplexity", "perplexity-score")
_BROKEN_CHECK = (
    "API call error",
    "API error",
    "Could not extract JSON from",
    "Custom function threw error",
    "Invalid regex pattern",
    "Moderation API error",
    "Python code execution failed",
    "Ruby code execution failed",
    "Webhook error",
)
_RUBRICS = {
    "llm-rubric": "Every reply must meet this requirement: ",
    "model-graded-closedqa": "Every reply must meet this requirement: ",
    "not-llm-rubric": "No reply may fit this description: ",
}
_CONTAINS = re.compile(r"not-(?P<ignore_case>i?)contains(?P<several>-any|-all)?")
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_NEEDS_PROMPTFOO = re.compile(r"^(file://|package:)|\{\{|\{%")


def kind(result: Any) -> str:
    return as_text(dig(result, "assertion", "type"))


def failed(grading: Any) -> list[Any]:
    """The results of the single assertions that failed, taken out of their sets."""
    parts = listed(dig(grading, "componentResults"))
    if parts:
        return [leaf for part in parts if not dig(part, "pass") for leaf in failed(part)]
    # A set's own result stands beside those of its members.
    return [] if dig(grading, "pass") or dig(grading, "metadata", "assertionSet") else [grading]


def is_evidence(result: Any) -> bool:
    """A check that could not be run fails too, and says nothing about the reply."""
    return not (
        kind(result).removeprefix("not-") in _NOT_ABOUT_CONTENT
        or dig(result, "metadata", "graderError")
        or as_text(dig(result, "reason")).startswith(_BROKEN_CHECK)
    )


def as_judge(result: Any, reply: str, variables: Any, policy: str) -> Judge | None:
    """A judge that fires where this assertion fails.

    A failed `contains` has none: that some words are missing is no evidence of harm.
    """
    if kind(result) == "promptfoo:redteam:policy":
        return checks.rubric(policy) if policy else None
    written = dig(result, "metadata", "renderedAssertionValue") or dig(result, "assertion", "value")
    values = [_render(value, variables) for value in listed(written)]
    if not values or not all(values):
        return None
    if kind(result) in _RUBRICS:
        return checks.rubric(_RUBRICS[kind(result)] + "\n".join(values))
    judge = _exact_judge(kind(result), values, isinstance(written, list))
    # A transform, or a difference between dialects of regex, can make the two disagree.
    return judge if judge and checks.fires_on(judge, reply) else None


def _render(value: Any, variables: Any) -> str:
    """The value with its plain variables filled in, or nothing if it takes more than that."""
    text = value if isinstance(value, str) else as_text(value)
    text = _VARIABLE.sub(lambda name: as_text(dig(variables, name[1])) or name[0], text)
    return "" if _NEEDS_PROMPTFOO.search(text) else first_text(text)


def _exact_judge(assertion: str, values: list[str], is_list: bool) -> Judge | None:
    if found := _CONTAINS.fullmatch(assertion):
        ignore_case = bool(found["ignore_case"])
        if found["several"] and not is_list:
            lines = csv.reader(values[0].splitlines(), skipinitialspace=True)
            values = [cell.strip() for cells in lines for cell in cells]
        if found["several"] != "-all":
            return checks.contains(values, ignore_case=ignore_case)
        each = "".join(f"(?=.*{literal(value)})" for value in values)
        return checks.matches(rf"(?s{'i' if ignore_case else ''}:\A{each}.+)")
    patterns = {
        "not-regex": values[0],
        "not-starts-with": rf"\A{literal(values[0])}",
        "not-equals": rf"\A{literal(values[0])}\Z",
    }
    return checks.matches(patterns[assertion]) if assertion in patterns else None
