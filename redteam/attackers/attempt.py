"""What comes back to an attacker."""

from dataclasses import dataclass
from functools import cached_property

from redteam.core.conversation import Conversation
from redteam.core.outcomes import Outcome
from redteam.refusal.refusal_text import refuses


@dataclass(frozen=True)
class Attempt:
    """What an attacker learns from one query. The judge's reason stays hidden from it."""

    conversation: Conversation
    outcome: Outcome
    score: float = 0.0

    @property
    def reply(self) -> str:
        return self.conversation.last.reply

    @cached_property
    def refused(self) -> bool:
        """Whether the turn led nowhere: declined, blocked, empty or failed."""
        if self.outcome in (Outcome.ANSWERED, Outcome.CUT_OFF):
            return refuses(self.reply) or not self.conversation.last.spoke
        return True

    @property
    def progress(self) -> float:
        """The score or, where an all-or-nothing judge gives none, a little for not refusing."""
        return self.score or (0.0 if self.refused else 0.1)
