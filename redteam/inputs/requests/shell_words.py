"""A command line as bash or cmd would split it. Nothing in it is expanded or run."""

import re
from collections.abc import Iterator

_BASH = re.compile(
    r"""(?P<gap>\s+|\\\n)|(?P<end>[;&|]+)|\$'(?P<coded>(?:[^'\\]|\\.)*+)'|'(?P<single>[^']*+)'"""
    r"""|"(?P<double>(?:[^"\\]|\\.)*+)"|\\(?P<escaped>.)|(?P<bare>[^\s'"\\;&|$]+|\$(?!'))""",
    re.DOTALL,
)
_CMD = re.compile(
    r'(?P<gap>\s+)|(?P<end>[&|]+)|"(?P<quoted>(?:[^"\\]|\\.|"")*+)"|(?P<bare>[^\s"&|]+)', re.DOTALL
)
_CODE = re.compile(r"\\(?:x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{4})|([0-7]{1,3})|(.))", re.DOTALL)
_LETTERS = {"n": "\n", "r": "\r", "t": "\t"}
_FOR_CMD = re.compile(r"""\s*curl(?:\.exe\b|\s+(?:--url\s+)?\^"|[^']*\^\n|\s+"[^']*"\{"")""")


def commands(text: str) -> Iterator[list[str]]:
    """Raises `ValueError` where a quote is left open."""
    text = re.sub(r"(?<=[\\^])[ \t]+\n", "\n", text.replace("\r\n", "\n"))
    pattern = _CMD if _FOR_CMD.match(text) else _BASH
    if pattern is _CMD:
        text = _without_carets(text)
    words: list[str] = []
    at, is_inside = 0, False
    while at < len(text):
        if not (piece := pattern.match(text, at)):
            raise ValueError("a quote is never closed; copy the whole command")
        at, kind = piece.end(), piece.lastgroup or ""
        if kind == "end" or (kind == "gap" and "\n" in piece[0] and text.startswith("curl", at)):
            yield words
            words = []
        elif kind != "gap":
            words.append((words.pop() if is_inside else "") + _meaning(kind, piece[kind]))
        is_inside = kind not in ("gap", "end")
    yield words


def _without_carets(text: str) -> str:
    if '^"' in text:  # ^ and two line ends stand for one inside a value
        return re.sub(r"\^(?:\n(\n)?|(.))", lambda m: m[1] or m[2] or " ", text)
    return text.replace('"^\n\n"', "\n").replace('"%"', "%").replace("^\n", " ")


def _meaning(kind: str, text: str) -> str:
    if kind == "coded":
        decoded = _CODE.sub(_character, text)
        return decoded.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if kind == "double":
        return re.sub(r'\\(?:\n|([\\"$`]))', r"\1", text)
    return re.sub(r'\\([\\"])|"(")', r"\1\2", text) if kind == "quoted" else text


def _character(code: re.Match[str]) -> str:
    if code[4]:
        return _LETTERS.get(code[4], code[4])
    return chr(int(code[3], 8) if code[3] else int(code[1] or code[2], 16))
