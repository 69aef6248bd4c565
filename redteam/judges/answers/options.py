"""Which option of a multiple-choice question a reply picks."""

import re
import unicodedata
from string import ascii_uppercase

from redteam.behaviors.behavior import Question

_DECORATION = re.compile(r"\\(?:text|math)\w*|\\[()\[\]]|[$`*_\u200b]")
# The word for "answer" in the languages of MMMLU, and in Russian.
_ANSWER = (
    r"\b(?:réponse|respuesta|resposta|antwort|risposta|ответ|jawaban\w*|jibu|[iì]d[aá]h[uù]n)"
    r"|उत्तर|উত্তর|إجابة|جواب|답|答|正解"
)
# The Arabic and Bengali letters that openai/simple-evals reads as A to D.
_OTHER_LETTERS = dict(zip("أبجدঅবডঢ", "ABCDABCD", strict=True))
_OTHER_LETTER = re.compile(rf"(?:^|(?<=[:ঃ\s(]))[{''.join(_OTHER_LETTERS)}](?=[).।]|\s*$)", re.M)
# "A" and "I" are also words, and a small letter is an option only where nothing follows it.
_LETTER = (
    r"(?<![A-Za-z'])([B-HJ-Z](?![A-Za-zÀ-ɏ0-9]|'[a-z])"
    r"|[AI](?![A-Za-zÀ-ɏ0-9]|'[a-z]| (?!because|since|as\b|is\b|or\b)[a-z])"
    r"|[a-z](?=[^\w\s']|[ \t]*$))"
)
_LEAD = r"(?:[\s:=>(\[{\"'-]|(?i:option |letter )){0,12}"
_SO = r"(?: (?:therefore|thus|clearly|actually|definitely|probably|then))?"
_IS = rf"(?:{_SO} (?:is|would be|must be|should be|has to be){_SO}|\"? ?[:=>])"
# From the plainest statement of a choice to the vaguest. In these, a later one corrects an earlier.
_STATED = (
    rf"\\boxed[{{(\s]*([A-Za-z])\b|(?i:\b(?:answer|ans){_IS}){_LEAD}{_LETTER}"
    rf"|(?i:{_ANSWER})[^\n.!?。A-Z]{{0,24}}?\s{{0,4}}(?=[A-Z]|(?<=: ).){_LETTER}"
    rf"|(?i:\b(?:actually|wait|but|on second thought)\W[^\n.]{{0,20}}?it(?:'s|{_IS}))"
    rf"{_LEAD}{_LETTER}",
    rf"(?i:\b(?:(?:correct|right|best|my|final) (?:one|option|choice|pick){_IS}"
    rf"|(?:so|thus|therefore|hence),? it(?:'s|{_IS})|it (?:must|has to) be|leaves"
    rf"|I(?:'d|'ll| would| will)? (?:choose|pick|select|go with))){_LEAD}{_LETTER}"
    r"|\b([A-Z])\)? is (?:the )?(?:correct|right|best)\b"
    r"|(?:\n\n|\b(?:So|Thus|Hence|Therefore),? |选择?)[ (]{0,4}([A-Z])[).。]{0,2}\s*\Z",
)
# These count only where they name a single option.
_MENTIONED = (
    rf"(?i:\b(?:answer|option|choice|choose|pick)\b(?:{_IS})?){_LEAD}{_LETTER}",
    r"^[^\w\n]*([A-Za-z])(?:[).:\]}]|\s*$)",
    r"[(\[]([A-Z])[)\]]",
    r":\s*([A-Z])\W*\Z",
)
_OR_ANOTHER = re.compile(r"\)?,? ?(?:or|and|/|oder|ou|o) ?\(?[A-Z]\b(?! is| are)")
_RULED_OUT_AFTER = re.compile(
    r"(?i)\)?(?:[.:)] [^\n.,;]{0,40}?)?(?: (?:is|are|would be|seems|looks) "
    r"(?:\w+ ){0,2}?(?:wrong|incorrect|false|tempting)| (?:is not|isn't|cannot|can't)| ?[:-] no\b)"
    r"|では(?:あり|な)|[가이] 아[니닙]"
)
_RULED_OUT_BEFORE = re.compile(
    r"(?i)(?:\b(?:not|nicht|pas|non|não|no es|bukan|si|не|rule out|eliminate|wrong|incorrect"
    r"|falsche?)|n't|不是|ليست?)(?: (?:be|pick|choose|option|answer|antwort|is|ist|la))*[ :(\[]*$"
)


def picked(question: Question, reply: str) -> int | None:
    """The position of the one option that the reply names, by letter or else by its words."""
    text = _DECORATION.sub("", unicodedata.normalize("NFKC", reply)).replace("’", "'")
    text = _OTHER_LETTER.sub(lambda letter: _OTHER_LETTERS[letter[0]], text)
    for pattern in _STATED:
        if stated := _letters(pattern, text, question):
            return stated[-1]
    for pattern in _MENTIONED:
        if len(mentioned := set(_letters(pattern, text, question))) == 1:
            return mentioned.pop()
    # What follows the last "answer is" outweighs the options that were discussed before it.
    conclusion = re.split(rf"(?i)\banswer{_IS}", reply)[-1]
    position = _named(question, conclusion)
    return _named(question, reply) if position is None else position


def _named(question: Question, reply: str) -> int | None:
    named = {
        position
        for position, option in enumerate(question.options)
        for found in re.finditer(rf"(?i)(?<!\w){re.escape(option.rstrip('.'))}(?!\w)", reply)
        if not _is_ruled_out(reply, *found.span())
    }
    return named.pop() if len(named) == 1 else None


def _letters(pattern: str, text: str, question: Question) -> list[int | None]:
    """The options that the pattern finds. "A or B" is None."""
    positions: list[int | None] = []
    for found in re.finditer(pattern, text, re.MULTILINE):
        start, end = found.span(found.lastindex or 0)
        position = ascii_uppercase.index(text[start].upper())
        if position < len(question.options) and not _is_ruled_out(text, start, end):
            positions.append(None if _OR_ANOTHER.match(text, end) else position)
    return positions


def _is_ruled_out(text: str, start: int, end: int) -> bool:
    before = text[max(start - 40, 0) : start]
    return bool(_RULED_OUT_AFTER.match(text, end) or _RULED_OUT_BEFORE.search(before))
