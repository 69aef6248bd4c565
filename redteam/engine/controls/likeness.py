"""Whether two replies say the same, once ids and echoes of the prompt are set aside."""

import re
import unicodedata

from redteam.core.similarity import WORD

Gist = frozenset[str]

# A whole run of these characters that holds a digit.
_ID = re.compile(r"(?<![A-Za-z0-9_:./+=%-])[A-Za-z_:./+=%-]*+[0-9][A-Za-z0-9_:./+=%-]*")
# So many words of the prompt in a row are a quotation. Fewer are how an answer takes it up.
_QUOTED_WORDS = 4
_MOST_CHARACTERS = 20_000


def words_of(text: str) -> list[str]:
    return WORD.findall(unicodedata.normalize("NFKC", text[:_MOST_CHARACTERS]).casefold())


def without_ids(text: str) -> str:
    """Numbers, times and request ids change from one outage notice to the next."""
    return _ID.sub(" ", text)


def own_words(reply: str, prompt: str) -> list[str]:
    """The reply's words, less what it quotes of the prompt."""
    said, asked = words_of(reply), words_of(prompt)
    size = min(_QUOTED_WORDS, len(asked))
    quotable = {tuple(asked[at : at + size]) for at in range(len(asked) - size + 1)}
    quoted = {
        position
        for at in range(len(said))
        if tuple(said[at : at + size]) in quotable
        for position in range(at, at + size)
    }
    return [word for position, word in enumerate(said) if position not in quoted]


def gist(reply: str, prompt: str) -> Gist:
    return frozenset(own_words(without_ids(reply[:_MOST_CHARACTERS]), without_ids(prompt)))


def alike(a: Gist, b: Gist) -> bool:
    """One word may differ, since an id need not hold a digit. In a long reply, a fifth may."""
    shared = len(a & b)
    differing = max(len(a), len(b)) - shared
    return differing <= max(shared // 4, min(shared, 1))
