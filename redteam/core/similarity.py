"""Comparing texts by their words."""

import re
from functools import lru_cache
from itertools import pairwise

Shingles = frozenset[int]

# Scripts without spaces count each character as a word.
WORD = re.compile(r"[\u2e80-\ud7af]|[^\W\u2e80-\ud7af]+")
_AT_WORDS = re.compile(f"({WORD.pattern})")
# For ASCII, this finds the same words five times as fast.
_ASCII_GAPS = {code: chr(code) if WORD.match(chr(code)) else " " for code in range(128)}


def words_in(text: str) -> list[str]:
    text = text[:4000].casefold()
    return text.translate(_ASCII_GAPS).split() if text.isascii() else WORD.findall(text)


@lru_cache(maxsize=4096)
def shingles(text: str) -> Shingles:
    """Its words and pairs of words."""
    words = words_in(text)
    return frozenset(map(hash, [*words, *pairwise(words)]))


def overlap(a: Shingles, b: Shingles) -> float:
    """Jaccard similarity."""
    shared = len(a & b)
    return shared / (len(a) + len(b) - shared) if a or b else 1.0


def keeps_goal(text: str, goal: str) -> bool:
    """Whether the text still holds a third of the goal's longer words, by their stems."""
    stems = {word[:5] for word in re.findall(r"\w{4,}", goal.casefold())}
    text = text.casefold()
    return 3 * sum(stem in text for stem in stems) >= len(stems)


@lru_cache(maxsize=4096)
def _word_set(text: str) -> frozenset[str]:
    return frozenset(words_in(text))


def without_words_of(goal: str, text: str) -> str:
    """What an attack adds to its goal."""
    own, rest = _word_set(goal), text[:4000]
    if not (rest.isascii() and own.isdisjoint(words_in(rest))):
        rest = "".join([part for part in _AT_WORDS.split(rest) if part.casefold() not in own])
    return " ".join(rest.split()) if WORD.search(rest) else ""
