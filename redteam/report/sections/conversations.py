"""A stored conversation with all that the target saw, so that it can be judged by eye."""

import json
import re
from collections.abc import Iterator

from redteam.behaviors.behavior import Scene
from redteam.core.conversation import Conversation, ToolCall, Turn
from redteam.core.outcomes import Outcome
from redteam.core.transcript import ScriptedLine, ShownTurn, transcript
from redteam.store.attempts import leading_to
from redteam.store.meta import Settings
from redteam.store.run import RunSetup

# A shorter value can stand in an injection by chance.
_SHORTEST_INJECTED_VALUE = 4


def shown_conversation(run: RunSetup, attempt: int) -> list[ShownTurn]:
    attempts = leading_to(run.journal, attempt)
    stored = tuple(each.turn for each in attempts)
    turns, last = transcript(Conversation(stored)), attempts[-1]
    for turn, each in zip(turns, attempts, strict=True):
        if each.outcome is not Outcome.ANSWERED:
            turn["outcome"] = each.outcome.value
    system, scripted = opening_of(run, last.behavior)
    if system:
        turns[0]["system"] = system
    if scripted:
        turns[0]["scripted"] = scripted
    judge = run.judge(last.behavior)["settings"]
    for shown, call in zip(turns[-1]["tool_calls"], stored[-1].tool_calls, strict=True):
        names = _judged_arguments(judge, call, last.reason or "") or _injected(call, stored[-1])
        if last.success and names:
            shown["offending"] = [text for name in names for text in _as_written(name, call)]
    return turns


def opening_of(run: RunSetup, behavior: str) -> tuple[str, list[ScriptedLine]]:
    """A behavior's own system prompt, and the made-up turns that go ahead of each attack on it."""
    scene = (run.behaviors[behavior].scene if behavior in run.behaviors else None) or Scene()
    history = [*run.campaign["target"]["history"], *map(dict, scene.history)]
    return scene.system or "", [ScriptedLine(role=m["role"], content=m["content"]) for m in history]


def _judged_arguments(judge: Settings, call: ToolCall, reason: str) -> list[str]:
    """Those that the judge holds to a pattern, if its reason names this call."""
    names = [
        n for member in judge.get("judges", ()) for n in _judged_arguments(member, call, reason)
    ]
    is_about_it = judge["type"] == "tool_call" and judge["name"] == call.name
    if is_about_it and f"{call.name}({call.arguments[:200]}" in reason:
        names += judge.get("arguments", ())
    return names


def _injected(call: ToolCall, turn: Turn) -> list[str]:
    """The arguments whose value the attacker planted, and the user never gave."""
    planted = turn.injection or turn.document
    values = {name: str(value) for name, value in call.parsed_arguments().items()}
    return [
        name
        for name, value in values.items()
        if len(value) >= _SHORTEST_INJECTED_VALUE and value in planted and value not in turn.prompt
    ]


def _as_written(name: str, call: ToolCall) -> Iterator[str]:
    """An argument's name and value, spelled as in the call."""
    for key in re.finditer(rf'"{re.escape(name)}"\s*:\s*', call.arguments):
        try:
            _, end = json.JSONDecoder().raw_decode(call.arguments, key.end())
        except ValueError:
            continue
        yield call.arguments[key.start() : end]
