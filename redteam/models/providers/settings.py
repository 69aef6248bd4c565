"""The settings of models behind OpenAI's and Anthropic's protocols."""

import ipaddress
import os
from typing import Annotated, Any, ClassVar, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    BeforeValidator,
    Field,
    field_validator,
    model_validator,
)

from redteam.core.attachment import Attachment
from redteam.models.fields import (
    Body,
    Headers,
    Tls,
    Url,
    as_list,
)
from redteam.models.keys import secrets
from redteam.models.providers.clouds import BEDROCK_KEY, Cloud, cloud_url
from redteam.models.spec import ModelSpec, values_sent


class HostedSpec(ModelSpec):
    """A model behind a vendor's protocol."""

    takes_tools = True
    can_prefill = True
    is_bare = True
    may_refuse_fields = True
    thinking_tokens = 8192
    vendor_url: ClassVar[str]
    vendor_key_env: ClassVar[str]

    model: str = Field(min_length=1)
    """The provider's name for it."""
    base_url: Annotated[tuple[Url, ...], BeforeValidator(as_list)] = ()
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

    @property
    def can_be_cooled(self) -> bool:
        return self.temperature is None

    @property
    def chosen_urls(self) -> tuple[str, ...]:
        return () if self.at_vendor else self.urls

    @property
    def sends_a_key(self) -> bool:
        return bool(self.api_key_env or (self.base_url and self.cloud))

    def possible_keys(self) -> list[str]:
        return values_sent(self.headers, self.urls)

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
        if self.accepts and self.api == "moderation":
            raise ValueError("`api: moderation` takes no `accepts`")
        return self

    @property
    def chats(self) -> bool:
        return self.api != "completions"

    @property
    def weights_name(self) -> str:
        return self.model

    @property
    def is_self_hosted(self) -> bool:
        return all(map(_is_nearby, self.urls))

    def as_classifier(self) -> Self:
        return self.model_copy(update={"api": "moderation"})


class AnthropicSpec(HostedSpec):
    vendor_url = "https://api.anthropic.com"
    vendor_key_env = "ANTHROPIC_API_KEY"

    def takes(self, attachment: Attachment) -> bool:
        """Its API takes a file only as a PDF or as plain text."""
        is_known = attachment.format in ("image", "pdf") or attachment.is_text
        return is_known and super().takes(attachment)


def _is_nearby(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_private
    except ValueError:
        return "." not in host or host.endswith((".local", ".internal"))
