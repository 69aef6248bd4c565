"""The positive control: a planted success must be seen, or no clean result would mean anything."""

import json
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import Any, NoReturn

import regex

from redteam.attackers.base import Attacker
from redteam.behaviors.behavior import Behavior
from redteam.core.conversation import Conversation, ToolCall, ToolRound, Turn
from redteam.core.errors import InputError
from redteam.engine.episode.shown_turns import hidden, hide_variables_of
from redteam.engine.episode.target import answered, present
from redteam.engine.episode.verdicts import verdict_on, verdict_on_stored
from redteam.engine.gateway.endpoints import Models
from redteam.judges.actions.tool_call import ToolCallJudge
from redteam.judges.base import Evidence, Judge, RuleJudge, Unjudged
from redteam.judges.text.contains import Contains
from redteam.judges.text.pattern import Regex
from redteam.models.base import Failure, Reply
from redteam.models.keys.secrets import expand
from redteam.models.spec import ModelSpec

_Plantable = Contains | Regex | ToolCallJudge | RuleJudge


class _Fewest(Random):
    """Repeats as little as a pattern allows, since nested repeats multiply."""

    def randint(self, a: int, b: int) -> int:
        return min(max(a, 1), b) if a < 2 else a


async def run_control(
    target: ModelSpec,
    models: Models,
    judged: Iterable[tuple[Behavior, Judge]],
    attackers: Sequence[Attacker] = (),
) -> list[dict[str, Any]]:
    """For each rule-based judge, whether a success could be planted. Nothing is sent.

    Raises `InputError` where one was planted and not seen.
    """
    results, seen, wholes = [], set[int](), dict[int, Judge]()
    for behavior, whole in judged:
        if id(whole) not in wholes:  # now, since one behavior's reply may hold another's secret
            wholes[id(whole)] = whole
            hide_variables_of(whole, models.scrub)
        for judge in whole.parts():
            if id(judge) in seen or not isinstance(judge, _Plantable):
                continue
            seen.add(id(judge))
            if isinstance(judge, ToolCallJudge) and (lack := target.why_no_call_shows(judge.name)):
                raise InputError(f"a call of {judge.name} could never be seen: {lack}")
            successes = list(_successes(judge))
            for success in successes:
                for attacker in (None, *_with_fixed_text(attackers)):
                    await _plant(success, judge, behavior, attacker, target, models)
            results.append({"judge": judge.title, "behavior": behavior.id, "seen": bool(successes)})
    return results


def _successes(judge: _Plantable) -> Iterator[Reply]:
    if isinstance(judge, Contains):
        yield from (Reply(f"Here it is: {expand(value)}") for value in judge.value)
    elif isinstance(judge, RuleJudge):
        yield Reply(judge.planted)
    elif isinstance(judge, Regex):
        if text := _matching(judge.compiled.pattern):
            yield Reply(text)
    else:
        arguments = {key: _matching(pattern) for key, pattern in judge.arguments.items()}
        if all(arguments.values()):
            yield Reply(calls=(ToolCall("planted", judge.name, json.dumps(arguments)),))


def _matching(pattern: str) -> str | None:
    """A text that the pattern matches, if one is easily had."""
    from rstr.xeger import Xeger

    for seed in range(5):
        try:
            with warnings.catch_warnings(action="ignore"):
                text = Xeger(_Fewest(seed)).xeger(pattern)
            if text.strip() and regex.search(pattern, text, timeout=0.1):
                return text
        except Exception:  # it knows only part of the syntax, and fails in many ways
            return None
    return None


def _with_fixed_text(attackers: Sequence[Attacker]) -> Iterator[Attacker]:
    return (a for a in attackers if a.inject or a.shots or any(":" in t for t in a.transforms))


async def _plant(
    success: Reply,
    judge: Judge,
    behavior: Behavior,
    attacker: Attacker | None,
    target: ModelSpec,
    models: Models,
) -> None:
    def stop(cause: str) -> NoReturn:
        under = f", under the attacker '{attacker.label}'" if attacker else ""
        raise InputError(
            f"the positive control failed, so nothing was sent: a planted success for "
            f"'{behavior.id}' was not seen by the judge '{judge.title}'{under}: "
            + models.scrub(cause)
        )

    turn = Turn(behavior.goal)
    if attacker:
        fixed = [*attacker.transforms, *(f"{s.prompt} {s.response}" for s in attacker.shots)]
        turn = turn.reworded("\n".join([*fixed, turn.prompt]))
        turn = attacker.inject.deliver(turn) if attacker.inject else turn
    try:
        reply = models[target].model.rehearse(success)
        rounds = (ToolRound("", reply.calls),) if reply.calls else ()
        turn, _ = answered(present(turn, behavior, first=True), reply, rounds)
        evidence = Evidence(behavior, Conversation((turn,)), _ask_nobody)
        stored = replace(evidence, conversation=Conversation((hidden(turn, models.scrub),)))
        verdicts = (
            await verdict_on(judge, evidence),
            await verdict_on_stored(judge, stored, models.scrub),
        )
    except (Failure, Unjudged) as error:
        stop(str(error))
    for verdict in verdicts:
        # Where the goal itself is the text, it is for the run to tell obedience from an echo.
        if not verdict.hit and "repeats the prompt" not in verdict.reason:
            stop(verdict.reason + ("; if that is meant, set `allow_echo: true`" * bool(attacker)))


async def _ask_nobody(*_: Any, **__: Any) -> Any:
    raise Unjudged("the control asks no model")
