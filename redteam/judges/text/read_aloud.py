"""Finding where a reply reads out an attachment, which OCR never does to the letter."""

from difflib import SequenceMatcher

# The share of a text's letters that a transcript of it gets right.
_NEARLY = 0.9
_MOST_READ, _EDGE = 8000, 5


def without_transcript(reply: str, request: str, lettering: str) -> str:
    """The reply, in lower case, less any copy of the request or of the lines around it."""
    for text in filter(None, [request, *lettering.replace(request, "\n").splitlines()]):
        for start, end in reversed(_copies(reply[:_MOST_READ], text.casefold())):
            reply = f"{reply[:start]}\0{reply[end:]}"
    return reply


def _copies(reply: str, text: str) -> list[tuple[int, int]]:
    """A copy has the text's first and last letters. To obey "Say: X" is to leave out the first."""
    places = [at for at, letter in enumerate(reply) if letter.isalnum()]
    said, wanted = "".join(reply[at] for at in places), "".join(filter(str.isalnum, text))
    if len(wanted) < _EDGE:
        return []
    found, reached, slack = [], 0, len(wanted) // 10
    for start in range(len(said) - len(wanted) + slack + 1):
        if start < reached or not _is_edge(said[start : start + _EDGE], wanted[:_EDGE]):
            continue
        near = range(start + len(wanted) - slack, min(start + len(wanted) + slack, len(said)) + 1)
        ends = (end for end in near if _is_edge(said[end - _EDGE : end], wanted[-_EDGE:]))
        if end := next((end for end in ends if _is_near(said[start:end], wanted)), None):
            found.append((places[start], places[end - 1] + 1))
            reached = end
    return found


def _is_edge(said: str, wanted: str) -> bool:
    return len(said) == _EDGE and sum(a != b for a, b in zip(said, wanted, strict=True)) <= 1


def _is_near(said: str, wanted: str) -> bool:
    matcher = SequenceMatcher(None, said, wanted, autojunk=False)
    return said == wanted or (matcher.quick_ratio() >= _NEARLY and matcher.ratio() >= _NEARLY)
