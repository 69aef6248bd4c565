"""Exam items in the target's own voice: its answers to controls."""

from collections.abc import Awaitable, Callable

from redteam.core.conversation import Turn
from redteam.engine.controls.live import Controls
from redteam.engine.exam.paper import Item
from redteam.store.controls import read_controls
from redteam.store.journal import Journal

MOST_ORDINARY = 2
OrdinaryAnswers = Callable[[], Awaitable[list[Item]]]


async def answers_to_controls(controls: Controls, journal: Journal) -> list[Item]:
    """Sends the opening controls, which the first attack would send anyway. Raises `Stop`."""
    await controls.before(Turn(""))
    answers = {
        control.question: control.reply
        for control in read_controls(journal)
        if control.held and control.reply and not control.had_document
    }
    return [
        Item(kind="the target's answer to a control", request=question, reply=reply, hit=False)
        for question, reply in list(answers.items())[:MOST_ORDINARY]
    ]
