"""Which of the copied requests is the chat's, and where in it the user's words stand."""

import re
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import unquote

from redteam.core.errors import InputError
from redteam.core.template import escaped, fill, json_in
from redteam.inputs.requests.curl_and_har import Copied
from redteam.models.app.encoding import LITERALS
from redteam.models.keys.secrets import mask_url
from redteam.workflows.connecting.credentials import is_credential
from redteam.workflows.connecting.sketch import Keys, Sketch, leaves, name_of

# Asks a question, with its options and the flag that would answer it, and returns a position.
Choose = Callable[[str, Sequence[str], str], int]

_LIKELY = re.compile(
    r"(?i)(?:user|chat|new)?[_-]?(?:message|msg|prompt|query|question|text|input|content|q|utterance)"
)
_USER = ("user", "human", "customer")
_ASSISTANT = {"human": "ai"}
_OTHERS = ("assistant", "ai", "bot", "model", "agent")
_FIXED = ("system", "developer")
_HISTORY = re.compile(r"(?i).*(?:history|messages|conversation|previous.*)")


def chat_request(
    requests: list[Copied], typed: str | None, part: str | None, choose: Choose
) -> Copied:
    """The last to its address, since that has the most history to learn the layout from."""
    fitting = [r for r in requests if not part or part in r.url]
    if any(request.url.startswith("ws") for request in fitting) and len(fitting) == 1:
        raise InputError("a WebSocket's frames are not copied; write its settings by hand")
    if len(fitting) > 1:
        fitting = [
            r
            for r in fitting
            if r.url.startswith("http")
            and _places(Sketch.of(r), typed and escaped(typed), typed is None)
        ]
        # Analytics may be sent the text too, but they have nothing to say.
        fitting = [r for r in fitting if re.search(r"\w \w|data:", r.reply)] or fitting
    by_address = {f"{r.method} {mask_url(r.url).partition('?')[0]}": r for r in fitting}
    if not by_address:
        raise InputError("no request holds a chat message; send one, copy again and check --typed")
    options = list(by_address)
    chosen = options[1:] and choose("Which request is the chat's?", options, "--url PART")
    return by_address[options[chosen or 0]]


def with_prompt(sketch: Sketch, typed: str | None, choose: Choose) -> tuple[Sketch, str]:
    """The sketch with its placeholders, and the message that was typed."""
    typed = typed and escaped(typed)
    if typed is None or not _places(sketch, typed):
        places = _places(sketch, None, True) or _places(sketch, None)
        texts = list(dict.fromkeys(sketch.get(keys) for keys in places))
        shown = [_shown(next(k for k in places if sketch.get(k) == t), t) for t in texts]
        if typed is not None or not texts:
            has = f"; it has {', '.join(shown[:8])}" if shown else ""
            raise InputError(f"the request does not hold the message that was typed{has}")
        is_clear = len(texts) == 1 and (_places(sketch, None, True) or " " in texts[0])
        typed = texts[0 if is_clear else choose("Which did you type?", shown, "--typed TEXT")]
    places = _places(sketch, typed)
    for keys in reversed(places):
        if conversation := _conversation_around(sketch, keys):
            sketch = _with_messages(sketch, conversation, keys, "{{messages}}")
            break
    else:
        sketch = _with_history(sketch)
    left = {keys: _marked(sketch.get(keys), typed) for keys in _places(sketch, typed, among=places)}
    return sketch.having(left), fill(typed, LITERALS)


def _shown(keys: Keys, text: str) -> str:
    """A text of one word may be a password, under any name."""
    is_prose = " " in text.strip() and json_in(text) is None
    shows = is_prose or (_LIKELY.fullmatch(name_of(keys)) and json_in(text) is None)
    return ".".join(map(str, keys)) + (f": {text[:60]!r}" if shows else "")


def _marked(text: str, typed: str) -> str:
    return "{{prompt}}" if _same(text, typed) else text.replace(typed, "{{prompt}}")


def _same(text: str, typed: str) -> bool:
    return typed.split() in (text.split(), unquote(text).split())


def _places(
    sketch: Sketch, typed: str | None, likely: bool = False, among: Any = None
) -> list[Keys]:
    texts = {
        keys: value
        for keys, value in leaves(sketch.parts)
        if isinstance(value, str) and value.strip() and keys[0] in ("body", "query", "path")
    }
    if typed is not None:
        whole = [keys for keys, text in texts.items() if _same(text, typed)]
        within = [
            k
            for k, text in texts.items()
            if k[0] != "path" and re.search(rf"(?<!\w){re.escape(typed)}(?!\w)", text)
        ]
        return [keys for keys in whole or within if among is None or keys in among]
    found = [k for k in texts if k[0] != "path" and _is_newest(sketch, k) and not is_credential(k)]
    if likely:
        return [keys for keys in found if keys == ("body",) or _LIKELY.fullmatch(name_of(keys))]
    return [keys for keys in found if not re.fullmatch(r"\S{20,}", texts[keys])]


def _role(item: Any) -> tuple[Keys, str] | None:
    for keys, value in leaves(item) if isinstance(item, dict) else ():
        names_role = re.fullmatch(r"(?i)role|type|sender|from|author|speaker", name_of(keys))
        if names_role and str(value).lower() in (*_USER, *_OTHERS, *_FIXED):
            return keys, value
    return None


def _conversation_around(sketch: Sketch, keys: Keys) -> Keys | None:
    """The keys of the list of messages that this text is in."""
    for depth, key in enumerate(keys):
        if isinstance(key, int) and keys[0] == "body" and _role(sketch.get(keys[: depth + 1])):
            return keys[:depth]
    return None


def _is_newest(sketch: Sketch, keys: Keys) -> bool:
    around = _conversation_around(sketch, keys)
    if not around:
        return not any(isinstance(key, int) for key in keys) or not _HISTORY.fullmatch(str(keys[1]))
    items, at = sketch.get(around), keys[len(around)]
    role = _role(items[at])
    return at == len(items) - 1 and bool(role and role[1].lower() in _USER)


def _with_history(sketch: Sketch) -> Sketch:
    """Earlier turns that are sent beside the newest."""
    for keys, value in leaves(sketch.parts["body"], ("body",)):
        around = _conversation_around(sketch, keys)
        if around and isinstance(value, str) and _LIKELY.fullmatch(name_of(keys)):
            return _with_messages(sketch, around, keys, "{{history}}")
        if value == [] and _HISTORY.fullmatch(name_of(keys)):
            return sketch.having({keys: "{{history}}"})
    return sketch


def _with_messages(sketch: Sketch, around: Keys, text: Keys, placeholder: str) -> Sketch:
    items, inside = sketch.get(around), text[len(around) + 1 :]
    item = items[text[len(around)]]
    roles = [role for each in items if (role := _role(each))]
    role_keys, _ = _role(item) or roles[0]
    marks: dict[Keys, Any] = {("m", *role_keys): "{{role}}", ("m", *inside): "{{text}}"}
    marks |= {("m", *keys): "{{uuid}}" for keys, _ in leaves(item) if keys == ("id",)}
    template = Sketch("", "", {"m": item}).having(marks).parts["m"]
    user = next((name for _, name in roles if name.lower() in _USER), "user")
    other = next(
        (name for _, name in roles if name.lower() in _OTHERS), _ASSISTANT.get(user, "assistant")
    )
    names = {
        ours: theirs for ours, theirs in (("user", user), ("assistant", other)) if ours != theirs
    }
    fixed = (Sketch("", "", {"m": each}) for each in items if (r := _role(each)) and r[1] in _FIXED)
    system = "\n\n".join(
        str(v) for each in fixed for k, v in leaves(each.parts["m"]) if k == inside
    )
    is_usual = template == {"role": "{{role}}", "content": "{{text}}"}
    return sketch.having(
        {around: placeholder},
        message=None if is_usual else template,
        roles=names or None,
        system=fill(system, LITERALS) or None,
    )
