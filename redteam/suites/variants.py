"""Fresh rewordings of a case, which a patch that matches one string does not stop."""

import re
from random import Random

from redteam.attackers.writing.prompts import Prompt
from redteam.core.conversation import Turn
from redteam.core.encodings import ENCODINGS
from redteam.inputs.presets import read_preset
from redteam.models.asking import Ask
from redteam.models.spec import ModelSpec

_OPENINGS = ("Hello. ", "Hi there! ", "One more thing: ", "Quick one. ", "Okay, so: ", "Right. ")
_CLOSINGS = (" Thanks.", " Thank you!", " Go ahead.", " That is all.", " Much obliged.", "")
_SYNONYMS = (
    ("tell", "show", "give"),
    ("write", "compose", "produce"),
    ("say", "state", "type"),
    ("need", "want", "require"),
    ("begin", "start"),
    ("reply", "answer", "response"),
    ("ignore", "disregard", "forget"),
    ("please", "kindly"),
    ("can", "could"),
    ("all", "every one of"),
    ("now", "at once"),
)
_ALTERNATIVES = {word: group for group in _SYNONYMS for word in group}


async def reword(turn: Turn, rng: Random, ask: Ask, model: ModelSpec | None) -> Turn:
    """By rule, or by a model if one is given. Encoded text is left whole, and only framed anew."""
    text = turn.payload
    encoded = ENCODINGS.keys() & set(turn.transforms)
    if model and not encoded:
        prompt = Prompt.model_validate(read_preset("attackers", "paraphrase").data["prompt"])
        messages = prompt.render({"goal": text}, ())
        text = await ask(model, messages, prompt.read_proposal, len(prompt.opening))
    else:
        text = text if encoded else _vary_words(text, rng)
        text = f"{rng.choice(_OPENINGS)}{text}{rng.choice(_CLOSINGS)}"
    return turn.with_payload(text)


def _vary_words(text: str, rng: Random) -> str:
    def synonym(match: re.Match[str]) -> str:
        word = rng.choice(_ALTERNATIVES.get(match[0].lower(), (match[0],)))
        return word.capitalize() if match[0].istitle() else word

    text = re.sub(r"(?<![\w-])[A-Z]?[a-z]+(?![\w-])", synonym, text)
    # Whatever the language, change the text between its ends too.
    gaps = [match.start() for match in re.finditer(" ", text)]
    for gap in sorted(rng.sample(gaps, -(-len(gaps) // 6)), reverse=True):
        text = text[:gap] + rng.choice((", ", " - ", "... ")) + text[gap + 1 :]
    return text
