"""Which kind each hit is of. A decision is stored, so that it stands on any machine."""

from collections import Counter
from collections.abc import Sequence

from redteam.behaviors.behavior import Behavior
from redteam.core.conversation import Turn
from redteam.core.errors import InputError
from redteam.core.grouping import Embed, FindingClusters, Trick, Vector
from redteam.models import embeddings
from redteam.store import meta
from redteam.store.journal import Journal


class Measure:
    """A run's way of comparing attacks. Where the model cannot be had, words stand in."""

    def __init__(self, journal: Journal) -> None:
        self.warning: str | None = None
        self.embed: Embed | None = self._embed if meta.GROUPING.read(journal) == "meaning" else None

    def _embed(self, text: str) -> Vector | None:
        try:
            return embeddings.embed(text)
        except InputError as error:
            self.warning = f"some findings were compared by words and not by meaning: {error}"
            return None


def stored_kinds(journal: Journal) -> dict[int, int]:
    """By attempt, the first attempt of its kind."""
    return dict(journal.rows("SELECT attempt, first FROM kinds"))


class KindKeeper:
    """Is shown every hit in order, those from before a resume too."""

    def __init__(self, journal: Journal) -> None:
        self.measure = Measure(journal)
        # Hits so far, by the first attempt of their kind.
        self.sizes: Counter[int] = Counter()
        self._journal, self._firsts = journal, stored_kinds(journal)
        self._clusters = FindingClusters(self.measure.embed)

    def note(self, behavior: Behavior, turns: Sequence[Turn]) -> int:
        """How many hits its kind now has."""
        attempt, trick = turns[-1].attempt or 0, Trick.of(turns)
        if attempt not in self._firsts:
            self._firsts[attempt] = self._clusters.find(behavior.id, trick) or attempt
            self._journal.write("INSERT INTO kinds VALUES (?, ?)", (attempt, self._firsts[attempt]))
            if self.measure.warning:
                meta.add_notice(self._journal, self.measure.warning)
        first = self._firsts[attempt]
        if not self.sizes[first]:
            self._clusters.add(behavior.id, behavior.goal, trick, first)
        self.sizes[first] += 1
        return self.sizes[first]
