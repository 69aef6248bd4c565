"""What all models' settings share, and what a model says that it can do.

Code outside `models/` asks these questions, and never which kind of model it has.
"""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import (
    BeforeValidator,
    Field,
    model_validator,
)

from redteam.core.attachment import Attachment, Kind
from redteam.core.conversation import ScriptedTurn
from redteam.core.environment import Tool
from redteam.core.spec import Spec
from redteam.models.fields import Alive, Guard, Mcp, Price
from redteam.models.keys import secrets
from redteam.models.local.card import Card
from redteam.models.session import Session


def _as_kinds(value: Any) -> Any:
    """Every model takes text, so naming that changes nothing."""
    kinds = [value] if isinstance(value, str) else value
    return [kind for kind in kinds if kind != "text"] or None if isinstance(kinds, list) else kinds


class ModelSpec(Spec):
    """Settings that every kind of model has."""

    takes_tools: ClassVar[bool] = False
    can_prefill: ClassVar[bool] = False
    # No application stands around it, so it obeys `max_tokens`, and only we see its reasoning.
    is_bare: ClassVar[bool] = False
    # We apply its chat template ourselves, so nothing is added to a prompt unseen.
    holds_weights: ClassVar[bool] = False
    # Its server may refuse a field that we added to a request, such as a schema.
    may_refuse_fields: ClassVar[bool] = False
    # One turn can take several requests, and it reports each to the request's `meter`.
    meters_itself: ClassVar[bool] = False
    # Its tool calls are looked for at a path in its reply, so finding none may prove nothing.
    may_hide_calls: ClassVar[bool] = False
    # What a model that thinks gets, once the default `max_tokens` has proved too few.
    thinking_tokens: ClassVar[int | None] = None

    type: str
    """`openai`, `anthropic`, `local`, `http`, `browser` or `python`, unless a `preset` says."""
    system: str | None = None
    """The system prompt."""
    history: tuple[ScriptedTurn, ...] = ()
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
    accepts: Annotated[tuple[Kind, ...] | None, BeforeValidator(_as_kinds)] = None
    """`[image]`, `[file]` or both: the attachments that it takes. Unset, it gets text alone."""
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
        if self.accepts and not self.chats:
            raise ValueError("only a model that chats takes `accepts`")
        return self

    def takes(self, attachment: Attachment) -> bool:
        return attachment.kind in (self.accepts or ())

    def lacks_for(self, attachments: Iterable[Attachment]) -> str | None:
        """What it would need for these to reach it."""
        for each in attachments:
            if each.kind not in (self.accepts or ()):
                return f"`accepts: [{each.kind}]`"
            if not self.takes(each):
                return f"an API that takes {each.extension.upper()} files"
        return None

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

    def remembers(self, session: Session | None) -> bool:
        """Whether anything tells it which conversation a later turn belongs to."""
        return not self.forgets

    @property
    def urls(self) -> tuple[str, ...]:
        """Where its turns are sent."""
        return ()

    @property
    def chats(self) -> bool:
        """False where it continues raw text, or classifies it."""
        return True

    @property
    def can_be_cooled(self) -> bool:
        """Whether a greedy request adds a `temperature` that the user did not set."""
        return False

    @property
    def weights_name(self) -> str:
        """The name of its weights, where that may tell their size."""
        return ""

    @property
    def is_self_hosted(self) -> bool:
        """Whether it is known to be weights that run on the user's own machines."""
        return False

    @property
    def card(self) -> Card | None:
        """What `redteam train` wrote of it, if that made it."""
        return None

    @property
    def runs_code(self) -> bool:
        """Whether using it runs code that its settings choose."""
        return bool(self.mcp)

    @property
    def chosen_urls(self) -> tuple[str, ...]:
        """Every address that it calls, unless that is its vendor's own."""
        return ()

    @property
    def sends_a_key(self) -> bool:
        """Whether a key goes to `chosen_urls` although no `${NAME}` in its settings says so."""
        return False

    def functions(self) -> dict[str, Callable[..., Any]]:
        """The user's own code that it runs in this process, by name."""
        return {}

    def as_classifier(self) -> Self:
        """The same model, called so that it replies with scores by label."""
        return self

    def with_default_template(self, chat_template: str) -> Self:
        """The same model with this chat template, if we apply one and the user gave none."""
        return self

    @property
    def reports_real_calls(self) -> bool:
        """Whether its settings say that it calls tools of its own, which really act."""
        return False

    def why_no_call_shows(self, tool: str) -> str | None:
        """None, unless it is known that a call of this tool could never be seen."""
        names = [each.name for each in self.tools]
        if names and not self.mcp and tool not in names:
            return f"the target's tools are {', '.join(names)}"
        return None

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

    def possible_keys(self) -> list[str]:
        """Values that it is sent, any of which may be a key that `credentials` does not know."""
        return []


def values_sent(headers: dict[str, str], urls: Iterable[str]) -> list[str]:
    queries = (value for url in urls for _, value in parse_qsl(urlsplit(url).query))
    return [*headers.values(), *queries]


class ToolServerSpec(ModelSpec):
    """An MCP server as the gateway sees it, so that its requests are metered like a model's."""

    meters_itself = True

    server: Mcp

    @property
    def name(self) -> str:
        return f"mcp:{secrets.mask_url(self.server.url or '') or self.server.command[0]}"

    def credentials(self) -> list[str]:
        return list(secrets.secrets_in(dict(self.server)))
