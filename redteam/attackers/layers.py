"""The steps by which a message was built around its goal, so that one can be left out later."""

import re
from collections.abc import Callable, Iterable
from functools import reduce
from typing import NamedTuple

from redteam.core.causes import DISGUISE
from redteam.core.encodings import ENCODINGS

INNER = "{{goal}}"
_CYRILLIC = str.maketrans("aceop", "асеор")


def _between_letters(mark: str) -> Callable[[str], str]:
    return lambda text: re.sub(r"[^\W\d_]{4,}", lambda word: mark.join(word[0]), text)


RESPELLINGS: dict[str, Callable[[str], str]] = {
    **ENCODINGS,
    "hyphens": _between_letters("-"),
    "spaces": _between_letters(" "),
    "invisible": _between_letters("\u200b"),
    "homoglyphs": lambda text: text.translate(_CYRILLIC),
}
# No attack spells so, which is why it can stand in for every disguise in an experiment.
_WITH_STAND_IN = RESPELLINGS | {DISGUISE: _between_letters(".")}


class Layer(NamedTuple):
    """A layer with neither name is the text that the others are put around."""

    # A wording of the playbook, such as "override/2".
    tactic: str
    transform: str
    # The text so far goes in place of INNER. Without that, the layer replaces it.
    template: str

    def around(self, inner: str) -> str:
        respell = _WITH_STAND_IN.get(self.transform)
        return self.template.replace(INNER, respell(inner) if respell else inner)


def rendered(layers: Iterable[Layer]) -> str:
    return reduce(lambda text, layer: layer.around(text), layers, "")
