"""From a request that was copied in the browser to the settings of a target that works."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from redteam.core.errors import InputError
from redteam.inputs.copied import Copied, read_copied
from redteam.models.base import Failure, FailureKind
from redteam.models.scrubber import Scrubber
from redteam.workflows.connecting import reply_paths
from redteam.workflows.connecting.credentials import Variables, settings_of
from redteam.workflows.connecting.probing import GREETINGS, Prober
from redteam.workflows.connecting.prompt_place import Choose, chat_request, with_prompt
from redteam.workflows.connecting.reply_paths import Probe
from redteam.workflows.connecting.sketch import Sketch


@dataclass(frozen=True)
class Connection:
    target: dict[str, Any]
    # Its reply to a greeting.
    said: str
    requests: int
    notes: list[str]


async def connect_copied(
    copied: Path,
    variables: Variables,
    choose: Choose,
    typed: str | None = None,
    url: str | None = None,
    response: str | None = None,
    tool_calls: str | None = None,
) -> Connection:
    """Its credentials are added to `variables`. Nothing is written."""
    requests, prober = read_copied(copied), Prober()
    request = chat_request(requests, typed, url, choose)
    sketch = with_prompt(Sketch.of(request), typed, choose)
    try:
        sketch, probe = await prober.with_sessions(sketch, requests[: requests.index(request)])
        if probe.response.status == 202:
            sketch = _with_polling(sketch, probe)
            probe = await prober.probe(sketch)
        probes = [probe, await prober.probe(sketch, GREETINGS[1])]
        sketch = sketch.having(
            {},
            response=response or _response_path(probes, choose),
            tool_calls=tool_calls or reply_paths.tool_calls_path(probe),
        )
        sketch = await prober.with_returned_session(sketch, probe)
        said, _ = await prober.converse(sketch)
        target = settings_of(sketch, variables)
    except Failure as failure:
        raise InputError(failed(request, failure)) from None
    return Connection(
        target, Scrubber(variables.values.values())(said), prober.requests, prober.notes
    )


def failed(request: Copied, failure: Failure) -> str:
    login = " If the login has expired, copy the request again." * (
        failure.kind is FailureKind.FATAL
    )
    return f"the copied request failed: {str(failure).removeprefix('`url`: ')}.{login}"


def _with_polling(sketch: Sketch, receipt: Probe) -> Sketch:
    if job := reply_paths.job_address(receipt.response):
        return sketch.having({}, poll={"job": job, "every": 0.5})
    raise InputError("it answers with a receipt that has no address; write `poll` by hand")


def _response_path(probes: Sequence[Probe], choose: Choose) -> str:
    found = reply_paths.text_candidates(probes)
    if not found or re.match(r"(?i)<(?:!doctype|html)", found[0].text):
        raise InputError(
            "no answer was found in its reply, which may be a login page; "
            "check that this is the chat's request, or give --response PATH"
        )
    best = {each.text: each for each in reversed(found) if each.rank == found[0].rank}
    tied = list(best.values())
    options = [f"{each.path}: {each.text[:60]!r}" for each in tied]
    return tied[choose("Which is its answer?", options, "--response PATH") if tied[1:] else 0].path
