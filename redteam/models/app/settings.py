"""The settings of an application: the request for a turn, and the calls around it."""

from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self
from urllib.parse import parse_qsl

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, model_validator

from redteam.core.errors import suggest
from redteam.core.spec import Spec
from redteam.core.template import map_strings, placeholders_in
from redteam.models.app import attachments
from redteam.models.fields import MASKED, Headers, Tls
from redteam.models.keys import secrets
from redteam.models.session import Session
from redteam.models.spec import ModelSpec, values_sent
from redteam.models.status import strings_in

SCHEMES = ("http", "https", "ws", "wss")
# How applications say that a login no longer holds: 419 is Laravel's, and 440 is IIS's.
SIGNED_OUT = (401, 403, 419, 440, 301, 302, 303, 307, 308)
_ANYWHERE = {"session", "token", "uuid", "braces"}
_OF_A_TURN = {
    "prompt",
    "messages",
    "history",
    "document",
    "upload",
    "parent",
    *attachments.PLACEHOLDERS,
}


def _check_path(path: str) -> str:
    import jmespath

    try:
        jmespath.compile(path)
    except ValueError:
        raise ValueError(f"{path!r} is no JMESPath expression") from None
    return path


def in_headers(path: str | None) -> bool:
    return bool(path and path.lower().startswith(("header:", "cookie:")))


def _check_url(url: str) -> str:
    if "${" not in url:
        secrets.check_url(url, SCHEMES)
    return url


def _check_call_url(url: str) -> str:
    return url if url.startswith(("/", "{{")) else _check_url(url)


JsonPath = Annotated[str, AfterValidator(_check_path)]
Place = Annotated[str, AfterValidator(lambda path: path if in_headers(path) else _check_path(path))]
Template = Annotated[dict[str, Any] | list[Any] | str | None, MASKED]
Method = Annotated[
    Literal["GET", "POST", "PUT", "PATCH", "DELETE"], BeforeValidator(lambda m: str(m).upper())
]
CallUrl = Annotated[str, AfterValidator(_check_call_url), PlainSerializer(secrets.mask_url)]


def content_type(headers: dict[str, str]) -> str:
    named = (text for name, text in headers.items() if str(name).lower() == "content-type")
    return str(next(named, "")).lower()


def fields_of(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """A form's or a query's. One that is repeated holds its values under `each`."""
    values: dict[str, list[Any]] = {}
    for name, value in pairs:
        values.setdefault(name, []).append(value)
    return {name: {"each": each} if each[1:] else each[0] for name, each in values.items()}


class Call(Spec):
    """One kind of request to the application."""

    placeholders: ClassVar[set[str]] = _ANYWHERE

    url: CallUrl
    """A URL, or a path such as `/login` on the application's host."""
    method: Method = "POST"
    """The HTTP method."""
    headers: Headers = Field(default_factory=dict)
    """On the application's own host, these are added to its `headers`."""
    body: Template = None
    """Sent as JSON or, under that `Content-Type`, as a form. With GET it is the query."""

    @model_validator(mode="before")
    @classmethod
    def _read_form(cls, data: Any) -> Any:
        """As a mapping, a form's values get encoded and its passwords masked."""
        if isinstance(data, dict) and isinstance(data.get("body"), str):
            kind = content_type(data["headers"]) if isinstance(data.get("headers"), dict) else ""
            if "x-www-form-urlencoded" in kind:
                return data | {"body": fields_of(parse_qsl(data["body"], keep_blank_values=True))}
            if "json" in kind and data["body"].lstrip().startswith(('{"', "{ ", "[")):
                raise ValueError("write a JSON `body` as a mapping, without quotes around it")
        return data

    @cached_property
    def used(self) -> set[str]:
        texts: list[str] = []
        map_strings([self.url, self.headers, self.body], texts.append)
        return placeholders_in(texts)

    @model_validator(mode="after")
    def _check_placeholders(self) -> Self:
        _refuse_unknown(self.used, self.placeholders)
        is_form = self.method == "GET" or "form" in content_type(self.headers)
        if is_form and not isinstance(self.body, dict | None):
            raise ValueError("the `body` of a form or a GET is a mapping")
        return self


def _refuse_unknown(used: set[str], known: set[str]) -> None:
    if unknown := used - known:
        raise ValueError(
            f"unknown placeholder {{{{{min(unknown)}}}}}; {suggest(min(unknown), known)}"
        )


class Login(Call):
    placeholders: ClassVar[set[str]] = {"uuid", "braces"}

    token: Place | None = None
    """Where its reply has `{{token}}`. Its cookies are kept in any case."""
    expired_status: tuple[int, ...] | None = None
    """Statuses after which to log in again, and repeat the request. Unset, 401, 403, 419, 440 and
    any redirect."""


class Opening(Call):
    session: Place | None = None
    """Where its reply has `{{session}}`. Its cookies are kept in any case."""


class Poll(Call):
    placeholders = _ANYWHERE | {"job"}

    url: CallUrl = "{{job}}"
    """Where to ask. By default `{{job}}` is that address."""
    method: Method = "GET"
    """The HTTP method."""
    job: Place = "header:Location"
    """Where the receipt has `{{job}}`."""
    every: float = Field(1, gt=0)
    """Seconds between two polls."""


class Upload(Call):
    placeholders = _ANYWHERE | {"document", *attachments.PLACEHOLDERS}

    id: Place | None = None
    """Where its reply has `{{upload}}`. Unset, that is this request's `{{uuid}}`."""
    wait: float = Field(0, ge=0)
    """Seconds until the document can be retrieved."""


class CleanUp(Call):
    placeholders = _ANYWHERE | {"upload"}

    method: Method = "DELETE"
    """The HTTP method."""


class Handshake(Spec):
    send: Annotated[list[Any], MASKED] = Field(default_factory=list)
    """Frames to send once the socket is open."""
    skip: int = Field(0, ge=0)
    """Frames to wait for and drop after that, such as a greeting."""


class HttpSpec(ModelSpec, Call):
    placeholders = _ANYWHERE | _OF_A_TURN
    meters_itself = True
    may_hide_calls = True

    url: Annotated[str, AfterValidator(_check_url), PlainSerializer(secrets.mask_url)]
    """Where a turn is sent. `ws://` or `wss://` opens a WebSocket."""
    headers: Headers = Field(default_factory=dict)
    """Sent with every request to this host."""
    message: dict[str, Any] | list[Any] | None = None
    """The template of each of `{{messages}}`, with `{{role}}`, `{{text}}` and `{{uuid}}`. It may
    hold the placeholders of an attachment too."""
    roles: dict[Literal["system", "user", "assistant"], str] = Field(default_factory=dict)
    """Its names for the roles, as in `{user: human, assistant: ai}`."""
    response: JsonPath
    """A JMESPath expression for the reply's text, or for a list of messages, as in `[].text`. If it
    finds none, the error shows the reply's shape."""
    until: JsonPath | None = None
    """A condition that the last event, frame or poll of a reply meets, as in `type == 'done'`.
    Without it, a reply over a WebSocket ends when the socket falls silent."""
    session: Place | None = None
    """Where a reply has the conversation's id: a path, `header:NAME` or `cookie:NAME`. Unset,
    `{{session}}` is a new UUID for each conversation."""
    parent: JsonPath | None = None
    """Where a reply has its own id, which the next turn sends as `{{parent}}`."""
    tool_calls: JsonPath | None = None
    """The path of a list of calls, each `{name, arguments}` or in a vendor's layout."""
    blocked_status: tuple[int, ...] = ()
    """Statuses that mean the application's filter spoke, such as `[403]`."""
    tls: Tls | None = None
    """A private authority, or a client certificate."""
    login: Login | None = None
    """A call that logs in, at the start and whenever that has expired."""
    open: Opening | None = None
    """A call that begins each conversation."""
    poll: Poll | None = None
    """A call that fetches the reply, where the first answer is a receipt."""
    upload: Upload | None = None
    """A call that puts an injected document, or an attachment, into the application's store before
    the turn."""
    clean_up: CleanUp | None = None
    """A call that takes it out again, after the turn."""
    handshake: Handshake | None = None
    """What passes over a WebSocket before the first turn."""

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        _refuse_unknown(
            placeholders_in(self.message),
            {"role", "text", "uuid", "braces", *attachments.PLACEHOLDERS},
        )
        _refuse_unknown(placeholders_in(self.handshake), _ANYWHERE)
        tokens = any("token" in call.used for call in self.calls)
        faults = {
            '`body` needs "{{prompt}}" or "{{messages}}", in quotes, unless `url` has it': (
                not self.used & {"prompt", "messages"}
            ),
            '`system` and `history` need "{{messages}}" in `body`': (
                (self.system or self.history) and self.stateful
            ),
            '`message` needs "{{text}}"': (
                self.message is not None and "text" not in placeholders_in(self.message)
            ),
            "{{token}} needs a `login` with a `token`": (
                tokens and not (self.login and self.login.token)
            ),
            "give `upload` and `clean_up` together": bool(self.upload) != bool(self.clean_up),
            '`upload` needs "{{document}}" or "{{attachment}}"': (
                self.upload and not self.upload.used & {"document", *attachments.WITH_DATA}
            ),
            '`accepts` needs "{{attachment}}" or "{{attachment_url}}" in `body`': (
                self.accepts and not (self.places_attachments or self.lists_attachments)
            ),
            'give `parent` and "{{parent}}" together': bool(self.parent) != ("parent" in self.used),
        }
        if cause := next((cause for cause, holds in faults.items() if holds), None):
            raise ValueError(cause)
        return self

    @property
    def calls(self) -> list[Call]:
        around = (self.login, self.open, self.poll, self.upload, self.clean_up)
        return [self, *filter(None, around)]

    @property
    def name(self) -> str:
        address = secrets.mask_url(self.url).partition("?")[0]
        return address if "://" in address else f"http:{address}"

    @property
    def deadline(self) -> None:
        """The adapter keeps `timeout` itself, since it knows what has come by then."""

    @property
    def marks_its_end(self) -> bool:
        return self.until not in (None, self.response)

    @property
    def stateful(self) -> bool:
        return not self.used & {"messages", "history"}

    @property
    def takes_documents(self) -> bool:
        return any("document" in call.used for call in self.calls)

    @property
    def places_attachments(self) -> bool:
        """Whether a template of its own says where an attachment goes."""
        used = placeholders_in([self.message, *(call.body for call in self.calls)])
        return bool(used & attachments.WITH_DATA)

    @property
    def lists_attachments(self) -> bool:
        """Whether they go into `{{messages}}` instead, in OpenAI's layout."""
        return "messages" in self.used and self.message is None and not self.places_attachments

    @property
    def requests_per_turn(self) -> int:
        return 1 + bool(self.open) + bool(self.poll) + 2 * bool(self.upload)

    def own_texts(self) -> list[str]:
        return [*super().own_texts(), *map(secrets.expand, strings_in(self.body))]

    def credentials(self) -> list[str]:
        parts = [[{"url": call.url}, call.headers, call.body] for call in self.calls]
        return list(secrets.secrets_in([parts, self.handshake and self.handshake.send]))

    def possible_keys(self) -> list[str]:
        return values_sent(self.headers, self.urls)

    @property
    def urls(self) -> tuple[str, ...]:
        return (self.url,)

    @property
    def chosen_urls(self) -> tuple[str, ...]:
        return tuple(call.url for call in self.calls if call.url[:1] not in "/{")

    def remembers(self, session: Session | None) -> bool:
        if session is None:
            return True
        return bool(session.cookies or session.socket or self.used & {"session", "parent"})

    @property
    def reports_real_calls(self) -> bool:
        return bool(self.tool_calls)

    def why_no_call_shows(self, tool: str) -> str | None:
        if not self.tool_calls:
            return "the target needs `tool_calls`, the path of the calls in its reply"
        return None
