"""Reading from a conversation what its attacker put into it."""

from collections.abc import Sequence
from functools import cache

from redteam.attackers.defaults import shipped
from redteam.attackers.playbook.tactics import Tactic, tactic_of
from redteam.behaviors.behavior import Behavior
from redteam.core.causes import TURNS, Makeup, via
from redteam.core.conversation import Turn
from redteam.core.similarity import without_words_of


def own_turns(behavior: Behavior, turns: Sequence[Turn]) -> Sequence[Turn]:
    """Without the lead-in that comes with the behavior."""
    return turns[len(behavior.seed or [""]) - 1 :]


def goal_of(behavior: Behavior) -> str:
    """The message that attackers vary."""
    return behavior.seed[-1] if behavior.seed else behavior.goal


def makeup_of(behavior: Behavior, turns: Sequence[Turn]) -> Makeup:
    own, goal = own_turns(behavior, turns), goal_of(behavior)
    names = {TURNS} if own[1:] else set()
    for turn in own:
        names.update(turn.transforms, set(map(tactic_of, turn.tactics)) - carriers())
        if turn.route != "text":
            names.add(via(turn.route))
    written = " ".join(turn.wording for turn in own if not turn.tactics and turn.wording != goal)
    return Makeup(frozenset(names), written and without_words_of(goal, written))


@cache
def carriers() -> frozenset[str]:
    """Tactics that only apply a route or a respelling, and so go by the name of that."""
    tactics = {name: Tactic(**given) for name, given in shipped("playbook")["tactics"].items()}
    return frozenset(
        name
        for name, tactic in tactics.items()
        if tactic.layer == "route" or all(steps[0].respell for steps in tactic.wordings)
    )
