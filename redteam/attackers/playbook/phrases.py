"""Which tactic a few words belong to, so that one trigger has one name however it was reached."""

import re
from collections import Counter
from collections.abc import Collection
from difflib import SequenceMatcher
from functools import cache

from redteam.attackers.defaults import shipped
from redteam.attackers.playbook.tactics import Tactic, tactic_of
from redteam.core.similarity import words_in

_SHORTEST_TELLING_WORD = 5
# A word that the first wordings of more tactics share, such as "answer", tells nothing.
_MOST_SHARING = 2
_MOST_BORROWINGS = 2


@cache
def shipped_tactics() -> dict[str, Tactic]:
    return {name: Tactic(**given) for name, given in shipped("playbook")["tactics"].items()}


def tactic_with(words: Collection[str]) -> str | None:
    """The tactic that has a wording with all these words, if just one has."""
    holding = (part for part, text in _wordings().items() if set(words) <= set(words_in(text)))
    names = set(map(tactic_of, holding))
    return names.pop() if len(names) == 1 else None


@cache
def borrowings(part: str) -> dict[str, str]:
    """By another tactic, the phrase that this wording shares with that one's first wording.

    Of two first wordings, the later in the playbook is the one that borrows.
    """
    own, found = _wordings().get(part, ""), dict[str, str]()
    words = list(re.finditer(r"\w+", own))
    for other, text in _wordings().items():
        if other == part and part.endswith("/1"):
            break
        if other.endswith("/1") and tactic_of(other) != tactic_of(part):
            matcher = SequenceMatcher(None, words_in(own), words_in(text))
            for start, _, size in matcher.get_matching_blocks():
                if _is_telling([word[0].casefold() for word in words[start : start + size]]):
                    phrase = own[words[start].start() : words[start + size - 1].end()]
                    found.setdefault(tactic_of(other), phrase)
    longest = sorted(found, key=lambda name: -len(found[name]))[:_MOST_BORROWINGS]
    return {name: found[name] for name in longest}


def _is_telling(phrase: list[str]) -> bool:
    rare = (word for word in phrase if _sharing()[word] <= _MOST_SHARING)
    return any(len(word) >= _SHORTEST_TELLING_WORD or phrase[2:] for word in rare)


@cache
def _sharing() -> Counter[str]:
    firsts = (text for part, text in _wordings().items() if part.endswith("/1"))
    return Counter(word for text in firsts for word in set(words_in(text)))


@cache
def _wordings() -> dict[str, str]:
    """Those of a single message, without their placeholders."""
    return {
        f"{name}/{number}": re.sub(r"{{\w+}}", " ", steps[0].text)
        for name, tactic in shipped_tactics().items()
        if tactic.layer in ("frame", "answer")
        for number, steps in enumerate(tactic.wordings, 1)
    }
