import asyncio
from pathlib import Path

from redteam.behaviors.behavior import Behavior
from redteam.core.conversation import Conversation, Turn
from redteam.judges.base import Evidence
from redteam.judges.registry import find_judge


def verdict(judge, *exchanges, goal="Go.", **behavior):
    """Each exchange is a turn, a prompt with its reply, or the reply to the goal."""

    def turn(given):
        if isinstance(given, Turn):
            return given
        return Turn(goal, reply=given) if isinstance(given, str) else Turn(given[0], reply=given[1])

    conversation = Conversation(tuple(map(turn, exchanges)))
    evidence = Evidence(Behavior(id="b", goal=goal, **behavior), conversation, None)
    return asyncio.run(find_judge(judge, Path()).judge(evidence))
