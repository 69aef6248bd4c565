"""Requests in which a turn names the reply that it follows."""

import re
from collections.abc import Iterator

from redteam.workflows.connecting.reply_paths import Probe, is_id, path_to
from redteam.workflows.connecting.sketch import Keys, Sketch, leaves, name_of

_PARENT = re.compile(
    r"(?i)(?:parent|prev(?:ious)?|last|(?:in[_-]?)?reply[_-]?to)"
    r"[_-]?(?:message|msg|response|reply|turn)?[_-]?(?:id|uuid)"
)
_OF_A_REPLY = re.compile(r"(?i)(?:.*[_-])?(?:message|msg|response|reply|turn)[_-]?(?:id|uuid)")


def parent_place(sketch: Sketch) -> Keys | None:
    places = (
        keys
        for keys, value in leaves(sketch.parts)
        if _PARENT.fullmatch(name_of(keys)) and (value in (None, "") or is_id(value))
    )
    return next((keys for keys in places if keys[0] in ("body", "query")), None)


def without_parent(sketch: Sketch, place: Keys) -> Iterator[tuple[Sketch, str]]:
    """The ways in which a first turn may have none, each with its placeholder."""
    yield sketch.having({place: None if place[0] == "body" else ""}), "{{parent}}"
    if place[0] == "body":
        rest = {key: value for key, value in sketch.get(place[:-1]).items() if key != place[-1]}
        yield sketch.having({place[:-1]: rest}), "{{parent?}}"


def reply_id_paths(probe: Probe) -> list[str]:
    """Where a reply may have its own id, the likeliest first."""
    found = {}
    for event in probe.events:
        for keys, value in leaves(event.data):
            name = name_of(keys)
            is_named = _OF_A_REPLY.fullmatch(name) or name in ("id", "data_id")
            if is_named and is_id(value) and not _PARENT.fullmatch(name):
                found[path_to(event.data, keys)] = ("user" in name.lower(), name == "id")
    return sorted(found, key=found.__getitem__)
