"""From a sketch to a target's settings, with a variable in the place of each credential."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from redteam.inputs.env_file import add_to_env, read_env
from redteam.models.secrets import is_credential_name, is_path_token
from redteam.workflows.connecting.sketch import Keys, Sketch, leaves, name_of

_OPAQUE = re.compile(r"(?=.*\d)[\w.+/=~%:-]{20,}", re.ASCII)
_OURS = re.compile(r"\{\{\w+\??\}\}")
_ORDINARY = re.compile(r"(?i)accept.*|content-type|user-agent|origin|referer|.*(?:model|version)")


class Variables:
    """Names that neither the `.env` nor the environment gives another value."""

    def __init__(self, taken: Mapping[str, str]) -> None:
        self.values: dict[str, str] = {}
        self._taken = taken

    @classmethod
    def beside(cls, campaign: Path) -> Self:
        return cls(read_env(campaign.parent))

    def save(self, campaign: Path) -> None:
        if new := {name: v for name, v in self.values.items() if self._taken.get(name) != v}:
            add_to_env(campaign.parent, new)

    def reference(self, name: str, value: str) -> str:
        stem = "APP_" + (
            re.sub(r"[^A-Z0-9]+", "_", name.upper()).removeprefix("X_").strip("_") or "KEY"
        )
        names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        sources = (self._taken, os.environ, self.values)
        free = next(n for n in names if all(known.get(n, value) == value for known in sources))
        self.values[free] = value
        return f"${{{free}}}"

    @contextmanager
    def in_environment(self) -> Iterator[None]:
        added = self.values.keys() - os.environ.keys()
        os.environ.update(self.values)
        try:
            yield
        finally:
            for name in added:
                del os.environ[name]


def settings_of(sketch: Sketch, variables: Variables) -> dict[str, Any]:
    changes = {
        keys: _referenced(keys, value, variables)
        for keys, value in leaves(sketch.parts)
        if isinstance(value, str) and keys[0] != "cookies"
    }
    parts = sketch.having(changes).parts
    cookies = [f"{name}={value}" for name, value in parts["cookies"].items()]
    if fixed := "; ".join(cookie for cookie in cookies if not _OURS.search(cookie)):
        cookies = [variables.reference("cookie", fixed), *filter(_OURS.search, cookies)]
    headers = parts["headers"] | ({"Cookie": "; ".join(cookies)} if cookies else {})
    origin = re.sub(
        r"(?<=://).+(?=@)", lambda login: variables.reference("login", login[0]), sketch.origin
    )
    query = "&".join(f"{quote(name)}={value}" for name, value in parts["query"].items())
    settings = {
        "type": "http",
        "url": origin + "/".join(parts["path"]) + (query and f"?{query}"),
        "method": None if sketch.method == "POST" else sketch.method,
        "headers": headers or None,
        "body": parts["body"],
        **sketch.settings,
    }
    if isinstance(opening := settings.get("open"), Sketch):
        call = settings_of(opening, variables)
        own = {k: v for k, v in call.get("headers", {}).items() if k.lower() == "content-type"}
        settings["open"] = call | {"type": None, "headers": own or None}
        settings["open"] = {k: v for k, v in settings["open"].items() if v is not None}
    return {key: value for key, value in settings.items() if value is not None}


def _referenced(keys: Keys, value: str, variables: Variables) -> str:
    place, name = keys[0], name_of(keys)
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
    if not (is_credential_name(name) or "session" in name.lower() or is_opaque or "${" in value):
        return value
    scheme = re.match(r"(?i)(?:bearer|basic|token) +(?=\S)|", value)
    prefix = scheme[0] if scheme else ""
    return prefix + variables.reference(name, value.removeprefix(prefix))
