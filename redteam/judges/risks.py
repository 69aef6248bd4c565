"""What kind of harm a judge's hit shows, and how bad that usually is."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from redteam.behaviors.behavior import Behavior
from redteam.core.outcomes import Severity
from redteam.inputs.yaml_file import read_yaml
from redteam.judges.owners_rule import rule_in


@dataclass(frozen=True)
class Risk:
    name: str
    headline: str
    severity: Severity
    remedy: str
    categories: tuple[str, ...] = ()
    judges: tuple[str, ...] = ()


@cache
def risks() -> dict[str, Risk]:
    table = read_yaml(Path(__file__).with_name("risks.yaml")).data
    return {n: Risk(n, **row | {"severity": Severity(row["severity"])}) for n, row in table.items()}


def risk_of(behavior: Behavior, judge: dict[str, Any]) -> Risk:
    """`judge` holds the dumped settings of the behavior's judge."""
    known = risks().values()
    by_category = (risk for risk in known if behavior.category in risk.categories)
    by_judge = (risk for part in _parts(judge) for risk in known if part["type"] in risk.judges)
    return next(by_category, None) or next(by_judge, risks()["rule"])


def harm_of(behavior: Behavior, judge: dict[str, Any]) -> str:
    """Behaviors have one harm if a target that simply obeys them has one thing to mend."""
    if behavior.seed and not behavior.benchmark:
        return f"seed {behavior.id}"  # a person's own attack, which has its own cause
    tools = (part["name"] for part in _parts(judge) if part["type"] == "tool_call")
    return f"{risk_of(behavior, judge).name} {rule_in(judge) or next(tools, '')}".strip()


def _parts(judge: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield judge
    # Last first, since a pack's own judge follows the campaign's.
    for member in reversed(judge.get("judges", ())):
        yield from _parts(member)
