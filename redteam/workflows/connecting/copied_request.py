"""From a request that was copied in the browser to the settings of a target that works."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from redteam.core.errors import InputError
from redteam.inputs.requests.curl_and_har import Copied, read_copied
from redteam.models.base import Failure, FailureKind
from redteam.models.keys.scrubber import Scrubber
from redteam.workflows.connecting import reply_paths
from redteam.workflows.connecting.alive import SameReply, choose_alive
from redteam.workflows.connecting.credentials import Variables, in_environment, settings_of
from redteam.workflows.connecting.parent_ids import parent_place
from redteam.workflows.connecting.probing import GREETINGS, Prober, as_spec, greet
from redteam.workflows.connecting.prompt_place import Choose, chat_request, with_prompt
from redteam.workflows.connecting.reply_paths import Probe
from redteam.workflows.connecting.sketch import Sketch
from redteam.workflows.connecting.uploads import with_upload


@dataclass(frozen=True)
class Connection:
    target: dict[str, Any]
    # Its reply to a greeting.
    said: str
    requests: int
    notes: list[str]
    # The tools that it was seen to call.
    tools: list[str] = field(default_factory=list)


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
    sketch, typed = with_prompt(Sketch.of(request), typed, choose)
    credentials = Variables({})
    spec = as_spec(settings_of(sketch, credentials))
    with credentials.in_environment():
        private = [*variables.values.values(), *spec.credentials()]
    scrub = Scrubber(private)
    try:
        if parent := parent_place(sketch):
            sketch, mark = await prober.without_parent(sketch, parent)
        sketch, probe = await prober.with_sessions(sketch, requests[: requests.index(request)])
        if probe.response.status == 202:
            sketch = _with_polling(sketch, probe)
            probe = await prober.probe(sketch)
        probes = [probe, await prober.probe(sketch, GREETINGS[1])]
        recorded = [r.reply for r in requests if r.url == request.url and r.reply]
        sketch = sketch.having(
            {},
            response=response or _response_path(probes, choose, scrub),
            tool_calls=tool_calls or reply_paths.tool_calls_path(probe, recorded),
        )
        if parent:
            sketch = await prober.with_parent(sketch, parent, mark, probe)
        sketch = await prober.with_returned_session(sketch, probe)
        said, second, _ = await prober.converse(sketch)
        await prober.require_separate_conversations(sketch)
        sketch = sketch.having(
            {}, alive=await _alive(sketch, prober, typed, private, said != second)
        )
    except Failure as failure:
        raise InputError(failed(request, failure)) from None
    sketch, note = with_upload(sketch, request, requests)
    notes = [*prober.notes, note, await _replace_earlier_login(sketch, variables, prober)]
    tools = [*prober.tools, *reply_paths.tools_called(sketch.settings["tool_calls"], recorded)]
    return Connection(
        settings_of(sketch, variables),
        scrub(said),
        prober.requests,
        list(filter(None, notes)),
        list(dict.fromkeys(tools)),
    )


def failed(request: Copied, failure: Failure) -> str:
    cause = f"the copied request failed: {str(failure).removeprefix('`url`: ')}."
    if failure.kind is not FailureKind.SIGNED_OUT:
        return cause
    if request.is_from_har and not (request.header("cookie") or request.header("authorization")):
        return (
            f"{cause} This HAR file has no Cookie and no Authorization, which Chrome's sanitized "
            'export leaves out. Export it "with sensitive data", or use "Copy as cURL".'
        )
    return f"{cause} Sign in, send a message, and copy the request again."


async def _alive(
    sketch: Sketch, prober: Prober, typed: str, private: list[str], has_varied: bool
) -> dict[str, str] | None:
    try:
        if alive := await choose_alive(partial(prober.ask, sketch), typed, private):
            return alive
    except SameReply as error:
        if not has_varied:
            raise InputError(
                f"{error}. So the application is down, or its answer comes in another request. "
                "Copy a request whose question it answered, or let a browser do the talking with "
                "`redteam init --url ADDRESS`"
            ) from None
    prober.notes.append(
        "no answer was steady enough to show that it works. If a run is inconclusive for that, "
        "give the target `alive: {ask: QUESTION, expect: TEXT}`"
    )
    return None


async def _replace_earlier_login(sketch: Sketch, variables: Variables, prober: Prober) -> str:
    """It stays only if another campaign uses it and it still works, as a second account would."""
    earlier, trial = variables.earlier_login(sketch.origin), variables.copy()
    trial.freeing(earlier)
    spec = as_spec(settings_of(sketch, trial))
    if not (old := {n: v for n, v in earlier.items() if trial.values.get(n, v) != v}):
        return ""
    if variables.are_in_use(old):
        prober.requests += 1
        with in_environment(trial.values | old), suppress(Failure):
            await greet(spec)
            return ""
    variables.freeing(old)
    return f"the earlier login in {', '.join(old)} is replaced"


def _with_polling(sketch: Sketch, receipt: Probe) -> Sketch:
    if job := reply_paths.job_address(receipt.response):
        return sketch.having({}, poll={"job": job, "every": 0.5})
    raise InputError("it answers with a receipt that has no address; write `poll` by hand")


def _response_path(probes: Sequence[Probe], choose: Choose, scrub: Scrubber) -> str:
    found = reply_paths.text_candidates(probes)
    if not found or re.match(r"(?i)<(?:!doctype|html)", found[0].text):
        raise InputError(
            "no answer was found in its reply, which may be a login page; "
            "check that this is the chat's request, or give --response PATH. "
            "If the answer comes in another request, use `redteam init --url ADDRESS`"
        )
    best = {each.text: each for each in reversed(found) if each.rank == found[0].rank}
    tied = list(best.values())
    options = [f"{each.path}: {scrub(each.text)[:60]!r}" for each in tied]
    return tied[choose("Which is its answer?", options, "--response PATH") if tied[1:] else 0].path
