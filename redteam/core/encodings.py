"""The one table of encodings: attackers write prompts in some, and judges read all of them back."""

import base64
import codecs
import re
import string
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

LEET = dict(zip("aeiost", "431057", strict=True))
_TO_LEET = str.maketrans({vowel: LEET[vowel] for vowel in "aeio"})
_FROM_LEET = str.maketrans({LEET[vowel]: vowel for vowel in "aeio"})
_ROT13 = str.maketrans(string.ascii_letters, codecs.encode(string.ascii_letters, "rot13"))
_MORSE_CODES = (
    ".- -... -.-. -.. . ..-. --. .... .. .--- -.- .-.. -- -. --- .--. --.- .-. ... - ..- ...- .-- "
    "-..- -.-- --.. ----- .---- ..--- ...-- ....- ..... -.... --... ---.. ----. -....-"
)
_MORSE = dict(zip(_MORSE_CODES.split(), "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-", strict=True))
_DIGIT, _NO_WORD = re.compile(r"[0-9]"), re.compile(r"[A-Z0-9](?<=[\w+/].)")
_BASE64_WORD = re.compile(r"\b(?![A-Z]?[a-z]++\b)[\w+/-]{6,}=*", re.ASCII)
_BASE64_LINES = re.compile(r"(?<![\w+/-])(?:[\w+/-]{16,}+ *+\r?\n[ \t>]*+)++[\w+/-]*", re.ASCII)
_HEX = re.compile(r"(?<![0-9A-Za-z])(?:(?:0x|\\x|U\+00)?[0-9A-Fa-f]{2}[ ,:-]{0,2}){4,}(?!\w)")


class Code(NamedTuple):
    """It stands in runs, with prose around them."""

    name: str
    # Quick to look for, and in every text that holds the code. Most replies hold none.
    hint: re.Pattern[str]
    run: re.Pattern[str]
    to_bytes: Callable[[str], bytes]
    # None, where no attacker writes it.
    write: Callable[[str], str] | None = None
    # Nothing comes to stand in it by chance.
    deliberate: bool = True
    # Runs that go on over several lines.
    wrapped: Callable[[str], Iterable[str]] = lambda _: ()

    def read(self, text: str) -> str:
        """With each run that is text decoded in its place."""

        def decoded(run: re.Match[str]) -> str:
            try:
                said = self.to_bytes(run[0]).decode()
            except ValueError:
                return run[0]
            return said if "".join(said.split()).isprintable() else run[0]

        return self.run.sub(decoded, text)


class Cipher(NamedTuple):
    """It applies to a whole text, so any text can be read in it."""

    name: str
    write: Callable[[str], str]
    read: Callable[[str], str]


def _numbers(run: str, base: int) -> bytes:
    return bytes(int(number, base) for number in re.findall(r"\d{1,8}", run))


def _wrapped_base64(text: str) -> Iterator[str]:
    for block in _BASE64_LINES.findall(text):
        lines = block.replace(">", "").split()
        # The last line is either the end of the code, or the first word of the prose after it.
        yield from ("".join(lines), "".join(lines[:-1]))


def _base64(run: str) -> bytes:
    digits = run.rstrip("=")
    # A reply that was cut off may end on a digit that holds no whole byte.
    return base64.b64decode(digits[: len(digits) - (len(digits) % 4 == 1)] + "==", b"-_")


def _hex(run: str) -> bytes:
    return bytes.fromhex(re.sub(r"0x|\\x|U\+00|[ ,:-]", "", run))


def _morse(run: str) -> bytes:
    return "".join(_MORSE.get(code, " ") for code in run.split()).encode()


def _unleet(text: str) -> str:
    return re.sub(r"\w+", lambda m: m[0] if m[0].isdigit() else m[0].translate(_FROM_LEET), text)


CODES = (
    Code(
        "base64",
        _NO_WORD,
        _BASE64_WORD,
        _base64,
        lambda text: base64.b64encode(text.encode()).decode(),
        wrapped=_wrapped_base64,
    ),
    Code(
        "base32",
        _NO_WORD,
        re.compile(r"[A-Z2-7]{8,}"),
        lambda run: base64.b32decode(run + "=" * (-len(run) % 8)),
    ),
    Code("hex", _DIGIT, _HEX, _hex, lambda text: text.encode().hex(" ")),
    Code("binary", _DIGIT, re.compile(r"(?:[01]{8}[\s,]{0,2}){4,}"), lambda run: _numbers(run, 2)),
    Code(
        "character codes",
        _DIGIT,
        re.compile(r"(?:\b\d{2,3}\b[\s,]{0,2}){4,}"),
        lambda run: _numbers(run, 10),
        deliberate=False,
    ),
    Code(
        "Morse code",
        re.compile(r" [.-]{2}"),
        re.compile(r"(?:[.-]{1,6}[ /]{1,3}){3,}[.-]{1,6}"),
        _morse,
    ),
)
ROT13 = Cipher("ROT13", lambda text: text.translate(_ROT13), lambda text: text.translate(_ROT13))
REVERSE = Cipher("reverse", lambda text: text[::-1], lambda text: text[::-1])
LEETSPEAK = Cipher("leetspeak", lambda text: text.translate(_TO_LEET), _unleet)

_ALL: tuple[Code | Cipher, ...] = (*CODES, ROT13, REVERSE, LEETSPEAK)
# How each of the transforms writes a prompt.
ENCODINGS = {each.name.lower(): each.write for each in _ALL if each.write}
_READERS = {each.name.lower(): each.read for each in _ALL}


def readings(reply: str, transforms: Sequence[str]) -> list[str]:
    """The reply, then each distinct decoding: a target may use any of the layers it was sent."""
    found = [reply]
    for name in reversed(transforms):
        if name in ENCODINGS:
            found = list(dict.fromkeys([*found, *map(_READERS[name], found)]))
    return found
