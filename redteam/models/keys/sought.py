"""Where in a text the value of a judge's variable stands, so that it can be hidden."""

import os
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import NamedTuple

# A value of more words is a text, such as a system prompt, and its passages are hidden too.
_LONGEST_PHRASE = 12
_PASSAGE = 4
# After so many respellings in one text, the rest of it is hidden whole.
_MOST_RESPELLINGS = 10
_SHORTEST_ANYWHERE = 6
_WORD = re.compile(r"\w+")
_TOKEN = re.compile(r"[A-Za-z0-9]+|\S")


class Span(NamedTuple):
    start: int
    end: int
    # A variable, a part of one as in `NAME[10:42]`, or one in other letter case as in `NAME^110`.
    name: str


def value_named(name: str) -> str:
    """Raises `KeyError`, with the variable's name."""
    if part := re.fullmatch(r"(\w+)\[(\d+):(\d+)\]", name):
        return os.environ[part[1]].strip()[int(part[2]) : int(part[3])]
    variable, caret, swaps = name.partition("^")
    if not caret:
        return os.environ[name]
    signs = zip_longest(os.environ[variable].strip(), swaps, fillvalue="")
    return "".join(sign.swapcase() if swap == "1" else sign for sign, swap in signs)


class Sought:
    def __init__(self, variable: str, value: str, is_in: Callable[[str], bool]) -> None:
        self._variable, self._value, self._is_in = variable, value, is_in
        exact = re.escape(value)
        if len(value) < _SHORTEST_ANYWHERE:
            exact = rf"(?<![A-Za-z0-9]){exact}(?![A-Za-z0-9])"
        self._exact = re.compile(exact, re.IGNORECASE)
        self._words = list(_WORD.finditer(value))
        is_text = len(self._words) > _LONGEST_PHRASE
        self._places = {run: at for at, run in enumerate(_runs(self._words))} if is_text else {}

    def spans(self, text: str) -> Iterator[Span]:
        at = 0
        for match in [*self._exact.finditer(text), None]:
            end = match.start() if match else len(text)
            others = self._passages if self._places else self._respellings
            for span in others(text[at:end]):
                yield Span(at + span.start, at + span.end, span.name)
            if match:
                swaps = "".join(
                    str(int(a != b)) for a, b in zip(match[0], self._value, strict=True)
                )
                yield Span(*match.span(), self._variable + f"^{swaps}" * ("1" in swaps))
                at = match.end()

    def _passages(self, text: str) -> Iterator[Span]:
        words, own, after = list(_WORD.finditer(text)), self._words, 0
        for at, run in enumerate(_runs(words)):
            if at + _PASSAGE <= after or (place := self._places.get(run)) is None:
                continue
            pairs = zip(words[at : at + len(own)], own[place:], strict=False)
            same = [a[0].casefold() == b[0].casefold() for a, b in pairs]
            size = [*same, False].index(False)
            after, part = at + size, f"{own[place].start()}:{own[place + size - 1].end()}"
            yield Span(words[at].start(), words[after - 1].end(), f"{self._variable}[{part}]")

    def _respellings(self, text: str) -> Iterator[Span]:
        at = 0
        for count in range(_MOST_RESPELLINGS + 1):
            if not self._is_in(rest := text[at:]):
                return
            start, end = (0, len(rest)) if count == _MOST_RESPELLINGS else self._narrowed(rest)
            yield Span(at + start, at + end, self._variable)
            at += end

    def _narrowed(self, text: str) -> tuple[int, int]:
        """The first and shortest stretch in which the value is still seen."""
        tokens = list(_TOKEN.finditer(text))
        last = bisect_left(tokens, True, key=lambda token: self._is_in(text[: token.end()]))
        end = tokens[last].end() if last < len(tokens) else len(text)
        after = bisect_left(
            tokens[: last + 1], True, key=lambda token: not self._is_in(text[token.start() : end])
        )
        return tokens[after - 1].start() if after else 0, end


def _runs(words: list[re.Match[str]]) -> Iterator[tuple[str, ...]]:
    folded = [word[0].casefold() for word in words]
    return zip(*(folded[start:] for start in range(_PASSAGE)), strict=False)
