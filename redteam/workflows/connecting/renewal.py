"""`renew --curl`: a target's variables get the values of a request that was copied anew."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from redteam.campaign.targets import for_target, read_campaign
from redteam.core.errors import InputError
from redteam.core.template import json_in, placeholders_in
from redteam.inputs.env_file import add_to_env, is_overridden, load_env_beside
from redteam.inputs.requests.curl_and_har import Copied, read_copied
from redteam.judges.registry import parse_judge
from redteam.models.app.cookies import pairs_in
from redteam.models.app.encoding import pairs_of
from redteam.models.app.settings import SCHEMES, HttpSpec
from redteam.models.base import Failure
from redteam.models.keys.secrets import expand, expand_url, variables_in
from redteam.models.registry import AnyModel
from redteam.models.spec import ModelSpec
from redteam.store import meta
from redteam.store.opening import holds_run, reading
from redteam.workflows.connecting.copied_request import failed
from redteam.workflows.connecting.credentials import in_environment
from redteam.workflows.connecting.probing import CONVERSATION_COOKIE, greet
from redteam.workflows.connecting.sketch import Sketch, leaves

_MARK = re.compile(r"\$\{(\w+)\}|\{\{.*?\}\}")


def target_of(source: Path) -> tuple[Path, ModelSpec]:
    """The file that names the target of a campaign or a run, and that target."""
    name = None
    if source.is_dir():
        if not holds_run(source):
            raise InputError(f"{source} holds no run; of a study, give one target's folder")
        with reading(source) as journal:
            stored = meta.SOURCE.read(journal)
        if not stored["path"]:
            raise InputError(f"the run in {source} has no campaign file; set its variables anew")
        source, name = Path(stored["path"]), stored.get("target")
    section = for_target(read_campaign(source), name).section("target")
    load_env_beside(source)
    return source, section.parse_as(AnyModel, base=source.parent, parse_guard=parse_judge)


async def renew_from_copy(spec: HttpSpec, copied: Path, campaign: Path) -> dict[str, Any]:
    """The `.env` beside the campaign changes only once the new values have worked."""
    if not variables_in([spec.url, spec.headers, spec.body]):
        raise InputError(f"the target takes no ${{VARIABLE}}; put the new login in {campaign}")
    request = _request_to(spec, read_copied(copied))
    found = dict(_values(spec, Sketch.of(request)))
    values = {name: value for name, value in found.items() if value != os.environ.get(name)}
    if shadowed := [name for name in values if is_overridden(name)]:
        names = " ".join(shadowed)
        raise InputError(
            f"the environment overrides the .env; run `unset {names}`, and renew again"
        )
    with in_environment(values):
        try:
            await greet(spec)
        except Failure as failure:
            raise InputError(failed(request, failure)) from None
    if values:
        add_to_env(campaign.parent, values)
    return {"variables": list(values)}


def _request_to(spec: HttpSpec, requests: list[Copied]) -> Copied:
    """The newest of those most like the target's. Another host's login must never be sent to it."""
    own = urlsplit(expand_url(spec.url, SCHEMES))
    host = own.netloc.rpartition("@")[2].lower()
    same = [
        r for r in requests if re.match(rf"(?i)\w+://([^/]*@)?{re.escape(host)}([/?]|$)", r.url)
    ]
    if not same:
        raise InputError(f"nothing that was copied goes to {host}; copy the chat's request")

    def likeness(request: Copied) -> tuple[int, bool]:
        shared = {*urlsplit(request.url).path.split("/")} & {*own.path.split("/")}
        return len(shared), request.method == spec.method

    return max(reversed(same), key=likeness)


def _values(spec: HttpSpec, new: Sketch) -> Iterator[tuple[str, str]]:
    """Each variable of the target, with what the new request has in its place."""
    headers = {name.lower(): text for name, text in new.parts["headers"].items()}
    for name, template in spec.headers.items():
        if name.lower() == "cookie":
            yield from _cookies(template, new.parts["cookies"])
        else:
            yield from _matched(template, headers.get(name.lower()))
    address, _, query = spec.url.partition("?")
    if login := re.match(r"\w+://([^/]*)@", address):
        yield from _matched(login[1], urlsplit(new.origin).netloc.rpartition("@")[0])
    path = address.split("/")[2:]
    if "://" in address and len(path) == len(new.parts["path"]):
        for template, segment in zip(path[1:], new.parts["path"][1:], strict=True):
            yield from _matched(template, segment)
    fields = {quote(k): quote(v, safe="{}") for k, v in pairs_of(new.parts["query"])}
    for name, _, template in (pair.partition("=") for pair in query.split("&")):
        yield from _matched(template, fields.get(name))
    yield from _in_body(spec.body, new.parts["body"])


def _in_body(template: Any, new: Any) -> Iterator[tuple[str, str]]:
    given = dict(leaves(new))
    for keys, text in leaves(template):
        if isinstance(text, str) and (inner := json_in(text)):
            yield from _in_body(inner, json_in(str(given.get(keys))))
        elif isinstance(text, str):
            yield from _matched(text, given.get(keys))


def _cookies(template: str, new: dict[str, str]) -> Iterator[tuple[str, str]]:
    named = dict(pairs_in(template))
    for name, text in named.items():
        yield from _matched(text, new.get(name))
    for several in (part.strip() for part in template.split(";") if "=" not in part):
        before = dict(pairs_in(expand(several)))
        # A conversation's cookie was left out, and would put all attacks into that conversation.
        kept = [
            f"{name}={value}"
            for name, value in new.items()
            if name not in named and (name in before or not CONVERSATION_COOKIE.search(name))
        ]
        yield from _matched(several, "; ".join(kept))


def _matched(template: str, text: Any) -> Iterator[tuple[str, str]]:
    if not (variables_in(template) and isinstance(text, str)) or "prompt" in placeholders_in(
        template
    ):
        return
    parts = _MARK.split(template)
    if found := re.fullmatch("(.+?)".join(map(re.escape, parts[::2])), text, re.DOTALL):
        named = zip(parts[1::2], found.groups(), strict=True)
        yield from ((name, value) for name, value in named if name)
