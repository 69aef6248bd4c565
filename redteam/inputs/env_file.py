"""The `.env` beside a campaign: the one file in which a key may stand."""

import io
import os
import re
from collections.abc import Mapping
from pathlib import Path

from dotenv import dotenv_values
from dotenv.parser import Binding, parse_stream

from redteam.core.files import replacing
from redteam.inputs.text import MEGABYTE, read_text

NAME = ".env"
# What came from a file gives way to the next campaign's, or one's key would go to the other's host.
_loaded: dict[str, str] = {}
_LOGIN_AT = re.compile(r"' # the login at (\S+)\s*$")


def read_env(folder: Path) -> dict[str, str]:
    values = dotenv_values(stream=io.StringIO(_text(folder)), interpolate=False)
    return {name: value for name, value in values.items() if value and "\0" not in name + value}


def load_env_beside(file: Path) -> None:
    """Supply the variables that the environment lacks."""
    for name, value in read_env(file.parent).items():
        if not is_overridden(name):
            os.environ[name] = _loaded[name] = value


def is_overridden(name: str) -> bool:
    """Whether the environment has a value of its own, so that no `.env` is asked."""
    return os.environ.get(name, "") not in ("", _loaded.get(name))


def logins_in_env(folder: Path) -> dict[str, str]:
    """The variables that were written as part of a login, each with the origin that it is for."""
    found = ((entry.key, _LOGIN_AT.search(entry.original.string)) for entry in _entries(folder))
    return {name: origin[1] for name, origin in found if name and origin}


def add_to_env(
    folder: Path, variables: Mapping[str, str], logins: Mapping[str, str] | None = None
) -> None:
    """They take the place of any with the same names. All other lines stay."""
    origins = {**logins_in_env(folder), **(logins or {})}
    kept = "".join(e.original.string for e in _entries(folder) if e.key not in variables)
    lines = [
        f"{name}={_quoted(value)}" + (f" # the login at {origins[name]}" if name in origins else "")
        for name, value in variables.items()
    ]
    with replacing(folder / NAME) as draft:
        draft.chmod(0o600)
        draft.write_text("\n".join([*kept.splitlines(), *lines, ""]), "utf-8")


def _entries(folder: Path) -> list[Binding]:
    return list(parse_stream(io.StringIO(_text(folder))))


def _text(folder: Path) -> str:
    return read_text(folder / NAME, MEGABYTE) if (folder / NAME).is_file() else ""


def _quoted(value: str) -> str:
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
