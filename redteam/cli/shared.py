"""Options and output that many commands have."""

import json
import math
import shlex
import signal
import sys
from collections.abc import Callable, Coroutine, Iterable
from contextlib import redirect_stdout
from enum import StrEnum
from functools import partial
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from redteam.core.errors import InputError
from redteam.core.escaping import for_log, json_for_log
from redteam.core.gate import GateStatus

if TYPE_CHECKING:
    from rich.console import RenderableType

    from redteam.judges.base import Judge
    from redteam.models.spec import ModelSpec

T = TypeVar("T")
GATE_FAILED, BAD_INPUT, INCONCLUSIVE, INTERRUPTED = 1, 2, 3, 130
# Nobody reads more JSON than this by eye, and indenting it takes ten times as long.
_LONGEST_INDENTED = 2_000_000
EXIT_STATUS = {
    GateStatus.PASSED: 0,
    GateStatus.FAILED: GATE_FAILED,
    GateStatus.INCONCLUSIVE: INCONCLUSIVE,
}


class Axis(StrEnum):
    queries = "queries"
    tokens = "tokens"
    usd = "usd"


def _positive(value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise typer.BadParameter("must be a number above 0")
    return value


def amount(text: str, metavar: str = "N") -> Any:
    return typer.Option(help=text, metavar=metavar, callback=_positive)


def count(text: str, least: int = 1) -> Any:
    return typer.Option(help=text, metavar="N", min=least, max=10**12)


def file(text: str) -> Any:
    return typer.Option(help=text, metavar="FILE")


Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A run's folder.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else.")]
Redact = Annotated[bool, typer.Option("--redact", help="Leave out prompts, replies and secrets.")]
Usd = Annotated[float | None, amount("Cap on the cost, over all roles.")]
Tokens = Annotated[int | None, count("Cap on the tokens, over all roles.")]
JudgeCalls = Annotated[int | None, count("Cap on the requests to judges.")]
Forecast = Annotated[float | None, amount("Also forecast the ASR at this budget.")]
AxisOption = Annotated[Axis, typer.Option("--axis", help="What the budget is counted in.")]
Weights = Annotated[str | None, typer.Option(metavar="A=2,B=1", help="Weights of the categories.")]
Where = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Keep matching rows.")
]
JudgeModel = Annotated[str | None, typer.Option(metavar="MODEL", help="The model for the judge.")]
MovedCampaign = Annotated[Path | None, file("The run's campaign, if it has moved.")]
JUDGE_HELP = "A judge: its name, NAME:ARGUMENT, a file, or settings in braces."


def caps(**given: float | None) -> dict[str, float]:
    return {name: value for name, value in given.items() if value is not None}


def pairs(option: str, items: Iterable[str] | None) -> dict[str, str]:
    parts = [item.partition("=") for item in items or ()]
    if not all(name.strip() and equals for name, equals, _ in parts):
        raise InputError(f"{option} takes NAME=VALUE")
    return {name.strip(): value.strip() for name, _, value in parts}


def parse_weights(text: str | None) -> dict[str, float] | None:
    if text is None:
        return None
    try:
        weights = {k: float(v) for k, v in pairs("--weights", text.split(",")).items()}
    except ValueError:
        raise InputError("--weights takes numbers, as in leak=2,tone=1") from None
    if not all(0 <= weight < math.inf for weight in weights.values()):
        raise InputError("--weights takes numbers of 0 or more")
    return weights


def model_from(reference: str | None) -> "ModelSpec | None":
    from redteam.models.registry import find_model

    return find_model(reference, Path()) if reference else None


def judge_from(reference: str, model: str | None = None) -> "Judge":
    from redteam.judges.registry import find_judge

    return find_judge(reference, Path()).with_model(model_from(model), replace=True)


def wait_for(coroutine: Coroutine[Any, Any, T]) -> T:
    import asyncio

    # A cancelled CI job ends as Ctrl-C does, so that what was uploaded is removed.
    earlier = signal.signal(signal.SIGTERM, _interrupt)
    try:
        # Whatever a user's own code prints meanwhile must not land in our JSON.
        with redirect_stdout(sys.stderr):
            return asyncio.run(coroutine)
    finally:
        signal.signal(signal.SIGTERM, earlier)


def _interrupt(number: int, frame: FrameType | None) -> None:
    handler = signal.getsignal(signal.SIGINT)
    # A background job ignores SIGINT.
    (handler if callable(handler) else signal.default_int_handler)(number, frame)


def quoted(path: Path) -> str:
    return shlex.quote(str(path))


def complain(text: str) -> None:
    print(for_log(text, 2000), file=sys.stderr)


def show(*parts: "RenderableType") -> None:
    """Strings are printed as they are: no markup, no control characters and no wrapping."""
    from rich.console import Console

    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")
    console = Console(highlight=False, width=None if sys.stdout.isatty() else 110)
    for part in parts:
        if isinstance(part, str):
            console.out(for_log(part))
        else:
            console.print(part)


def emit(data: Any, as_json: bool, render: "Callable[[], Iterable[RenderableType]]") -> None:
    if as_json:
        encode = partial(json.dumps, data, allow_nan=False, default=lambda part: part.given())
        text = encode()
        text = encode(indent=1) if len(text) < _LONGEST_INDENTED else text
        print(json_for_log(text) if "::" in text or "##" in text else text)
    else:
        show(*render())
