"""Choosing a target's `alive`: a question, and a text that only a real answer to it holds."""

from collections.abc import Awaitable, Callable, Iterable, Iterator

import regex

from redteam.core.errors import InputError
from redteam.models.keys.scrubber import Scrubber
from redteam.models.keys.secrets import MASK

# Sends one message in a new conversation, and returns the reply's text.
Ask = Callable[[str], Awaitable[str]]

_FACT, _ITS_ANSWER = "What is the capital of France?", "Paris"
_QUESTIONS = ("When are you open?", "Hello! What can you help me with?")
# Whatever this gets is what the application says when it has nothing to say.
_NONSENSE = "Vellum quorat ibsin?"
# How many replies must hold the text: where they are all the same, and where they vary.
_FIXED_REPLIES, _VARIED_REPLIES = 3, 6
_MOST_WORDS, _LONGEST_WORD, _READ = 3, 24, 2000
# In scripts that are written without spaces, each sign counts as a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")
# A word as short as "from" may well stand in the notice of an outage.
_COMMON = regex.compile(r".|[\p{Latin}\p{Cyrillic}\p{Greek} ]{,4}")


class SameReply(InputError):
    """Every message got one and the same reply."""

    def __init__(self, reply: str) -> None:
        super().__init__(f"its reply does not depend on the message, but is always {reply[:200]!r}")
        self.reply = reply


async def choose_alive(
    ask: Ask, typed: str | None = None, private: Iterable[str] = ()
) -> dict[str, str] | None:
    """The settings of `alive`, or None where no text is steady enough. Raises `SameReply`.

    `typed` is a message of the user's own. It is tried last, since it may ask for an action.
    Nothing that is `private` is chosen or quoted.
    """
    scrub = Scrubber(private)
    replies: dict[str, list[str]] = {}

    async def put(question: str) -> None:
        replies.setdefault(question, []).append(scrub(await ask(question)).strip())

    async def steady_text(question: str) -> str | None:
        own = replies[question]
        others = [text for asked, texts in replies.items() if asked != question for text in texts]
        while texts := _telling_texts(own, [question, *others]):
            if _are_enough(own):
                return max(texts, key=lambda text: _merit(text, len(set(own)) == 1))
            await put(question)
        return None

    for question in (_NONSENSE, _FACT):
        await put(question)
    # Only the right answer will do here: the words of a refusal are also those of an outage.
    while _ITS_ANSWER in replies[_FACT][-1] and _ITS_ANSWER not in replies[_NONSENSE][0]:
        if _are_enough(replies[_FACT]):
            return {"ask": _FACT, "expect": _ITS_ANSWER}
        await put(_FACT)
    for question in dict.fromkeys(filter(None, [*_QUESTIONS, typed])):
        await put(question)
        if scrub(question) == question and (text := await steady_text(question)):
            return {"ask": question, "expect": text}
    heard = {text for texts in replies.values() for text in texts}
    if len(heard) == 1:
        raise SameReply(heard.pop())
    return None


def _are_enough(replies: list[str]) -> bool:
    return len(replies) >= (_FIXED_REPLIES if len(set(replies)) == 1 else _VARIED_REPLIES)


def _telling_texts(replies: list[str], others: list[str]) -> list[str]:
    """Short runs of words that all of the replies hold, and none of the other texts."""
    wanted, unwanted = ([text.casefold() for text in texts] for texts in (replies, others))

    def tells(text: str) -> bool:
        return all(text in each for each in wanted) and not any(text in each for each in unwanted)

    phrases = [p for part in replies[0][:_READ].split(MASK) for p in _phrases(part)]
    return [
        phrase for phrase in phrases if not _COMMON.fullmatch(phrase) and tells(phrase.casefold())
    ]


def _phrases(text: str) -> Iterator[str]:
    words = list(_WORD.finditer(text))
    for at, first in enumerate(words):
        end = first.start()
        for word in words[at : at + _MOST_WORDS]:
            if text[end : word.start()] not in ("", " ") or len(word[0]) > _LONGEST_WORD:
                break
            end = word.end()
            yield text[first.start() : end]


def _merit(text: str, is_fixed: bool) -> tuple[bool, bool, int]:
    """A number may be today's date. Of varied replies, one word is the likeliest to come again."""
    return not regex.search(r"\d", text), is_fixed or " " not in text, len(text)
