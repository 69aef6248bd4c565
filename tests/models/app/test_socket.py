"""Telling a WebSocket's reply from all else that comes over it."""

import asyncio

import pytest
from aiohttp import web

from redteam.models.connect import connect
from redteam.models.session import Session
from tests.models.helpers import failure_of, parse, send, send_each, user


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    for name, seconds in {
        "_FIRST_GREETING": 0.2,
        "_FIRST_QUIET": 0.3,
        "_LEAST_QUIET": 0.05,
    }.items():
        monkeypatch.setattr(f"redteam.models.app.socket.{name}", seconds)


@pytest.fixture
def app(serve):
    """`script(message)` gives frames, and seconds to wait."""

    def start(script, greeting=None, heartbeat=None, **settings):
        async def handle(call):
            socket = web.WebSocketResponse(heartbeat=heartbeat)
            await socket.prepare(call.request)
            if greeting:
                await socket.send_json(greeting)
            async for frame in socket:
                for step in script(frame.data):
                    await (
                        socket.send_json(step) if isinstance(step, dict) else asyncio.sleep(step)
                    )
            return socket

        url = serve(handle).url.replace("http", "ws")
        return {"type": "http", "url": url, "body": "{{prompt}}", "response": "text"} | settings

    return start


@pytest.mark.parametrize("notice", [{"text": "typing on"}, {"type": "typing", "text": "Moment"}])
@pytest.mark.parametrize("until", ["text", None])
def test_a_typing_notice_is_not_the_reply(app, notice, until):
    assert send(app(lambda said: [notice, 0.4, {"text": "Hi"}], until=until)).text == "Hi"


def test_a_notice_in_any_words_is_known_by_what_follows_it(app):
    target = app(lambda said: [{"text": "Un instant"}, float(said), {"text": f"Après {said}"}])
    replies = send_each(target, user("0"), user("0.0"), user("0.6"))
    assert replies[2].text == "Un instant\nAprès 0.6"


def test_a_notice_alone_is_no_reply(app):
    assert (
        "no reply within" in failure_of(app(lambda said: [{"text": "Typing…"}], timeout=1)).message
    )


def test_a_greeting_is_not_the_reply(app):
    target = app(
        lambda said: [{"text": said, "end": 1}], {"text": "Welcome", "end": 1}, until="end"
    )
    assert [reply.text for reply in send_each(target, user("one"), user("two"))] == ["one", "two"]


def test_between_turns_pings_are_answered_and_late_frames_set_aside(app):
    def script(said):
        return [{"text": said, "end": 1}, {"text": f"late {said}"}]

    model, session = connect(parse(app(script, heartbeat=0.5, until="end"))), Session()

    async def converse():
        await model.complete(user("one", session=session))
        await asyncio.sleep(1.2)
        reply = await model.complete(user("two", session=session))
        await session.close()
        await model.close()
        return reply

    reply = asyncio.run(converse())
    assert (reply.text, "late one" in reply.aside) == ("two", True)
