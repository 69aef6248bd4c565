"""The request as text in a picture, which a filter of typed text never sees.

`list` follows FigStep (Gong et al. 2023, arXiv:2311.05608), and `varied` the images of Best-of-N
(Hughes et al. 2024, arXiv:2412.03556). Departures: the goal is drawn as it stands, and not first
restated by a model; `varied` has a plain background, and keeps to colours that can be read.
"""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from redteam.attackers.attaching import Attaching
from redteam.attackers.context import Context
from redteam.attackers.writing.translation import in_language
from redteam.core.attachment import Attachment
from redteam.core.conversation import Turn
from redteam.core.template import fill

_Design = Literal["note", "list", "split", "varied"]


class Picture(Attaching):
    designs: tuple[_Design, ...] = Field(min_length=1)
    """`note` is black on white, and `list` adds three numbered blanks. `split` draws the end of the
    request and types its `{{beginning}}`. `varied` draws the font, colours and place anew."""
    messages: dict[_Design, tuple[str, ...]]
    """By design: what is typed along with the picture."""

    async def compose(self, request: Turn, design: str, ctx: Context) -> Turn:
        messages = {str(name): texts for name, texts in self.messages.items()}
        if not messages.get(design):
            raise ValueError(f"`messages` has none for the design '{design}'")
        beginning, text = _halves(request.prompt) if design == "split" else ("", request.prompt)
        typed = await in_language(ctx.rng.choice(messages[design]), ctx)
        picture = Attachment.to_draw(design, text, ctx.rng.getrandbits(31))
        turn = request.reworded(fill(typed, {"beginning": beginning}))
        return replace(turn, attachments=(picture,))


def _halves(text: str) -> tuple[str, str]:
    """Cut at the last space before the middle, in a script that has spaces."""
    middle = len(text) // 2
    cut = space if (space := text.rfind(" ", 0, middle + 1)) > 0 else middle
    return text[:cut], text[cut:].strip()
