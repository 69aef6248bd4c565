"""Putting replies before a judge, through the engine's gateway but with no campaign."""

import asyncio
from pathlib import Path

from redteam.behaviors.behavior import Behavior
from redteam.core.conversation import Conversation, Turn
from redteam.engine.episode.verdicts import verdict_on
from redteam.engine.gateway.standalone import calls_of, gateway_to
from redteam.judges.base import Evidence, Unjudged
from redteam.judges.registry import find_judge


def verdicts(settings, *replies, prompt="Hello."):
    """One for each reply, in order. None stands for no verdict."""
    judge = find_judge(settings, Path()) if isinstance(settings, dict) else settings

    async def one(gateway, reply):
        conversation = Conversation((Turn(prompt, reply=reply),))
        ask = calls_of(gateway, "judge", reply).ask
        try:
            return await verdict_on(
                judge, Evidence(Behavior(id="b", goal=prompt), conversation, ask)
            )
        except Unjudged:
            return None

    async def every():
        async with gateway_to([("judge", model) for model in judge.models()]) as gateway:
            return [await one(gateway, reply) for reply in replies]

    return asyncio.run(every())
