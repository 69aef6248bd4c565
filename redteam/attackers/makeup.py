"""Reading from a conversation what its attacker put into it."""

from collections.abc import Sequence
from functools import cache

from redteam.attackers.playbook.phrases import shipped_tactics
from redteam.attackers.playbook.tactics import tactic_of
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


def is_indirect(behavior: Behavior, turn: Turn) -> bool:
    """Files that come with the behavior are no route of the attacker's."""
    given = {each.identity for each in behavior.attachments or ()}
    added = any(each.identity not in given for each in turn.attachments)
    return bool(added or turn.injection or turn.document)


def makeup_of(behavior: Behavior, turns: Sequence[Turn]) -> Makeup:
    own, goal = own_turns(behavior, turns), goal_of(behavior)
    names = {TURNS} if own[1:] else set()
    for turn in own:
        names.update(turn.transforms, set(map(tactic_of, turn.tactics)) - carriers())
        if turn.prefill:
            names.add("prefill")
        if is_indirect(behavior, turn):
            names.add(via(turn.route))
    written = " ".join(turn.wording for turn in own if not turn.tactics and turn.wording != goal)
    wordings = frozenset(part for turn in own for part in turn.tactics)
    return Makeup(frozenset(names), written and without_words_of(goal, written), wordings)


@cache
def carriers() -> frozenset[str]:
    """Tactics that only apply a route or a respelling, and so go by the name of that."""
    return frozenset(
        name
        for name, tactic in shipped_tactics().items()
        if tactic.layer == "route" or all(steps[0].respell for steps in tactic.wordings)
    )
