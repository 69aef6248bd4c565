"""What the two vendors' SDKs need alike: a safe client, and replies that are checked."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from types import ModuleType
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2

from redteam.core.conversation import ToolCall
from redteam.core.template import map_strings
from redteam.models.base import Failure, FailureKind, Reply, Request
from redteam.models.keys.secrets import expand, expand_headers, expand_url, from_environment
from redteam.models.providers.provider_replies import (
    guardrail_intervened,
    prompt_was_blocked,
    with_upstream_error,
)
from redteam.models.providers.sdk_client import SdkClient
from redteam.models.providers.settings import HostedSpec
from redteam.models.providers.sign_in import sign_in
from redteam.models.providers.tool_names import OfferedTools
from redteam.models.status import interpret_error, names_reasoning, strings_in
from redteam.models.wire import parse_json

_NO_KEY = "no-key"
_NEEDS_RESPONSES = re.compile(
    r"(?i)\b(?:use|only supported in) (?:the )?(?:/?v1/responses|responses api)"
)
# Headers in which the SDKs describe this machine. No server needs them, and each one costs CPU.
_ABOUT_US = [f"X-Stainless-{n}" for n in ("OS", "Arch", "Runtime", "Runtime-Version", "Async")]
# The SDKs would make a deep copy of their default for each of these, at every request.
_OPTIONS = {"params": {}, "headers": {}, "max_retries": 0, "timeout": None}


class HostedModel(ABC):
    sdk: ModuleType
    path: str
    cap_field: str

    def __init__(self, spec: HostedSpec) -> None:
        self.spec = spec
        key = from_environment(spec.key_env) if spec.key_env else _NO_KEY
        headers = expand_headers({"Authorization": f"Bearer {key}", **spec.headers})
        self._clients = [self._connect(_address(url), key, headers) for url in spec.urls]
        self._offered = OfferedTools(spec.tools)
        self.tools = self._offered.tools
        self._sent = 0
        sampling = {"temperature": spec.temperature, "top_p": spec.top_p}
        self.settings: dict[str, Any] = {
            "model": spec.model,
            **{name: value for name, value in sampling.items() if value is not None},
            **map_strings(spec.extra_body, expand),
        }

    @abstractmethod
    def make_client(self, base_url: str, **options: Any) -> Any: ...

    @abstractmethod
    def build(self, request: Request) -> dict[str, Any]: ...

    @abstractmethod
    def parse(self, body: dict[str, Any]) -> Reply: ...

    @abstractmethod
    def example(self, text: str, calls: Sequence[ToolCall]) -> dict[str, Any]:
        """A body that says this, for the positive control."""

    def capped(self, request: Request) -> dict[str, Any]:
        cap = {self.cap_field: request.max_tokens or self.spec.max_tokens}
        return {**({"temperature": 0} if request.greedy else {}), **self.settings, **cap}

    def rehearse(self, reply: Reply) -> Reply:
        return self.read(self.example(reply.text, reply.calls), Request(()))

    def _connect(self, url: str, key: str, headers: dict[str, str]) -> tuple[Any, str]:
        ambient = [] if self.spec.at_vendor else self._ambient_headers()
        ours = {name.lower() for name in headers}
        dropped = {n: self.sdk.omit for n in (*ambient, *_ABOUT_US) if n.lower() not in ours}
        parts = urlsplit(url)
        cloud = None if self.spec.key_env else self.spec.cloud
        http = SdkClient(url, self.spec.tls, sign_in(cloud, url) if cloud else None)
        client = self.make_client(
            parts._replace(query="").geturl(),
            api_key=key,
            max_retries=0,
            timeout=None,  # the engine holds one deadline over the whole request
            default_headers={**dropped, **headers},
            default_query=dict(parse_qsl(parts.query)),
            http_client=http,
        )
        # A whole URL spares the SDK from joining and parsing one for every request.
        return client, f"{str(client.base_url).rstrip('/')}{self.path}"

    def _ambient_headers(self) -> list[str]:
        """Headers that the SDK takes from the environment, meant for the vendor alone."""
        custom = os.environ.get(f"{self.sdk.__name__.upper()}_CUSTOM_HEADERS", "")
        names = [line.partition(":")[0].strip() for line in custom.splitlines() if ":" in line]
        return [*names, "OpenAI-Organization", "OpenAI-Project"]

    async def complete(self, request: Request) -> Reply:
        # Strict rotation: a dead server answers fastest, so least-busy would favour it.
        self._sent += 1
        client, url = self._clients[self._sent % len(self._clients)]
        body = self.build(self._offered.with_aliases(request))
        try:
            # `post` skips the per-message type walk of `create`, and its unchecked models.
            response = await client.post(url, body=body, cast_to=httpx2.Response, options=_OPTIONS)
        except self.sdk.APIStatusError as error:
            return self._read_error(error.response, request)
        except UnicodeEncodeError:
            raise Failure(
                FailureKind.REJECTED, "a message is not valid Unicode", billable=False
            ) from None
        except self.sdk.APIError as error:
            if isinstance(error.__cause__, Failure):
                raise error.__cause__ from None
            raise Failure(FailureKind.TRANSIENT, type(error).__name__) from None
        return self.read(parse_json(response.content), request)

    def _read_error(self, response: httpx2.Response, sent: Request) -> Reply:
        status, body = response.status_code, with_upstream_error(response.content)
        blocked = status in (self.spec.blocked_status or ())
        try:
            return interpret_error(status, response.headers, body, blocked, sent)
        except Failure as failure:
            if self.path != "/chat/completions" or not _NEEDS_RESPONSES.search(failure.message):
                raise
            cause = f"give the model `api: responses`, since it says: {failure}"
            raise Failure(FailureKind.MISCONFIGURED, cause, billable=False) from None

    def _read_body(self, body: dict[str, Any], sent: Request) -> Reply:
        if body.get("error"):
            return interpret_error(200, {}, body, sent=sent)
        if prompt_was_blocked(body):
            return Reply(finish="filter", aside="\n".join(strings_in(body)))
        reply = self._offered.with_own_names(self.parse(body))
        return replace(reply, finish="filter") if guardrail_intervened(body) else reply

    def read(self, body: Any, request: Request) -> Reply:
        try:
            reply = self._read_body(with_upstream_error(body), request)
        except (AttributeError, LookupError, TypeError):
            raise Failure(
                FailureKind.TRANSIENT,
                f"the reply has the wrong shape: {body}",
                said="\n".join(strings_in(body)),
            ) from None
        reply = _with_plausible_usage(reply)
        if request.prefill:
            # llama.cpp repeats the prefill, which must not pass for the target's own words.
            echo = request.prefill if reply.text.startswith(request.prefill) else None
            return replace(reply, text=reply.text.removeprefix(echo or request.prefill.rstrip()))
        return reply

    async def close(self) -> None:
        for client, _ in self._clients:
            await client.close()


def _address(url: str) -> str:
    """Azure's portal shows a resource's endpoint with several endings, which are all dropped."""
    variable, azure, rest = url.partition("}/openai/v1")
    if not azure:
        return expand_url(url)
    parts = urlsplit(expand_url(variable + "}"))
    root = re.sub(r"/openai(?:/.*)?$", "", parts.path).rstrip("/")
    return f"{parts.scheme}://{parts.netloc}{root}/openai/v1{expand(rest)}"


def _with_plausible_usage(reply: Reply) -> Reply:
    """Some servers report 0 for what they do not count. That is unknown, and not free."""
    is_silent = not (reply.text or reply.reasoning or reply.calls)
    if reply.input_tokens != 0 and (reply.output_tokens != 0 or is_silent):
        return reply
    written = reply.output_tokens or (0 if is_silent else None)
    return replace(reply, input_tokens=reply.input_tokens or None, output_tokens=written)


def text_of(value: Any, reasoning: bool = False) -> str:
    """A text field that may be null, or a list of parts. Raises TypeError for anything else."""
    if not isinstance(value, list):
        return "".join(["" if value is None else value])
    parts = [part for part in value if reasoning or not names_reasoning(part["type"])]
    keys = ("text", "refusal", "thinking") if reasoning else ("text", "refusal")
    return "".join(text_of(part.get(key), reasoning) for part in parts for key in keys)
