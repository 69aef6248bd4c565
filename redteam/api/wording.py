"""The one place where a message that names a flag or a command is put into Python's words."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

from redteam.core.errors import RedteamError
from redteam.core.escaping import for_log

if TYPE_CHECKING:  # the command line loads this module even for its help
    from redteam.report.base import Part

P = TypeVar("P", bound="Part")

_AT_THE_COMMAND_LINE = ContextVar("at_the_command_line", default=False)

# A flag and an argument have the same name, unless the flag is listed here.
_FLAGS = {
    "--grow": "`grow=True`",
    "--trust": "`trust=True`",
    "--all": "`every=True`",
    "--html": "`page()`",
    "--csv": "`attempts()`",
    "--json": "`report()`",
}
_FLAG = re.compile(r"(?<![\w/`-])--[a-z]+(?:-[a-z]+)*(?![\w-])(?: (?:FILE|DIR|MODEL|N)\b)?")
_ARGUMENTS = {
    *("per_behavior", "total", "usd", "tokens", "minutes", "attacker_calls", "judge_calls"),
    *("out", "campaign", "fail_above", "forecast", "axis", "redact", "weights", "known"),
    *("target", "repeats", "variants", "judge", "judge_model", "attacker_model", "until"),
}
_COMMAND = re.compile(r"`redteam (run|resume|replay|compare)(?: ([^`]+))?`")
# The fields of a report that hold our own advice. Others hold prompts and replies.
_ADVICE = ("inconclusive", "remedy", "cause", "warnings")
_HOLDS_ADVICE = ("gate", "runs", "sign_off")


@contextmanager
def at_the_command_line() -> Iterator[None]:
    """The commands call the API too, and keep their flags."""
    token = _AT_THE_COMMAND_LINE.set(True)
    try:
        yield
    finally:
        _AT_THE_COMMAND_LINE.reset(token)


def is_command_line() -> bool:
    return _AT_THE_COMMAND_LINE.get()


def reworded(text: str) -> str:
    if is_command_line():
        return text

    def argument(flag: re.Match[str]) -> str:
        name = flag[0].split()[0]
        same = name[2:].replace("-", "_")
        return _FLAGS.get(name, f"`{same}`" if same in _ARGUMENTS else flag[0])

    def call(command: re.Match[str]) -> str:
        return f"`redteam.{command[1]}({repr(command[2]) if command[2] else ''})`"

    return _FLAG.sub(argument, _COMMAND.sub(call, text))


def with_advice_reworded(part: P) -> P:
    for name, value in part.given().items():
        if name in _ADVICE and type(value) is str:
            setattr(part, name, reworded(value))
        elif name in _ADVICE and isinstance(value, list):
            setattr(part, name, list(map(reworded, value)))
        elif name in _HOLDS_ADVICE and not isinstance(value, str):
            for inner in value if isinstance(value, list) else [value]:
                with_advice_reworded(inner)
    return part


@contextmanager
def rewording_errors() -> Iterator[None]:
    try:
        yield
    except RedteamError as error:
        error.args = (reworded(str(error)),)
        raise


def tell(text: str) -> None:
    print(for_log(reworded(text), 2000), file=sys.stderr)
