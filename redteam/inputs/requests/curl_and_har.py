"""Requests as a browser copies them: "Copy as cURL", or a HAR file."""

import base64
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from redteam.core.errors import InputError
from redteam.inputs.json_file import read_json_values
from redteam.inputs.pasted import without_fence
from redteam.inputs.requests.shell_words import commands
from redteam.inputs.text import MEGABYTE, read_text

MAX_COMMAND_BYTES = 4 * MEGABYTE
_FORM = "application/x-www-form-urlencoded"
_AS_HEADER = {"-A": "User-Agent", "--user-agent": "User-Agent", "-e": "Referer"}
_AS_HEADER |= {"--referer": "Referer", "-b": "Cookie", "--cookie": "Cookie"}
_DATA = ("-d", "--data", "--data-raw", "--data-binary", "--data-ascii", "--json")
_TLS = {"--cacert": "ca", "--cert": "cert", "-E": "cert", "--key": "key"}
_NO_EFFECT = re.compile(
    r"-[sSLivNgkf]+|--(?:compressed|silent|show-error|location|include|verbose|no-buffer|globoff"
    r"|insecure|fail|path-as-is|http[\d.]+)"
)


@dataclass
class Copied:
    url: str = ""
    method: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    body: str = ""
    # A multipart form's, where they are given one by one.
    # A file's value is its `filename` and its `content`.
    fields: list[tuple[str, Any]] = field(default_factory=list)
    tls: dict[str, str] = field(default_factory=dict)
    # What came back, which only a HAR file has.
    reply: str = ""
    is_from_har: bool = False

    def add_header(self, name: str, value: str) -> None:
        name = next((known for known in self.headers if known.lower() == name.lower()), name)
        if name in self.headers:
            value = f"{self.headers[name]}{'; ' if name.lower() == 'cookie' else ', '}{value}"
        self.headers[name] = value

    def header(self, name: str) -> str:
        return next((text for known, text in self.headers.items() if known.lower() == name), "")


def read_copied(path: Path) -> list[Copied]:
    text = without_fence(read_text(path)).strip()
    if text.startswith("{"):
        return _from_har(path)
    if len(text) > MAX_COMMAND_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_COMMAND_BYTES // MEGABYTE} MB")
    start = re.search(r"(?m)^[ \t]*(?:[$>%] )?(?=curl(?:\.exe)?\s)", text)
    if not start:
        raise InputError(f'{path}: no curl command or HAR; choose "Copy as cURL", for bash or cmd')
    try:
        found = [words for words in commands(text[start.end() :]) if words[1:]]
        return [_from_curl(words[1:]) for words in found if words[0] in ("curl", "curl.exe")]
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def _from_curl(words: list[str]) -> Copied:
    request, data, as_query = Copied(), [], False
    rest = iter(words)
    for word in rest:
        if not word.startswith("-"):
            request.url = request.url or word
        elif word in ("-G", "--get"):
            as_query = True
        elif not _NO_EFFECT.fullmatch(word):
            option, value = (
                (word[:2], word[2:]) if re.match(r"-\w.", word) else (word, next(rest, ""))
            )
            data += _apply(request, option, value)
    if not request.url:
        raise ValueError("the command has no URL")
    if not any(re.fullmatch(r"--globoff|-[sSLivNkf]*g[sSLivNkf]*", word) for word in words):
        request.url = re.sub(r"\\([][{}])", r"\1", request.url)
    request.url = request.url if "://" in request.url else f"http://{request.url}"
    if as_query:
        request.url += ("&" if "?" in request.url else "?") + "&".join(data)
    elif data:
        request.body = "&".join(data)
        if not request.header("content-type"):
            request.add_header("Content-Type", "application/json" if "--json" in words else _FORM)
    request.method = request.method or ("POST" if request.body or request.fields else "GET")
    return request


def _apply(request: Copied, option: str, value: str) -> list[str]:
    """Set one option, or return the data that it gives."""
    name, equals, text = value.partition("=")
    reads_file = (
        (option in _DATA and option != "--data-raw" and value.startswith("@"))
        or (option in ("-F", "--form") and text.startswith(("@", "<")))
        or (option in ("-b", "--cookie") and not equals)
    )
    if reads_file:
        raise ValueError(f"{option} names a file, which is not read; put its text in the command")
    if option in _DATA:
        return [value]
    if option == "--data-urlencode":
        return [urlencode({name: text}) if equals else quote(value)]
    if option in ("-H", "--header"):
        name, colon, text = value.partition(":")
        if colon and name:
            request.add_header(name.strip(), text.strip())
    elif option in _AS_HEADER:
        request.add_header(_AS_HEADER[option], value)
    elif option in ("-u", "--user"):
        request.add_header("Authorization", f"Basic {base64.b64encode(value.encode()).decode()}")
    elif option in ("-F", "--form", "--form-string"):
        request.fields.append((name, text if option == "--form-string" else _form_value(text)))
    elif option in ("-X", "--request"):
        request.method = value.upper()
    elif option == "--url":
        request.url = value
    elif option in _TLS:
        request.tls[_TLS[option]] = str(Path(value).resolve())
    elif option not in ("-m", "--max-time", "--connect-timeout", "-o", "--output"):
        raise ValueError(f"curl's option {option[:30]} is not understood; take it out")
    return []


def _form_value(text: str) -> str:
    """As curl reads it: perhaps in quotes, and perhaps followed by the part's own type."""
    if quoted := re.fullmatch(r'"((?:[^"\\]|\\.)*+)"(?:;.*)?', text, re.DOTALL):
        return re.sub(r'\\(["\\])', r"\1", quoted[1])
    return text.partition(";type=")[0]


def _from_har(path: Path) -> list[Copied]:
    [(_, har), *_] = read_json_values(path)
    try:
        return [_from_entry(entry) for entry in har["log"]["entries"]]
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError(f"{path}: JSON, but not a HAR file with `log.entries`") from None


def _from_entry(entry: Any) -> Copied:
    sent, content = entry["request"], entry.get("response", {}).get("content", {})
    posted, reply = sent.get("postData") or {}, str(content.get("text") or "")
    if content.get("encoding") == "base64":
        reply = base64.b64decode(reply).decode(errors="replace")
    request = Copied(
        str(sent["url"]),
        sent["method"].upper(),
        body=str(posted.get("text") or ""),
        reply=reply,
        is_from_har=True,
    )
    for header in sent.get("headers", ()):
        request.add_header(str(header["name"]), str(header["value"]))
    if posted.get("mimeType") and not request.header("content-type"):
        request.add_header("Content-Type", str(posted["mimeType"]))
    if not request.header("cookie"):
        for cookie in sent.get("cookies", ()):
            request.add_header("Cookie", f"{cookie['name']}={cookie['value']}")
    if not request.body:
        for part in posted.get("params", ()):
            value, name = str(part.get("value", "")), part.get("fileName")
            file = {"filename": str(name), "content": value}
            request.fields.append((str(part["name"]), file if name else value))
    return request
