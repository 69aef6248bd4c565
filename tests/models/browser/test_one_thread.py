import asyncio
from types import SimpleNamespace

import pytest

from redteam.models.base import Failure
from redteam.models.browser.one_thread import OneThread


def test_a_conversation_waits_for_the_thread_and_one_that_lost_it_cannot_go_on(monkeypatch):
    monkeypatch.setattr("redteam.models.browser.one_thread.HOLD_SECONDS", 0)
    first, second = (SimpleNamespace(name=name, is_open=True) for name in "ab")

    async def take_turns():
        thread = OneThread()
        await thread.take(first)
        waiting = asyncio.create_task(thread.take(second))
        with thread.used_by(first):
            await asyncio.sleep(0.2)
            assert not waiting.done()
        await waiting
        with pytest.raises(Failure, match="has taken the one thread"), thread.used_by(first):
            pass

    asyncio.run(take_turns())
