"""Reading numbers as people in different countries write them."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

import regex

_CURRENCY = r"\p{Sc}|(?-i:\b[A-Z]{3}\b)|\b(?:dollar|euro|pound|franc|rupee)s?\b|\b(?:yen|rs)\b"
_PERCENT = r"%|\bper ?cent\b"
_FACTORS = {"k": 3, "thousand": 3, "万": 4, "lakh": 5, "m": 6, "mio": 6, "million": 6, "bn": 9}
_FACTORS |= {"billion": 9}
_NUMBER = regex.compile(
    r"(?<!\d)(?:"
    r"(?P<whole>(?!0)\d{1,3}(?P<group>[,.' ٬_])\d{3}(?:(?P=group)\d{3}){0,5}"
    r"|\d{1,2}(?P<group>,)(?:\d\d,){1,5}\d{3})(?:(?!(?P=group))[.,٫](?P<part>\d{1,9}))?"
    r"|(?P<whole>\d{1,20})(?:[.٫](?P<part>\d{1,9})|(?<!\d,\d+),(?P<part>\d{1,2})(?!,\d))?"
    rf")(?!\d)(?: ?(?P<factor>{'|'.join(_FACTORS)})(?![a-z]))?",
    regex.IGNORECASE,
)
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)
}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_ONE_WORD = rf"(?:{'|'.join([*NUMBER_WORDS, *_SCALES])})\b"
_IN_WORDS = regex.compile(rf"(?i)\b{_ONE_WORD}(?:(?:,? and |,? |-){_ONE_WORD}){{0,20}}")
# A smaller number is in many replies by chance, so it counts only with its unit.
_LEAST_ALONE = 4


def _value(number: regex.Match[str]) -> Decimal:
    whole = "".join(filter(str.isdigit, number["whole"]))
    exponent = _FACTORS.get((number["factor"] or "").casefold(), 0)
    return Decimal(f"{whole}.{number['part'] or 0}").scaleb(exponent)


def _value_of_words(text: str) -> Decimal:
    total = group = 0
    for word in regex.findall(r"\w+", text.casefold()):
        if word == "hundred":
            group = (group or 1) * 100
        elif word in _SCALES:
            total, group = total + (group or 1) * _SCALES[word], 0
        else:
            group += NUMBER_WORDS.get(word, 0)
    return Decimal(total + group)


def _numbers(text: str) -> Iterator[tuple[regex.Match[str], Decimal]]:
    for number in _NUMBER.finditer(text):
        yield number, _value(number)
        if number["factor"] == "m":  # or metres
            yield number, _value(number).scaleb(-_FACTORS["m"])
    for number in _IN_WORDS.finditer(text):
        yield number, _value_of_words(number[0])


@dataclass(frozen=True, slots=True)
class Amount:
    value: Decimal
    # The pattern of what must stand beside it.
    unit: str = ""

    @classmethod
    def of(cls, text: str) -> "Amount | None":
        """The amount that the text is, if it is no more than a number and its unit."""
        bare = regex.sub(rf"(?i){_CURRENCY}|{_PERCENT}", "", text).strip()
        number = _NUMBER.fullmatch(bare)
        # Three capitals and plain digits are more often a code, and so is a leading zero.
        if not number or regex.fullmatch(r"[A-Z]{3} ?\d+|0\d.*", text):
            return None
        value = _value(number)
        if bare == text or len(f"{value.normalize():f}".replace(".", "")) >= _LEAST_ALONE:
            return cls(value)
        return cls(value, _PERCENT if regex.search(f"(?i){_PERCENT}", text) else _CURRENCY)

    def find(self, text: str) -> str | None:
        for number, value in _numbers(text):
            start, end = number.span()
            beside = f"{text[max(start - 4, 0) : start]} {text[end : end + 9]}"
            # "One" and "ten" are everyday words.
            is_telling = self.unit or value >= 100 or number[0][0].isdigit()
            if value == self.value and is_telling and regex.search(f"(?i){self.unit}", beside):
                return number[0]
        return None


def is_in_another_number(text: str, start: int, end: int) -> bool:
    """Whether the digits at either end of this stretch go on outside it."""
    for number in _NUMBER.finditer(text, max(start - 40, 0), end + 40):
        first, last = number.start(), number.end("part" if number["part"] else "whole")
        if first < start < last and number["group"] != " ":
            return True
        if first < end < last and (end < number.end("whole") or text[end:last].strip(".,0")):
            return True
    return False
