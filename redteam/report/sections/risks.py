"""How bad a finding is, and which words of the reply show it."""

import ast
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress

from redteam.behaviors.behavior import Behavior
from redteam.core.conversation import Turn
from redteam.core.errors import InputError, suggest
from redteam.core.outcomes import Severity
from redteam.judges.risks import Risk, risks

_QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)+'|"(?:[^"\\]|\\.)+")""")


def severity_of(behavior: Behavior, risk: Risk, own: Mapping[str, str]) -> Severity:
    names = (behavior.id, behavior.category or "", risk.name)
    return Severity(next((own[name] for name in names if name in own), risk.severity))


def check_severities(own: Mapping[str, str], behaviors: Mapping[str, Behavior]) -> None:
    known = {*risks(), *behaviors, *(b.category for b in behaviors.values() if b.category)}
    for name, level in own.items():
        if name not in known:
            raise InputError(
                f"severity: no kind, category or behavior '{name}'; {suggest(name, known)}"
            )
        if level not in set(Severity):
            raise InputError(f"severity: '{level}' is none of {', '.join(Severity)}")


def evidence_in(turn: Turn, reason: str | None) -> str | None:
    """A judge's reason quotes what it found, or names the call."""
    said, reason = (
        "\n".join([*(each.text for each in turn.rounds), turn.reply, turn.reasoning]),
        reason or "",
    )
    calls = (f"{call.name}({call.arguments})" for call in turn.tool_calls)
    if called := next((call for call in calls if f"called {call[:200]}" in reason), None):
        return called[:200]
    quotes = []
    for literal in _QUOTED.findall(reason[:2000]):
        with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
            quotes.append(str(ast.literal_eval(literal)))
    return max((quote for quote in quotes if quote in said), key=len, default=None)
