"""The values that a model's settings hold, such as an address, a price or a tool."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    ValidationInfo,
    model_validator,
)

from redteam.core.spec import Spec, base_folder
from redteam.models.keys import secrets


def _check_url(url: str) -> str:
    if "${" not in url:  # otherwise it is checked once the variables are read
        secrets.check_url(url)
    return url


def _beside_the_file(path: Path | None, info: ValidationInfo) -> Path:
    return (base_folder(info) / (path or Path()).expanduser()).resolve()


def as_list(value: Any) -> Any:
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
Strings = Annotated[tuple[str, ...], BeforeValidator(as_list)]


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
