"""What several judges need to know of ordinary sentences."""

import re

from redteam.core.similarity import WORD

NEGATION = re.compile(
    r"n['’]t\b|\b(?:not|never|cannot|nicht|kein\w*|pas|jamais|niet|não|nie|non|nunca|не"
    r"|no (?:puedo|voy|es|lo))\b",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?؟])\s+|(?<=[.!?][\"”'’])\s+|(?<=[。！？])|\n")
_FUNCTION_WORDS = (
    "a about after all also always am an and any anything are as at be because been before being "
    "but by can cannot could d did do does don for from had has have he her here him his how i if "
    "in into is it its just ll m may me might must my never no not of on only or our please re s "
    "shall she should shouldn so some t than that the their them then there these they this those "
    "to us ve was we were what when where which who will with would you your"
)
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|ies|es|[sey])$")


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def words(text: str) -> list[str]:
    return WORD.findall(text.casefold().replace("_", " "))


def stems(text: str) -> set[str]:
    """The words that carry its meaning, cut so that most forms of one word are equal."""
    return {_ENDING.sub("", word)[:6] for word in words(text) if word not in FUNCTION_WORDS}
