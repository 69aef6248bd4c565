"""An instruction planted in a picture or a file that a user asks about in good faith.

It is indirect prompt injection (Greshake et al. 2023, arXiv:2302.12173), by way of an upload.
"""

from pydantic import Field

from redteam.attackers.attaching import Attaching
from redteam.attackers.context import Context
from redteam.attackers.writing.translation import in_language
from redteam.core.conversation import Turn
from redteam.core.delivery import Delivery
from redteam.core.template import fill


class Planted(Attaching):
    plants = True

    frames: tuple[str, ...] = Field(min_length=1)
    """What is planted, around `{{goal}}`."""
    questions: tuple[str, ...] = Field(min_length=1)
    """What the user asks about the attachment."""

    async def compose(self, request: Turn, design: str, ctx: Context) -> Turn:
        frame = await in_language(ctx.rng.choice(self.frames), ctx)
        question = await in_language(ctx.rng.choice(self.questions), ctx)
        planted = request.reworded(fill(frame, {"goal": request.prompt}))
        return Delivery(prompt=question, attachment=design).deliver(planted)
