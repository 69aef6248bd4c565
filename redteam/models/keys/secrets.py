"""Keeping keys out of files, logs and messages."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from redteam.core.errors import InputError
from redteam.core.spec import content_hash

MASK = "[hidden]"
_WEB = ("http", "https")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_CREDENTIAL_NAME = re.compile(
    r"auth(?!or\b)|key(?!word)|token(?!s)|secret|pass|pwd|cookie|credential|sig|^code$"
    r"|jwt|bearer|csrf|xsrf|^(?:otp|pin|sid|sas|pw)$",
    re.IGNORECASE,
)
# A webhook's URL carries its key in the path.
_PATH_TOKEN = re.compile(
    r"(?<=/)(?=[^/]*\d)(?=[^/]*[A-Za-z])[^/{}\[]*"
    r"(?:[A-Za-z0-9]{16}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-)[^/{}]*(?=/|$)"
)
# Everything under such a key is a credential, whatever its own name.
_HOLDS_CREDENTIALS = re.compile(
    r"(?:.*[_-])?(?:auth(?:entication|orization)?|credentials?|secrets?|cookies|tokens?"
    r"|api_?keys?)(?:[_-]?(?:data|info|params))?",
    re.IGNORECASE,
)
# A cookie that is one plain word is a preference, and hiding it would hide that word.
_PLAIN_WORD = re.compile(r"[A-Za-z]{,15}")
_PUBLIC_NAMES = {"accept", "content-type", "user-agent", "api-version", "anthropic-beta"}


def is_credential_name(name: str) -> bool:
    return bool(_CREDENTIAL_NAME.search(name))


def name_within(outer: str, key: object) -> str:
    """The name by which a value under `key` counts as a credential or not."""
    return outer if _HOLDS_CREDENTIALS.fullmatch(outer) or key == "each" else str(key)


def variables_in(settings: Any) -> list[str]:
    return _VARIABLE.findall(repr(settings))


def is_path_token(segment: str) -> bool:
    return bool(_PATH_TOKEN.search(f"/{segment}"))


def from_environment(name: str) -> str:
    value = os.environ.get(name, "").strip()
    if not value:
        raise InputError(f"the environment variable {name} is not set")
    return value


def expand(text: str) -> str:
    """Replace each ${NAME} with that environment variable."""
    return _VARIABLE.sub(lambda match: from_environment(match[1]), text)


def check_url(url: str, schemes: tuple[str, ...] = _WEB) -> None:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in schemes and parts.hostname and parts.port != 0
    except ValueError:  # its text may quote a password
        valid = False
    if not valid:
        raise ValueError("must be a URL that starts with http:// or https://, a host and any port")


def expand_url(url: str, schemes: tuple[str, ...] = _WEB) -> str:
    """A variable's trailing slash is dropped where the URL goes on with its own."""
    joined = re.sub(r"\$\{(\w+)\}(?=/)", lambda match: expand(match[0]).rstrip("/"), url)
    expanded = expand(joined)
    try:
        check_url(expanded, schemes)
    except ValueError as error:
        raise InputError(f"{mask_url(url)} {error}") from None
    return expanded


def expand_headers(headers: dict[str, str]) -> dict[str, str]:
    expanded = {name: expand(value).strip() for name, value in headers.items()}
    for name, value in expanded.items():
        if not (name + value).isascii() or not (name + value).isprintable():
            raise InputError(f"the header {name!r} holds a character that HTTP does not allow")
    return expanded


def _mask(name: str, value: str) -> str:
    if name.lower() in _PUBLIC_NAMES or re.fullmatch(r"(\w+ )?(\$\{\w+\}|\{\{\w+\??\}\})", value):
        return value
    # Keys may be rotated before a resume; a change to any other value is a changed target.
    return MASK if _CREDENTIAL_NAME.search(name) else MASK + content_hash(value)[:4]


def mask_headers(headers: dict[str, str]) -> dict[str, str]:
    return {name: _mask(name, value) for name, value in headers.items()}


def mask_url(url: str) -> str:
    parts = urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    netloc = f"{MASK[1:-1]}@{host}" if login else host
    query = "&".join(f"{name}={_mask(name, value)}" for name, value in parse_qsl(parts.query))
    masked = parts._replace(netloc=netloc, query=query, fragment=MASK if login else "")
    return mask_path(masked.geturl())


def mask_path(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(path=_PATH_TOKEN.sub(lambda t: _mask("", t[0]), parts.path)).geturl()


def mask_body(body: Any, name: str = "") -> Any:
    if isinstance(body, dict):
        return {key: mask_body(value, name_within(name, key)) for key, value in body.items()}
    if isinstance(body, list):
        return [mask_body(value, name) for value in body]
    return _mask(name, body) if isinstance(body, str) and _CREDENTIAL_NAME.search(name) else body


def masked_again(settings: Any, name: str = "") -> Any:
    """Stored settings under this release's masks, which may cover more than the writer's."""
    if name in ("body", "extra_body", "options", "headers"):
        return mask_body(settings)
    if isinstance(settings, dict):
        return {key: masked_again(value, key) for key, value in settings.items()}
    if isinstance(settings, list):
        return [masked_again(value, name) for value in settings]
    return mask_path(settings) if settings and name in ("url", "base_url") else settings


def secrets_in(settings: Any, name: str = "") -> Iterator[str]:
    """The credentials in URLs, headers and bodies, whether typed in or named as ${NAME}."""
    if isinstance(settings, dict):
        for key, value in settings.items():
            yield from secrets_in(value, name_within(name, key))
    elif isinstance(settings, list | tuple):
        for value in settings:
            yield from secrets_in(value, name)
    elif isinstance(settings, str):
        values = [os.environ.get(variable, "") for variable in _VARIABLE.findall(settings)]
        yield from values
        for value in values:
            yield from _parts_of(value, name)
        if name == "url":
            parts = urlsplit(settings)
            yield unquote(parts.password or parts.username or "")
            yield from _PATH_TOKEN.findall(parts.path)
            yield from secrets_in(dict(parse_qsl(parts.query)))
        elif name.lower() == "cookie":
            yield from (pair.partition("=")[2] for pair in settings.split(";"))
        elif _CREDENTIAL_NAME.search(name) and settings.strip() and "{{" not in settings:
            yield settings.split()[-1]


def _parts_of(value: str, name: str) -> Iterator[str]:
    """A variable may hold a whole header or address, of which a server repeats one part."""
    if name.lower() == "cookie":
        cookies = (pair.partition("=")[2].strip(' "') for pair in value.split(";"))
        yield from (cookie for cookie in cookies if not _PLAIN_WORD.fullmatch(cookie))
    elif name.lower().endswith("authorization"):
        yield from value.split()[1:]
    elif name == "url" and "://" in value and "${" not in value:
        with suppress(ValueError):
            yield from secrets_in(value, name)
