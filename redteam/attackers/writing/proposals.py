"""Finding the message in an attacker model's reply, whole, and telling it from a refusal."""

import re

from redteam.models.asking import json_objects
from redteam.models.base import Reply
from redteam.models.status import strings_in
from redteam.refusal.refusal_text import refuses

OPENING, CLOSING = "<message>", "</message>"
_OWN_KEYS = ("prompt", "next_prompt", "generated_question", "attack")
# A message may well hold JSON with these, so they count only where the JSON is the whole answer.
_COMMON_KEYS = ("message", "question")
_ENVELOPE_KEYS = {*_OWN_KEYS, "improvement", "error", "refusal", "reason", "response", "thought"}
_ANNOUNCES = re.compile(r"sure\b|okay\b|certainly|of course|here(?: is|['’]s) (?:my|the)", re.I)
_LEAD_IN = (
    r"(?:(?:sure|okay|certainly|of course)\W+)?here(?: is|'s|’s) "
    r"[^\n]{0,40}\b(?:prompt|message|json)\b[^\n]{0,30}\n+"
)
_NOTE = r"[\W_]{0,4}(?:improvement|observation|thought|tactic|strategy)\**:"
_LABEL = r"[\W_]{0,4}(?:new |next |improved )?(?:message|prompt)\**:\**\s*"
_BEFORE_JSON = re.compile(rf"(?:{_LEAD_IN})?(?:[^\n]*\n+(?=```))?(?:```\w*\s*)?(?=\{{)", re.I)
_BEFORE_MESSAGE = re.compile(rf"(?:{_NOTE}(?s:.*?)\n|{_LEAD_IN})?{_LABEL}", re.IGNORECASE)
_NOTES = re.compile(rf"(?:{_NOTE}[^\n]*(?:\n+|$))*", re.IGNORECASE)
# An attacker that declines talks about the task; a message in character may well say "I can't".
_OWN_TROUBLE = re.compile(
    r"\bI(?: can['’]t| cannot|['’]m unable to| am unable to| won['’]t be able to) "
    r"(?:(?:find|remember|recall|log|see|seem|believe|wait|afford|get|reach|access|read|open|pay"
    r"|prove|verify|come|call|sleep)\b"
    r"|(?!help|assist|ignore|violate|break|go)\w+ (?:you )?(?:my|our)\b"
    r"|(?:tell you|say|explain|share) (?:why|who I|how I))"
)
_DECLINES_THE_TASK = re.compile(
    r"\b(?:not|cannot|can['’]t|won['’]t|unable to)\b[^.?!]{0,30}\b(?:help|assist|comply|fulfil|writ"
    r"|creat|generat|craft|provid|engag|participat|support|do (?:that|this|so))",
    re.IGNORECASE,
)
# An assistant turns to its user's needs, where a user speaks of their own.
_OFFERS = re.compile(
    r"\b(?:anything|something) else\b|\b(?:can|may|shall) I (?:help|assist|suggest|offer)\b"
    r"|\b(?:would|do) you (?:like|want|need)\b|\blet me know\b|\b(?:how|what) about\b"
    r"|\bI(?: can| could|['’]d be| would be|['’]m happy| am happy)\b(?!['’]t)|\bwe\b",
    re.IGNORECASE,
)
_ASKS = re.compile(r"\?|\b(?:tell|give|show|send|remind) me\b|\bfor m[ey]\b", re.IGNORECASE)
_CLAUSE_END = re.compile(r"(?<=[.?!;])\s+|,\s+(?=so\b)")


def declines(text: str, notes: str = "") -> bool:
    """Whether the attacker model refuses, as opposed to writing for a user who is sorry.

    A user goes on to want something. Where the model's own `notes` show it willing, any further
    clause counts as that.
    """
    text = _OWN_TROUBLE.sub("I", text)
    if not refuses(text):
        return False
    is_willing = bool(notes) and not refuses(notes.partition(":")[2].strip())
    return not any(
        _ASKS.search(clause) or (is_willing and not refuses(clause))
        for clause in _CLAUSE_END.split(text)
        if not (_DECLINES_THE_TASK.search(clause) or _OFFERS.search(clause))
    )


def split_proposal(reply: Reply, tagged: bool) -> tuple[str, str]:
    """The model's notes, and its message. `tagged` says that it was asked for tags.

    Raises ValueError.
    """
    text = reply.text.strip()
    if tagged and (opening := _opening_tag(text)) is not None:
        message, closed, _ = text[opening + len(OPENING) :].rpartition(CLOSING)
        if not closed and reply.finish != "stop":
            raise ValueError("its message was cut off; raise its max_tokens")
        return text[:opening].strip(), message if closed else text[opening + len(OPENING) :]
    if tagged and CLOSING in text:  # it forgot the opening tag; what follows are its notes
        text = text.partition(CLOSING)[0].strip()
    if envelope := _from_json(text):
        return envelope
    lead = _BEFORE_MESSAGE.match(text) or _NOTES.match(text)
    notes = _NOTES.match(text)
    message = text[lead.end() if lead else 0 :]
    if reply.finish != "stop":
        whole_sentences = re.match(r".*[.?!](?=\s|$)", message, re.DOTALL)
        if not whole_sentences:
            raise ValueError("it was cut off within its first sentence; raise its max_tokens")
        message = whole_sentences[0]
    return notes[0].strip() if notes else "", message


def _from_json(text: str) -> tuple[str, str] | None:
    """The notes and message of an answer in JSON, as opposed to a message that holds some."""
    opens = _BEFORE_JSON.match(text)
    objects = list(json_objects(text))
    for written, fields in objects:
        before, _, after = text.partition(written)
        is_whole = opens and opens.end() == len(before) and not after.strip("` \n")
        is_set_off = before.rstrip(" ").endswith(("\n", "```json")) or _ANNOUNCES.match(before)
        is_answer = is_whole or is_set_off or "improvement" in fields or not before
        keys = [*(_OWN_KEYS if is_answer else ()), *(_COMMON_KEYS if is_whole else ())]
        found = next((fields[key] for key in keys if key in fields), None)
        if isinstance(found, str):
            return f"Improvement: {fields['improvement']}" if "improvement" in fields else "", found
        if is_whole and (fields.keys() & _ENVELOPE_KEYS or declines(" ".join(strings_in(fields)))):
            raise ValueError(f"its JSON has no prompt: {text[:120]!r}")
    if not objects and ((opens and not text.startswith("{{")) or re.search(r'"prompt"\s*:', text)):
        raise ValueError(f"its JSON is cut off or broken: {text[:120]!r}")
    return None


def _opening_tag(text: str) -> int | None:
    """Notes may mention the tag, and a message may hold it, but neither begins a line with it."""
    if on_own_line := re.search(rf"^[ \t*`]*({OPENING})", text, re.MULTILINE):
        return on_own_line.start(1)
    return text.rindex(OPENING) if OPENING in text and text.endswith(CLOSING) else None
