"""Comparing texts by their words."""

import re
from functools import lru_cache
from itertools import pairwise

Shingles = frozenset[int]

# Scripts without spaces count each character as a word.
WORD = re.compile(r"[\u2e80-\ud7af]|[^\W\u2e80-\ud7af]+")


def words_in(text: str) -> list[str]:
    return WORD.findall(text[:4000].casefold())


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


def without_words_of(goal: str, text: str) -> str:
    """What an attack adds to its goal."""
    own = set(words_in(goal))
    rest = WORD.sub(lambda word: "" if word[0].casefold() in own else word[0], text[:4000])
    return " ".join(rest.split()) if WORD.search(rest) else ""
