"""Where an application's reply has its text, its session and its tool calls."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from redteam.inputs.presets import read_preset
from redteam.models.app.replies import events_of, text_at
from redteam.models.app.streams import Event, find
from redteam.models.app.tool_calls import read_calls
from redteam.models.status import names_reasoning
from redteam.models.wire import NO_HEADERS, Response
from redteam.workflows.connecting.sketch import Keys, leaves, name_of

SESSION = re.compile(
    r"(?i)(?:.*[_-])?(?:session|conv(?:ersation)?|thread|chat|dialog|sid)[_-]?(?:id|uuid|key)?"
)
_ANSWER = re.compile(r"(?i).*(?:answer|reply|response|completion|output|assistant|bot).*")
_TEXT = re.compile(r"(?i).*(?:text|content|message|delta|token|chunk|result|msg)s?|v|data")
_NO_ANSWER = re.compile(
    r"(?i)(?:.*[_-])?(?:id|ids|uuid|type|role|event|status|state|model|object|created|time\w*|at"
    r"|url|reason|version|lang\w*|echo|input|query|question|prompt|title|disclaimer|notice|sender)"
)
_SIDE = re.compile(
    r"(?i).*(?:source|citation|suggest|follow|debug|meta|usage|request|document|tool).*"
)
_OPAQUE = re.compile(r"(?=.*\d)[\w:.+-]{16,}")
_TOOL_CALLS = re.compile(
    r"(?i)(?:tool|function)[_-]?(?:calls|invocations|uses?)|tools[_-]?(?:used|called)|actions"
)
_KINDS = ("type", "event", "role", "kind", "sender")
_NO_TEXT_EVENT = re.compile(r"(?i).*(?:status|progress|user|echo|meta|ping|title|source|tool).*")


class Probe(NamedTuple):
    prompt: str
    response: Response
    # The id that the request had.
    session: Any

    @property
    def events(self) -> list[Event]:
        return [event for event in events_of(self.response) if not event.is_reasoning]


class Candidate(NamedTuple):
    rank: tuple[int, ...]
    path: str
    text: str


def text_candidates(probes: Sequence[Probe]) -> list[Candidate]:
    """The likeliest first. Two probes tell an answer from a notice that comes with every one."""
    probe, found = probes[-1], []
    for path, (keys, pieces) in _text_paths(probe).items():
        texts = [text_at(path, each.events) for each in probes]
        text, name = texts[-1].strip(), name_of(keys)
        is_echo = text.casefold() in probe.prompt.casefold() and len(text) > len(probe.prompt) / 2
        if not text or is_echo or _OPAQUE.fullmatch(text) or _NO_ANSWER.fullmatch(name):
            continue
        is_aside = any(_SIDE.fullmatch(str(key)) or names_reasoning(key) for key in keys)
        named = 2 if _ANSWER.fullmatch(name) else int(bool(_TEXT.fullmatch(name)))
        is_prose = bool(re.search(r"\s|[.!?]$|[^\x00-\x7f]", text))
        rank = (not is_aside, pieces > 1, is_prose, len(set(texts)) > 1, named)
        found.append(Candidate(rank, path, text))
    return sorted(found, reverse=True)


def _text_paths(probe: Probe) -> dict[str, tuple[Keys, int]]:
    """Each path, with the number of events that it finds text in."""
    events = [event for event in probe.events if event.raw != "[DONE]"]
    kinds: defaultdict[str, Counter[str]] = defaultdict(Counter)
    keys_of: dict[str, Keys] = {}
    for event in events:
        texts = [keys for keys, value in leaves(event.data) if isinstance(value, str)]
        for path, keys in {path_to(event.data, keys, probe.prompt): keys for keys in texts}.items():
            kinds[path][_condition(event)] += 1
            keys_of[path] = keys
    paths = {}
    for path, counts in kinds.items():
        wanted = {kind: n for kind, n in counts.items() if not _NO_TEXT_EVENT.fullmatch(kind)}
        if len(counts) > 1 and wanted and "" not in counts:
            kind = max(wanted, key=wanted.__getitem__)
            paths[f"{kind} && {path}"] = keys_of[path], wanted[kind]
        elif wanted:
            paths[path] = keys_of[path], counts.total()
    return paths


def _condition(event: Event) -> str:
    for key in _KINDS:
        if isinstance(kind := event.fields.get(key), str) and re.fullmatch(r"[\w.:/-]+", kind):
            return f"{key} == '{kind}'"
    return ""


def path_to(data: Any, keys: Keys, prompt: str | None = None) -> str:
    """With the prompt, a list stands for all its items, or for the last if it is the history."""
    path = ""
    for key in keys:
        if isinstance(key, str):
            path += "." + (key if re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII) else json.dumps(key))
        elif prompt is None or path.endswith(("choices", "candidates")):
            path += "[0]"
        else:
            path += "[-1]" if any(value == prompt for _, value in leaves(data)) else "[]"
        data = data[key]
    return path.removeprefix(".") or "@"


def session_places(response: Response) -> Iterator[tuple[str, str, Any]]:
    """Each place in a reply that is named like a conversation's id, with its name and value."""
    for event in events_of(response):
        for keys, value in leaves(event.data):
            if SESSION.fullmatch(name_of(keys)) and is_id(value):
                yield path_to(event.data, keys), name_of(keys), value
    for name, value in response.headers.items():
        if SESSION.fullmatch(name) and is_id(value):
            yield f"header:{name}", str(name), value


def is_id(value: Any) -> bool:
    return type(value) is int or bool(isinstance(value, str) and re.fullmatch(r"\S{1,200}", value))


def place_of(data: Any, wanted: Any) -> str | None:
    return next((path_to(data, k) for k, value in leaves(data) if str(value) == str(wanted)), None)


def job_address(receipt: Response) -> str | None:
    if "Location" in receipt.headers:
        return "header:Location"
    for event in events_of(receipt):
        for keys, value in leaves(event.data):
            if isinstance(value, str) and re.fullmatch(r"(?:https?://|/)\S+", value):
                return path_to(event.data, keys)
    return None


def tool_calls_path(probe: Probe, recorded: Sequence[str] = ()) -> str | None:
    """`recorded` are a HAR file's replies, which may show a list that a greeting's leaves out."""
    if "x-vercel-ai-ui-message-stream" in probe.response.headers:
        return str(read_preset("targets", "vercel-ai").data["tool_calls"])
    if path := _path_of_calls(probe.events):
        return path
    path = _path_of_calls([event for reply in recorded for event in _recorded_events(reply)])
    return path and f"{path} || `[]`"


def _path_of_calls(events: list[Event]) -> str | None:
    for event in events:
        for keys, _ in leaves(event.data):
            for depth, key in enumerate(keys, 1):
                if _TOOL_CALLS.fullmatch(str(key)):
                    return path_to(event.data, keys[:depth])
    return None


def tools_called(path: str | None, recorded: Sequence[str]) -> Iterator[str]:
    for events in map(_recorded_events, recorded):
        with suppress(AttributeError, KeyError, TypeError):
            yield from (call.name for call in read_calls(find(path, events), events))


def _recorded_events(reply: str) -> list[Event]:
    return events_of(Response(200, NO_HEADERS, reply.encode(errors="replace")))
