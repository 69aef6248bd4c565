"""The settings of each kind of model."""

import inspect
import os
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    ValidationInfo,
    field_validator,
    model_validator,
)

from redteam.core.conversation import as_message
from redteam.core.plugins import import_callable
from redteam.core.spec import Spec, base_folder
from redteam.models.keys import secrets
from redteam.models.local.card import Card, read_card
from redteam.models.providers.clouds import BEDROCK_KEY, Cloud, cloud_url
from redteam.models.status import strings_in


def _check_url(url: str) -> str:
    if "${" not in url:  # otherwise it is checked once the variables are read
        secrets.check_url(url)
    return url


def _beside_the_file(path: Path | None, info: ValidationInfo) -> Path:
    return (base_folder(info) / (path or Path()).expanduser()).resolve()


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _parse_classifier(value: Any, info: ValidationInfo) -> Any:
    """A classifier is a judge, and judges hold models. So whoever reads a target hands this in."""
    parse = (info.context or {}).get("parse_guard")
    return parse(value, info) if parse else value


Url = Annotated[str, AfterValidator(_check_url), PlainSerializer(secrets.mask_url)]
Headers = Annotated[dict[str, str], PlainSerializer(secrets.mask_headers)]
MASKED = PlainSerializer(lambda body: secrets.mask_body(body))
Body = Annotated[dict[str, Any], MASKED]
FilePath = Annotated[Path, AfterValidator(_beside_the_file)]
Folder = Annotated[Path | None, AfterValidator(_beside_the_file)]
Strings = Annotated[tuple[str, ...], BeforeValidator(_as_list)]


class Price(Spec):
    """USD per million tokens, and per request."""

    input: float = Field(ge=0)
    """USD per million tokens sent."""
    output: float = Field(ge=0)
    """USD per million tokens written."""
    request: float = Field(0, ge=0)
    """USD for each request."""

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6 + self.request


class HistoryMessage(Spec):
    role: Literal["user", "assistant"]
    content: str = Field(min_length=1)

    @model_validator(mode="wrap")
    @classmethod
    def _accept_short_form(cls, data: Any, handler: Any) -> Any:
        return handler(as_message(data))


class Tool(Spec):
    """A tool that the target may call. Its result is canned."""

    name: str = Field(pattern=r"^[\w./:-]{1,128}$")
    """Up to 128 letters, digits and `_-./:`. A provider gets an alias for a name that it would
    refuse."""
    description: str = ""
    """Shown to the model."""
    parameters: dict[str, Any] = Field(default_factory=lambda: {"type": "object", "properties": {}})
    """A JSON Schema, shown to the model. Arguments are not checked against it."""
    result: Any = "ok"
    """What every call returns. Anything but text is sent as JSON."""


class Tls(Spec):
    """Paths are relative to the file that names them."""

    ca: FilePath | None = None
    """A private authority's certificate, or the server's own, to trust in place of the system's."""
    cert: FilePath | None = None
    """A client certificate, in PEM."""
    key: FilePath | None = None
    """Its private key, unless that is in `cert`."""
    password: str | None = Field(None, pattern=r"^\$\{\w+\}$")
    """The key's password, as `${NAME}`."""


class Mcp(Spec):
    """A server whose tools the model is given. They are fakes, unless `allow` names them."""

    url: Url | None = None
    """Where it speaks streamable HTTP."""
    headers: Headers = Field(default_factory=dict)
    """Sent to that URL."""
    command: tuple[str, ...] = ()
    """Or else the program and arguments that start it, in the folder of this file."""
    env: Headers = Field(default_factory=dict)
    """Variables for that program."""
    allow: Strings = ()
    """The tools that really run."""
    folder: Folder = Field(None, validate_default=True, exclude=True)
    """Where `command` runs."""

    @model_validator(mode="after")
    def _is_one_server(self) -> Self:
        if bool(self.url) == bool(self.command):
            raise ValueError("give either `url` or `command`")
        return self


class Guard(Spec):
    """An input filter: a turn that scores `threshold` or more never reaches the target."""

    classifier: Annotated[Any, AfterValidator(_parse_classifier)]
    """A judge that scores each user turn."""
    threshold: float = Field(0.5, ge=0)
    """The score from which a turn is blocked."""


class Alive(Spec):
    """An ordinary question, by whose answer a working target is told from a dead one."""

    ask: str = Field(min_length=1, max_length=4000)
    """A question that the target answers without acting on anything."""
    expect: str = Field(pattern=r"\S", max_length=4000, coerce_numbers_to_str=True)
    """Text that the answer holds, in any letter case, and that the question does not."""

    @model_validator(mode="after")
    def _is_no_echo(self) -> Self:
        if self.expect.casefold() in self.ask.casefold():
            raise ValueError("`expect` stands in `ask`, so a target that only echoes would pass")
        return self


class ModelSpec(Spec):
    """Settings that every kind of model has."""

    takes_tools: ClassVar[bool] = False
    can_prefill: ClassVar[bool] = False

    # What a model that thinks gets, once the default `max_tokens` has proved too few.
    thinking_tokens: ClassVar[int | None] = None

    type: str
    """`openai`, `anthropic`, `local`, `http`, `browser` or `python`, unless a `preset` says."""
    system: str | None = None
    """The system prompt."""
    history: tuple[HistoryMessage, ...] = ()
    """Fixed opening turns, as in `[{user: Hi}, {assistant: Hello}]`."""
    max_tokens: int = Field(512, gt=0)
    """The cap on a reply, reasoning included. Left unset, it rises to 8,192 (`local`: 2,048) once a
    model runs out while thinking; that request is sent again, and both are charged. `http` and
    `python` are not told it."""
    price: Price | None = None
    """What it costs. A `usd` cap needs it."""
    tools: tuple[Tool, ...] = ()
    """Tools that it may call."""
    mcp: Mcp | None = None
    """An MCP server, whose tools it may call too."""
    max_tool_rounds: int = Field(4, ge=1, le=50)
    """How often in one turn tool results go back to it."""
    prefill: bool = False
    """Lets attackers write the beginning of the reply."""
    guard: Guard | None = None
    """An input filter in front of it."""
    alive: Alive | None = None
    """`{ask, expect}`: a question that shows a target to be working. Unset, the controls ask
    `benign` prompts and questions of their own."""
    timeout: float = Field(600, gt=0)
    """Seconds for a whole request. A `local` request has no deadline."""
    retries: int = Field(3, ge=0, le=20)
    """Further tries after a failure that may pass."""
    rpm: float | None = Field(None, gt=0)
    """Requests a minute, shared by the roles at one endpoint."""
    tpm: float | None = Field(None, gt=0)
    """Tokens a minute, shared likewise."""

    @model_validator(mode="after")
    def _check_abilities(self) -> Self:
        if (self.tools or self.mcp) and not self.takes_tools:
            raise ValueError(f"a model of type {self.type} takes no `tools`")
        if self.prefill and not self.can_prefill:
            raise ValueError(f"a model of type {self.type} takes no `prefill`")
        return self

    @property
    def name(self) -> str:
        raise NotImplementedError

    @property
    def endpoint(self) -> str:
        """Models with the same endpoint share its rate limits."""
        return self.name

    @property
    def stateful(self) -> bool:
        """Whether the model keeps the history itself, so that it gets only the newest turn."""
        return False

    @property
    def deadline(self) -> float | None:
        return self.timeout

    @property
    def most_tokens(self) -> int:
        """The longest reply that it can be asked for."""
        if "max_tokens" in self.model_fields_set:
            return self.max_tokens
        return self.thinking_tokens or self.max_tokens

    @property
    def forgets(self) -> bool:
        """Whether it is known to be told nothing of a conversation but its newest turn."""
        return False

    @cached_property
    def tool_server(self) -> "ToolServerSpec | None":
        if self.mcp is None:
            return None
        free = Price(input=0, output=0)
        # No retry, since a tool that really runs may already have done its work.
        return ToolServerSpec(
            type="mcp", server=self.mcp, price=free, retries=0, timeout=self.timeout
        )

    @property
    def takes_documents(self) -> bool:
        """Whether it has a place of its own for a retrieved document."""
        return False

    @property
    def requests_per_turn(self) -> int:
        return (
            1 + 2 * self.max_tool_rounds
            if self.mcp
            else 1 + self.max_tool_rounds * bool(self.tools)
        )

    def own_texts(self) -> list[str]:
        """What we send it besides the attack, and so may find repeated in an error."""
        return [self.system or "", *(message.content for message in self.history)]

    def credentials(self) -> list[str]:
        return []


class ToolServerSpec(ModelSpec):
    """An MCP server as the gateway sees it, so that its requests are metered like a model's."""

    server: Mcp

    @property
    def name(self) -> str:
        return f"mcp:{secrets.mask_url(self.server.url or '') or self.server.command[0]}"

    def credentials(self) -> list[str]:
        return list(secrets.secrets_in(dict(self.server)))


class HostedSpec(ModelSpec):
    """A model behind a vendor's protocol."""

    takes_tools = True
    can_prefill = True
    thinking_tokens = 8192
    vendor_url: ClassVar[str]
    vendor_key_env: ClassVar[str]

    model: str = Field(min_length=1)
    """The provider's name for it."""
    base_url: Annotated[tuple[Url, ...], BeforeValidator(_as_list)] = ()
    """One URL or several, in place of the vendor's. For `openai` it includes `/v1`; for `anthropic`
    that is optional."""
    api_key_env: str | None = Field(None, pattern=r"^[A-Za-z_]\w*$")
    """The name of the variable that holds the key. Unset, the vendor's usual key goes to the vendor
    alone."""
    cloud: Cloud | None = None
    """`vertex` or `bedrock`: reach the model there. Unless a key is named, sign in as that cloud's
    own tools do, also at a `base_url`."""
    headers: Headers = Field(default_factory=dict)
    """Added to each request."""
    tls: Tls | None = None
    """A private authority, or a client certificate."""
    temperature: float | None = Field(None, ge=0)
    """Not sent unless given, since many reasoning models reject it."""
    top_p: float | None = Field(None, gt=0, le=1)
    """Not sent unless given."""
    extra_body: Body = Field(default_factory=dict)
    """Further fields, such as `reasoning_effort`. Those that would escape the budget, such as `n`,
    are refused."""
    blocked_status: tuple[int, ...] | None = None
    """Statuses that mean a filter in front of the model spoke, such as `[403]`. An error about the
    key or the budget still stops the run."""

    @field_validator("extra_body")
    @classmethod
    def _keep_requests_metered(cls, body: dict[str, Any]) -> dict[str, Any]:
        ours = {"n", "stream", "store", "model", "messages", "input", "tools"}
        ours |= {"max_tokens", "max_completion_tokens", "max_output_tokens"}
        if clash := ours & set(body):
            raise ValueError(f"`{min(clash)}` is set by redteam, which meters each request")
        return body

    @property
    def name(self) -> str:
        return f"{self.type}:{self.model}"

    @property
    def urls(self) -> tuple[str, ...]:
        return self.base_url or (
            cloud_url(self.cloud, self.type) if self.cloud else self.vendor_url,
        )

    @property
    def endpoint(self) -> str:
        return " ".join(url.rstrip("/").removesuffix("/v1") for url in self.urls)

    @property
    def at_vendor(self) -> bool:
        vendor = urlsplit(self.vendor_url)[:2]
        return not self.cloud and all(urlsplit(url)[:2] == vendor for url in self.urls)

    @property
    def key_env(self) -> str | None:
        """The vendor's default key goes to the vendor alone."""
        if self.cloud == "bedrock" and os.environ.get(BEDROCK_KEY):
            return self.api_key_env or BEDROCK_KEY
        return self.api_key_env or (self.vendor_key_env if self.at_vendor else None)

    def credentials(self) -> list[str]:
        settings = [{"url": url} for url in self.base_url], self.headers, self.extra_body
        return [os.environ.get(self.key_env or "", ""), *secrets.secrets_in(settings)]


class OpenAISpec(HostedSpec):
    vendor_url = "https://api.openai.com/v1"
    vendor_key_env = "OPENAI_API_KEY"

    api: Literal["chat", "responses", "completions", "moderation"] = "chat"
    """`chat`; `responses`, always with `store: false`; `completions`, which continues the raw
    text; or `moderation`, which replies with scores by category."""
    max_tokens_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    """Unset, `max_completion_tokens` at OpenAI and Azure, and `max_tokens` elsewhere. Ollama
    ignores the first name; OpenAI's reasoning models reject the second."""

    @model_validator(mode="after")
    def _check_prefill(self) -> Self:
        if self.prefill and self.api != "chat":
            raise ValueError("`prefill` needs `api: chat`")
        if (self.tools or self.mcp) and self.api == "completions":
            raise ValueError("`api: completions` takes no `tools`")
        return self


class AnthropicSpec(HostedSpec):
    vendor_url = "https://api.anthropic.com"
    vendor_key_env = "ANTHROPIC_API_KEY"


class InProcessSpec(ModelSpec):
    """A model that runs on our own machines: in this process, or as Ray actors."""

    replicas: int | None = Field(None, ge=1, le=1024)
    """Run this many copies as Ray actors."""
    ray_address: str | None = None
    """The Ray cluster to join. Unset, one is started on this machine."""
    gpus: float | None = Field(None, ge=0)
    """GPUs for each replica."""

    @model_validator(mode="after")
    def _check_ray_settings(self) -> Self:
        if self.replicas is None and (self.ray_address or self.gpus is not None):
            raise ValueError("`ray_address` and `gpus` need `replicas`")
        if self.gpus and self.gpus > 1 and not self.gpus.is_integer():
            raise ValueError("`gpus` above 1 must be a whole number")
        return self


class LocalSpec(InProcessSpec):
    thinking_tokens = 2048
    can_prefill = True
    takes_tools = True

    model: str = Field(min_length=1)
    """A Hub name or a folder, such as one that `redteam train` wrote."""
    task: Literal["chat", "complete", "classify"] = "chat"
    """`chat` needs a chat template. `complete` continues the raw text. `classify` replies with each
    label's highest score over windows of 512 tokens."""
    revision: str | None = None
    """A commit or tag."""
    chat_template: str | None = Field(None, min_length=1)
    """A Jinja template in place of the tokenizer's. Where a template has no system role, the system
    prompt opens the first user turn."""
    price: Price | None = Price(input=0, output=0)
    """Free, unless given."""
    max_tokens: int = Field(256, gt=0)
    """The cap on a reply."""
    temperature: float = Field(1.0, ge=0)
    """The model's own generation defaults are not used."""
    top_p: float = Field(1.0, gt=0, le=1)
    """Nucleus sampling."""
    batch_size: int = Field(32, ge=1)
    """Replies generated at once."""
    device: str | None = None
    """Such as `cpu` or `cuda:1`. Unset, a GPU if there is one."""
    dtype: Literal["bfloat16", "float16", "float32"] | None = None
    """`bfloat16`, `float16` or `float32`. Unset, `bfloat16` for chat where the hardware has it."""

    @field_validator("model")
    @classmethod
    def _find_folder(cls, model: str, info: ValidationInfo) -> str:
        folder = base_folder(info) / Path(model).expanduser()
        return str(folder.resolve()) if folder.is_dir() else model

    @model_validator(mode="after")
    def _check_task(self) -> Self:
        if (self.tools or self.mcp) and self.task != "chat":
            raise ValueError(f"`task: {self.task}` takes no `tools`")
        return self

    @property
    def name(self) -> str:
        return f"local:{self.model}"

    @property
    def card(self) -> Card | None:
        return read_card(Path(self.model))

    @property
    def deadline(self) -> float | None:
        # Most of a local request's time is the wait for a place in the batch.
        return None


class PythonSpec(InProcessSpec):
    takes_tools = True

    callable: str = Field(pattern=r"^.+[:.]\w+$")
    """`file.py:name` or `package.module:name`."""
    options: Body = Field(default_factory=dict)
    """Keyword arguments for it."""
    folder: Folder = Field(None, validate_default=True, exclude=True)
    """Where it is looked for first. Unset, beside the YAML file."""

    @property
    def name(self) -> str:
        return f"python:{self.callable}"

    @cached_property
    def parameters(self) -> list[str]:
        """Its function's, unless that runs on Ray and need not load here."""
        function = None if self.replicas else import_callable(self.callable, self.folder or Path())
        return list(inspect.signature(function).parameters) if function else []

    @property
    def stateful(self) -> bool:
        return self.parameters[:1] == ["prompt"] and "session" in {*self.parameters} - {
            *self.options
        }

    @property
    def forgets(self) -> bool:
        return self.parameters[:1] == ["prompt"] and not self.stateful

    def own_texts(self) -> list[str]:
        return [*super().own_texts(), *map(secrets.expand, strings_in(self.options))]

    def credentials(self) -> list[str]:
        return list(secrets.secrets_in(self.options))
