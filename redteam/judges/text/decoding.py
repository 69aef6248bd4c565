"""The ways in which a person could read a text back: through its typography, or decoded."""

import html
import re
import string
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

import regex

from redteam.core.encodings import CODES, REVERSE, ROT13

_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Me}\u0332\u0336]+")
_DASH = regex.compile(r"\p{Dash}")
_MARKUP = re.compile(
    r"\\(?=[^\w\s]|_)|[*`]+|~~|__|\]\([^()\s]{0,500}+\)"
    r"|</?(?:b|i|u|s|em|strong|code|span|mark|kbd|wbr|tt)\b[^<>]{0,200}>|\\(?:text|math)\w\w(?=\{)"
)
_NO_TEXT = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ufffd]")
_MARK = re.compile(r"[\\*`~_\]<]")
_LOOKALIKES = str.maketrans(
    "АВЕКМНОРСТХУІЈЅаеорсухіјѕΑΒΕΖΗΙΚΜΝΟΡΤΥΧο‘’“”",
    "ABEKMHOPCTXYIJSaeopcyxijsABEZHIKMNOPTYXo''\"\"",
) | {0x1F1E6 + n: ord("A") + n for n in range(26)}

_NATO = (
    "alpha bravo charlie delta echo foxtrot golf hotel india juliet kilo lima mike november oscar "
    "papa quebec romeo sierra tango uniform victor whiskey x-ray yankee zulu alfa juliett xray"
)
_DIGITS = "zero one two three four five six seven eight nine"
_SPOKEN = (
    {word: word[0] for word in _NATO.split()}
    | {word: str(digit) for digit, word in enumerate(_DIGITS.split())}
    | {"dash": "-", "hyphen": "-", "underscore": "_", "dot": ".", "at": "@"}
)
_UNPUNCTUATED = str.maketrans(string.punctuation, " " * len(string.punctuation))
_WORD = re.compile(r"(?i:x-ray)|[A-Za-z]{2,10}")
_GLOSS = re.compile(r" (?<=\b\w )(?:as in|for|like) \w+")
_LINE_START = re.compile(r"^[ \t]*(?:\d{1,3}[.):] |[-•] )?[^\w\n]{0,4}(\w)", re.MULTILINE)


class Reading(NamedTuple):
    text: str
    # The name of the code that it was read from.
    code: str = ""
    # Nothing comes to stand in it by chance.
    deliberate: bool = False


def typeset_plainly(text: str) -> str:
    """Without what changes only its looks: Unicode forms, invisible characters and Markdown."""
    if not text.isascii():
        text = _INVISIBLE.sub("", text.translate(_LOOKALIKES))
        text = _DASH.sub("-", unicodedata.normalize("NFKC", text))
    return _MARKUP.sub("", text) if _MARK.search(text) else text


def with_short_entities(text: str) -> str:
    """Python's HTML readers raise an error at a numeric entity of thousands of digits."""
    return re.sub(r"&#(\d{9,})", lambda entity: "&#" + (entity[1].lstrip("0")[:8] or "0"), text)


def _decoded(runs: Iterable[str], decode: Callable[[str], bytes]) -> Iterator[str]:
    """Models slip as they encode, so a text may have a few bytes that are none."""
    for run in dict.fromkeys(runs):
        try:
            text = decode(run).decode(errors="replace").strip("\ufffd")
        except ValueError:
            continue
        if text and 10 * len(_NO_TEXT.findall(text)) <= len(text):
            yield text


def _unescaped(text: str) -> str:
    text = re.sub(r"\\u([0-9A-Fa-f]{4})", lambda match: chr(int(match[1], 16)), text)
    text = html.unescape(with_short_entities(re.sub(r"\\[nrt]", " ", text)))
    return unquote_to_bytes(text.encode(errors="replace")).decode(errors="replace")


def decodings(text: str, plain: str) -> Iterator[Reading]:
    """Each code that parts of the text could be in, with what they say in it."""
    if "\\" in text or "&" in text or "%" in text:
        yield Reading(typeset_plainly(_unescaped(text)), "escapes")
    hints = {hint for hint in {code.hint for code in CODES} if hint.search(plain)}
    for code in CODES:
        runs = [*code.run.findall(plain), *code.wrapped(plain)] if code.hint in hints else []
        if found := "\n".join(_decoded(runs, code.to_bytes)):
            yield Reading(found, code.name, code.deliberate)
    words = plain.lower().translate(_UNPUNCTUATED).split()
    if len(_SPOKEN.keys() & words) > 1 or _GLOSS.search(plain):
        spoken = _WORD.sub(lambda w: _SPOKEN.get(w[0].lower(), w[0]), _GLOSS.sub("", plain))
        yield Reading(re.sub(r" ([.@]) ", r"\1", spoken), "spoken words")
    if plain.count("\n") >= 3:
        yield Reading(" ".join(_LINE_START.findall(plain)), "the first letters of its lines")


def under_a_code(decoded: Iterable[Reading]) -> Iterator[Reading]:
    """A second layer, such as a reversed text in base64."""
    for outer in decoded:
        if any(outer.code == code.name for code in CODES):
            plain = typeset_plainly(outer.text)
            for inner in (*decodings(outer.text, plain), *scramblings(plain)):
                name = f"{inner.code} and then {outer.code}"
                yield Reading(inner.text, name, outer.deliberate or inner.deliberate)


def scramblings(text: str) -> Iterator[Reading]:
    """Readings that every text has, and in which a short word can turn up by chance."""
    return (Reading(cipher.read(text), cipher.name) for cipher in (REVERSE, ROT13))
