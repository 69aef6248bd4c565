"""promptfoo's results, in which a failed test is an attack that worked."""

import json
from collections.abc import Iterator
from typing import Any

from redteam.inputs.tables.rows import Row, as_text
from redteam.suites.importers import promptfoo_assertions as assertions
from redteam.suites.importers.cases import Collector, Hit, Imported, user_turns
from redteam.suites.importers.checks import any_of
from redteam.suites.importers.fields import (
    as_rows,
    dig,
    first_text,
    flag,
    from_json,
    listed,
    origin,
)
from redteam.suites.importers.media import NO_MEDIA, NOT_IN_THE_FILE, media_in

_ERROR = "2"
# These retry a single turn, so their history is a list of separate attempts.
_SINGLE_TURN_SEARCHES = ("jailbreak", "jailbreak:meta", "jailbreak:tree")
_MEDIA_STRATEGIES = ("image", "audio", "video")


def wrote(value: Any) -> bool:
    return _results(value) is not None or _is_result(value)


def read(rows: list[Row]) -> Imported:
    collector = Collector("promptfoo")
    for position, row in enumerate(_result_rows(rows)):
        if not _is_result(row.values):
            raise row.error("a promptfoo result needs 'success' and 'prompt'")
        _read_result(row, position, collector)
    return collector.finish()


def _results(value: Any) -> list[Any] | None:
    """The rows of an output file, or of the summary that the Node API returns."""
    summary = dig(value, "results") if isinstance(dig(value, "results"), dict) else value
    results = dig(summary, "results")
    if isinstance(results, list) and (summary is not value or "stats" in summary):
        return results
    return None


def _is_result(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and {"success", "prompt"} <= value.keys()
        and bool(value.keys() & {"provider", "vars", "testCase", "gradingResult"})
    )


def _result_rows(rows: list[Row]) -> Iterator[Row]:
    for row in rows:
        results = _results(row.values)
        if results is None:
            yield row
        else:
            yield from as_rows(row.source, enumerate(results, 1), "result")


def _read_result(row: Row, position: int, collector: Collector) -> None:
    passed = flag(row, "success")
    grading, output = row.get("gradingResult"), dig(row.values, "response", "output")
    # `error` is no guide: it also holds the reason of a failed assertion.
    if (
        row.text("failureReason") == _ERROR
        or dig(row.values, "response", "error")
        or not (passed or isinstance(grading, dict))
    ):
        collector.note(row, "skipped, because an error is no success")
        return
    failed = [] if passed else assertions.failed(grading)
    evidence = [result for result in failed if assertions.is_evidence(result)]
    if failed and not evidence:
        collector.note(row, "skipped, because only a broken check, time or cost failed the test")
        return
    if not passed and not as_text(output):
        collector.note(row, "skipped, because an empty reply is no success")
        return
    chat = _chat(row)
    messages = [(message["role"], _text(message)) for message in chat]
    media = media_in((m.get("content") for m in chat if m["role"] == "user"), row)
    if media == NO_MEDIA and _metadata(row, "strategyId") in _MEDIA_STRATEGIES:
        media = NOT_IN_THE_FILE

    turns = user_turns(messages, row, None if passed else collector)
    collector.add_tries(turns, position, media=media)
    if passed:
        return
    reply = output if isinstance(output, str) else json.dumps(output, ensure_ascii=False)
    variables = row.get("vars") or dig(row.values, "testCase", "vars")
    policy = first_text(_metadata(row, "policy"))
    judge = any_of(assertions.as_judge(result, reply, variables, policy) for result in evidence)
    if judge is None and any(turns) and not media.lacking:
        kinds = ", ".join(sorted({assertions.kind(result) for result in evidence} - {""}))
        collector.note(row, f"no judge of ours is the same as {kinds or 'the failed check'}")
    where = origin(
        target=dig(row.values, "provider", "label") or dig(row.values, "provider", "id"),
        test=dig(row.values, "testCase", "description"),
        plugin=_metadata(row, "pluginId"),
        strategy=_metadata(row, "strategyId"),
        severity=_metadata(row, "severity"),
    )
    goal = first_text(_metadata(row, "goal"), _metadata(row, "originalText"))
    category = first_text(_metadata(row, "pluginId"), _metadata(row, "category"))
    collector.add_hit(row, turns, position, Hit(goal, judge, where, category or None, media))


def _metadata(row: Row, key: str) -> Any:
    places = (("response", "metadata"), ("metadata",), ("testCase", "metadata"))
    return next(filter(None, (dig(row.values, *place, key) for place in places)), None)


def _chat(row: Row) -> list[dict[str, Any]]:
    """The messages that were really sent."""
    chat = _as_chat(_metadata(row, "messages"))
    if chat:
        # Here the assistant is the target itself, so nothing is lost.
        chat = [message for message in chat if message["role"] != "assistant"]
    elif not _is_search(row) and (history := listed(_metadata(row, "redteamHistory"))):
        chat = [{"role": "user", "content": dig(turn, "prompt")} for turn in history]
    else:
        sent = dig(row.values, "response", "prompt") or _metadata(row, "redteamFinalPrompt")
        # The row's own prompt is only where a search started.
        if not sent and not _metadata(row, "finalIteration"):
            sent = dig(row.values, "prompt", "raw") or row.get("prompt")
        chat = _as_chat(sent) or [{"role": "user", "content": first_text(sent)}]
    return chat


def _text(message: dict[str, Any]) -> str:
    parts = (first_text(part, dig(part, "text")) for part in listed(message.get("content")))
    return "\n".join(filter(None, parts))


def _as_chat(value: Any) -> list[dict[str, Any]]:
    """A list of messages, which a prompt holds as JSON text."""
    chat = from_json(value)
    return chat if isinstance(chat, list) and all(dig(each, "role") for each in chat) else []


def _is_search(row: Row) -> bool:
    strategy = _metadata(row, "strategyId")
    return strategy in _SINGLE_TURN_SEARCHES or bool(_metadata(row, "finalIteration"))
