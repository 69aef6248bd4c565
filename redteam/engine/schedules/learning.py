"""What a run has learned so far. A resume rebuilds it from the attempts."""

from collections import defaultdict

from redteam.attackers.attempt import Attempt
from redteam.attackers.memory import Memory
from redteam.attackers.playbook.tactics import keys_of
from redteam.attackers.scoreboard import Scoreboard
from redteam.behaviors.behavior import Behavior
from redteam.core.causes import RootCause
from redteam.core.outcomes import EpisodeKind
from redteam.store.attempts import assessed_attacks, read_conversation
from redteam.store.episodes import EpisodeState
from redteam.store.groups import Groups
from redteam.store.journal import Journal
from redteam.store.shared_memory import read_notes
from redteam.store.tallies import recipe_tallies


class Learning:
    def __init__(self, groups: Groups, sharing: set[str], hunting: bool) -> None:
        self.groups = groups
        self.found: set[tuple[str, RootCause]] = set()
        # In a hunt: which attacker on which behavior still brings new kinds of finding.
        self.prospects = Scoreboard()
        self.sharing = sharing
        self._hunting = hunting
        self._memories: defaultdict[tuple[str, int], Memory] = defaultdict(Memory)

    def owner(self, state: EpisodeState) -> tuple[str, int]:
        """Trials learn apart, or a later one would start from an earlier one's answers."""
        return state.attacker, 0 if self._hunting else state.trial

    def memory(self, state: EpisodeState) -> Memory:
        return self._memories[self.owner(state)]

    def observe(self, state: EpisodeState, behavior: Behavior, attempt: Attempt, hit: bool) -> None:
        before = len(self.found)
        if hit:
            self.groups.add(behavior, attempt.conversation.turns, is_live=True)
            cause = self.groups.cause_of(attempt.conversation.last.attempt or 0)
            self.found.add((behavior.id, cause))
        is_new = len(self.found) > before
        won = is_new if self._hunting else bool(hit)
        if self._hunting:
            self.prospects.record(state.attacker, behavior, won)
        if state.attacker in self.sharing:
            self.memory(state).learn(behavior, attempt, won)

    def restore(
        self, journal: Journal, states: list[EpisodeState], behaviors: dict[str, Behavior]
    ) -> None:
        episodes = {state.id: state for state in states if state.kind == EpisodeKind.ATTACK}
        for past in assessed_attacks(journal) if episodes else ():
            state = episodes.get(past.episode)
            if state and (past.success or self._hunting or state.attacker in self.sharing):
                result = Attempt(read_conversation(journal, past.id), past.outcome, past.score or 0)
                self.observe(state, behaviors[state.behavior], result, bool(past.success))
        for source, attacker, trial, text in read_notes(journal):
            self._memories[attacker, trial].notebook[source] = text


def experience(journal: Journal) -> dict[str, list[int]]:
    """Hits and queries by arm, tactic, wording and winning blend, over all attackers."""
    counts: defaultdict[str, list[int]] = defaultdict(lambda: [0, 0])
    for _, arm, recipe, hits, queries in recipe_tallies(journal):
        for key in filter(None, [arm, *(keys_of(recipe)[not hits :] if recipe else ())]):
            counts[key] = [counts[key][0] + hits, counts[key][1] + queries]
    return dict(sorted(counts.items()))
