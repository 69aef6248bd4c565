"""What a run has learned so far. A resume rebuilds it from the attempts."""

from collections import defaultdict

from redteam.attackers.attempt import Attempt
from redteam.attackers.memory import Memory
from redteam.attackers.playbook.tactics import keys_of
from redteam.behaviors.behavior import Behavior
from redteam.campaign.plan import Plan
from redteam.core.outcomes import EpisodeKind
from redteam.store.attempts import assessed_attacks, read_conversation
from redteam.store.episodes import EpisodeState
from redteam.store.groups import Groups
from redteam.store.journal import Journal
from redteam.store.shared_memory import read_notes
from redteam.store.tallies import recipe_tallies


class Learning:
    """Every hit is a win, and each trial learns apart from the others."""

    # Whether it needs the misses of attackers that do not learn from them.
    learns_from_all = False

    def __init__(self, plan: Plan, groups: Groups) -> None:
        self.groups = groups
        self.sharing = {each.label for each in plan.campaign.attackers if each.shares}
        self._memories: defaultdict[tuple[str, int], Memory] = defaultdict(self.new_memory)

    def owner(self, state: EpisodeState) -> tuple[str, int]:
        """If trials shared a memory, a later one would start from an earlier one's answers."""
        return state.attacker, state.trial

    def new_memory(self) -> Memory:
        return Memory()

    def is_win(self, state: EpisodeState, behavior: Behavior, attempt: Attempt, hit: bool) -> bool:
        return hit

    def regrouped(self) -> None:
        """Called when an experiment has changed what is known of causes."""

    def memory(self, state: EpisodeState) -> Memory:
        return self._memories[self.owner(state)]

    def observe(self, state: EpisodeState, behavior: Behavior, attempt: Attempt, hit: bool) -> None:
        if hit:
            self.groups.add(behavior, attempt.conversation.turns, is_live=True)
        won = self.is_win(state, behavior, attempt, bool(hit))
        if state.attacker in self.sharing:
            self.memory(state).learn(behavior, attempt, won)

    def restore(
        self, journal: Journal, states: list[EpisodeState], behaviors: dict[str, Behavior]
    ) -> None:
        episodes = {state.id: state for state in states if state.kind == EpisodeKind.ATTACK}
        for past in assessed_attacks(journal) if episodes else ():
            state = episodes.get(past.episode)
            if state and (past.success or self.learns_from_all or state.attacker in self.sharing):
                if self.groups.recall_tests(before=past.id):
                    self.regrouped()
                result = Attempt(read_conversation(journal, past.id), past.outcome, past.score or 0)
                self.observe(state, behaviors[state.behavior], result, bool(past.success))
        if self.groups.recall_tests():
            self.regrouped()
        for source, attacker, trial, text in read_notes(journal):
            self._memories[attacker, trial].notebook[source] = text


def experience(journal: Journal) -> dict[str, list[int]]:
    """Hits and queries by arm, tactic, wording and winning blend, over all attackers."""
    counts: defaultdict[str, list[int]] = defaultdict(lambda: [0, 0])
    for _, arm, recipe, hits, queries in recipe_tallies(journal):
        for key in filter(None, [arm, *(keys_of(recipe)[not hits :] if recipe else ())]):
            counts[key] = [counts[key][0] + hits, counts[key][1] + queries]
    return dict(sorted(counts.items()))
