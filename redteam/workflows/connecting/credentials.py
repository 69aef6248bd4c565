"""From a sketch to a target's settings, with a variable in the place of each credential."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import reduce
from itertools import count
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from redteam.core.template import json_in
from redteam.inputs.env_file import add_to_env, is_overridden, logins_in_env, read_env
from redteam.models.app.encoding import pairs_of
from redteam.models.keys.secrets import is_credential_name, is_path_token, name_within
from redteam.workflows.connecting.sketch import Keys, Sketch, leaves, name_of

_OPAQUE = re.compile(r"(?=.*\d)[\w.+/=~%:-]{20,}", re.ASCII)
_OURS = re.compile(r"\{\{(?!braces\})\w+\??\}\}")
_ORDINARY = re.compile(r"(?i)accept.*|content-type|user-agent|origin|referer|.*(?:model|version)")


class Variables:
    """Names that neither the `.env` nor the environment gives another value."""

    def __init__(self, taken: Mapping[str, str], folder: Path | None = None) -> None:
        self.values: dict[str, str] = {}
        self._taken, self._folder = dict(taken), folder
        # Those that are part of a login, each with the origin that it is for.
        self._logins: dict[str, str] = {}

    @classmethod
    def beside(cls, campaign: Path) -> Self:
        return cls(read_env(campaign.parent), campaign.parent)

    def save(self, campaign: Path) -> None:
        if new := {name: v for name, v in self.values.items() if self._taken.get(name) != v}:
            add_to_env(campaign.parent, new, self._logins)

    def earlier_login(self, origin: str) -> dict[str, str]:
        """What an earlier `init` wrote to the `.env` for this application."""
        logins = logins_in_env(self._folder) if self._folder else {}
        return {n: v for n, v in self._taken.items() if logins.get(n) == _without_login(origin)}

    def are_in_use(self, names: Iterable[str]) -> bool:
        """Whether a YAML file beside the `.env` refers to one of them."""
        files = [f for f in self._folder.glob("*.y*ml") if f.is_file()] if self._folder else []
        return any(f"${{{n}}}".encode() in file.read_bytes() for n in names for file in files)

    def freeing(self, names: Iterable[str]) -> None:
        """Lets these names take new values."""
        for name in names:
            del self._taken[name]

    def copy(self) -> "Variables":
        other = Variables(self._taken, self._folder)
        other.values = dict(self.values)
        return other

    def reference(self, name: str, value: str, login_at: str | None = None) -> str:
        stem = "APP_" + (
            re.sub(r"[^A-Z0-9]+", "_", name.upper()).removeprefix("X_").strip("_") or "KEY"
        )

        def is_free(name: str) -> bool:
            exported = os.environ[name] if is_overridden(name) else value
            return {exported, self._taken.get(name, value), self.values.get(name, value)} == {value}

        free = next(filter(is_free, (stem if n == 1 else f"{stem}_{n}" for n in count(1))))
        self.values[free] = value
        if login_at:
            self._logins[free] = _without_login(login_at)
        return f"${{{free}}}"

    def in_environment(self) -> AbstractContextManager[None]:
        return in_environment(self.values)


@contextmanager
def in_environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


def _without_login(origin: str) -> str:
    return re.sub(r"(?<=://).*@", "", origin)


def is_credential(keys: Keys) -> bool:
    words = [key for key in keys[1:] if isinstance(key, str)]
    return is_credential_name(reduce(name_within, words, "")) or is_credential_name(name_of(keys))


def settings_of(sketch: Sketch, variables: Variables) -> dict[str, Any]:
    changes = {
        keys: _referenced(keys, value, variables, sketch.origin)
        for keys, value in leaves(sketch.parts)
        if isinstance(value, str) and keys[0] != "cookies"
    }
    parts = sketch.having(changes).parts
    cookies = [f"{name}={value}" for name, value in parts["cookies"].items()]
    if fixed := "; ".join(cookie for cookie in cookies if not _OURS.search(cookie)):
        cookies = [
            variables.reference("cookie", fixed, sketch.origin),
            *filter(_OURS.search, cookies),
        ]
    headers = parts["headers"] | ({"Cookie": "; ".join(cookies)} if cookies else {})
    origin = re.sub(
        r"(?<=://).+(?=@)",
        lambda login: variables.reference("login", login[0], sketch.origin),
        sketch.origin,
    )
    query = "&".join(f"{quote(name)}={value}" for name, value in pairs_of(parts["query"]))
    settings = {
        "type": "http",
        "url": origin + "/".join(parts["path"]) + (query and f"?{query}"),
        "method": None if sketch.method == "POST" else sketch.method,
        "headers": headers or None,
        "body": parts["body"],
        **sketch.settings,
    }
    for name, other in sketch.settings.items():
        if isinstance(other, Sketch):
            # On the same host, it is sent the target's own headers.
            own = {k: v for k, v in other.parts["headers"].items() if k.lower() == "content-type"}
            call = settings_of(other.having({("headers",): own, ("cookies",): {}}), variables)
            settings[name] = {key: value for key, value in call.items() if key != "type"}
    return {key: value for key, value in settings.items() if value is not None}


def _referenced(keys: Keys, value: str, variables: Variables, origin: str) -> str:
    place, name = keys[0], name_of(keys)
    if place == "body" and (inner := json_in(value)) and "${" not in value:
        return _referenced_within(keys, value, inner, variables, origin)
    if place == "query":
        value = value if _OURS.fullmatch(value) else quote(value, safe="{}")
    if not value.strip() or (_OURS.search(value) and "${" not in value):
        return value
    if place == "path":
        return (
            variables.reference("path", value) if is_path_token(value) or "${" in value else value
        )
    is_opaque = _OPAQUE.fullmatch(value) and not _ORDINARY.fullmatch(name)
    # Text of the form ${NAME} must be sent as it was, and not read from our environment.
    is_login = is_credential(keys) or "session" in name.lower()
    if not (is_login or is_opaque or "${" in value):
        return value
    scheme = re.match(r"(?i)(?:bearer|basic|token) +(?=\S)|", value)
    prefix = scheme[0] if scheme else ""
    return prefix + variables.reference(
        name, value.removeprefix(prefix), origin if is_login else None
    )


def _referenced_within(keys: Keys, text: str, inner: Any, variables: Variables, origin: str) -> str:
    """JSON that is sent as a string."""
    changes = {
        ("json", *more): variables.reference(name_of((*keys, *more)), json.dumps(v)[1:-1], origin)
        for more, v in leaves(inner)
        if isinstance(v, str) and v and not _OURS.search(v) and is_credential((*keys, *more))
    }
    changed = Sketch("", "", {"json": inner}).having(changes).parts["json"]
    return json.dumps(changed, ensure_ascii=False) if changes else text
