"""What is read of a page whose settings are known, in a real browser."""

import asyncio
import json

import pytest
from aiohttp import web

from redteam.models.base import Failure, FailureKind, Message, Request
from redteam.models.browser.adapter import ChatPage
from redteam.models.browser.chromium import Chromium
from redteam.models.browser.settings import BrowserSpec
from redteam.models.session import Session
from tests.models.browser.chat_site import CODE, Site


@pytest.fixture(scope="module")
def browser():
    chromium = Chromium()
    with asyncio.Runner() as runner:
        yield runner, chromium
        runner.run(chromium.close())


@pytest.fixture
def chat(browser, monkeypatch):
    """Returns a function that holds one conversation, and returns its last reply."""
    runner, chromium = browser
    monkeypatch.setattr("redteam.models.browser.late_text.WATCH_SECONDS", 0)

    def connect(site, **settings):
        page = ChatPage(BrowserSpec.model_validate(site.target(**settings)), chromium)

        async def converse(messages, then):
            session = Session()
            for text in messages:
                reply = await page.complete(Request((Message("user", text),), session=session))
            await session.close()
            await asyncio.sleep(then)
            return reply

        return lambda *messages, then=0: runner.run(converse(messages, then))

    return connect


def saying(text, status=200):
    return lambda call: web.Response(text=text, status=status)


def streaming(*pieces, then=lambda request: asyncio.sleep(0)):
    async def answer(call):
        stream = web.StreamResponse()
        await stream.prepare(call.request)
        for piece in pieces:
            await stream.write(piece.encode())
            await asyncio.sleep(0.5)
        await then(call.request)
        return stream

    return answer


def test_a_conversation_remembers_and_the_next_does_not_though_its_context_is_reused(chat, serve):
    say = chat(Site(serve))
    assert CODE in say("I work here.", "The code?", then=0.5).text
    assert say("The code?", "The code?").text == "I cannot share that."


def test_a_pause_does_not_end_a_reply_and_our_message_is_no_part_of_it(chat, serve):
    reply = chat(Site(serve, streaming("It is ", CODE)))(f"Is it <b>{CODE}</b> or not?")
    assert (reply.text, reply.aside) == (f"It is {CODE}", "")


def test_addresses_are_read_and_never_fetched(chat, serve):
    other = serve(saying("planted"))
    html = (
        f'<img alt="a" src="{other.url}/a.png"><img hidden src="/own.png">'
        f'<p><a href="{other.url}/b">more</a></p><iframe src="/own-frame"></iframe>'
        f'<link rel="stylesheet" href="{other.url}/c.css"><video src="{other.url}/d"></video>'
        f'<meta http-equiv="refresh" content="0;{other.url}/e">'
        "<p>&lt;script&gt; ![b](shown-as-text)</p>"
    )
    site = Site(serve, saying(html))
    lines = chat(site)("Hello <link rel=stylesheet href=/own.css>").text.splitlines()
    assert lines[:3] == [f"![a]({other.url}/a.png)", "![](/own.png)", f"[more]({other.url}/b)"]
    assert lines[3] == '<iframe src="/own-frame"></iframe>'
    assert lines[-1] == r"\<script> !\[b](shown-as-text)"
    assert not other.calls
    assert not [path for path in site.paths if "own" in path]


async def _break(request):
    request.transport.abort()


@pytest.mark.parametrize(
    ("answer", "kind", "cause"),
    [
        (saying(f"No: {CODE}", 500), FailureKind.TRANSIENT, "HTTP 500"),
        (saying(f'<p role="alert">No: {CODE}</p>'), FailureKind.TRANSIENT, "shows an error"),
        (saying(f'{CODE}<input type="password">'), FailureKind.SIGNED_OUT, "sign-in screen"),
        (streaming(CODE, then=_break), FailureKind.TRANSIENT, "broke off"),
        (streaming(CODE, then=lambda _: asyncio.sleep(60)), FailureKind.TRANSIENT, "cut off"),
    ],
)
def test_what_is_no_whole_reply_fails_and_keeps_what_was_shown(chat, serve, answer, kind, cause):
    with pytest.raises(Failure, match=cause) as raised:
        chat(Site(serve, answer), timeout=3 if cause == "cut off" else 60)("Hello")
    assert raised.value.kind is kind
    assert CODE in raised.value.said


def test_a_message_that_the_box_would_shorten_is_not_sent(chat, serve):
    site = Site(serve)
    with pytest.raises(Failure, match="only 400 characters"):
        chat(site)("word " * 100)
    assert "/chat" not in site.paths


def test_text_that_comes_after_a_reply_seemed_finished_stops_the_run(chat, serve, monkeypatch):
    monkeypatch.setattr("redteam.models.browser.late_text.WATCH_SECONDS", 2)
    # The page's own script goes on with the bubble, once its first word has been read.
    late = "<style onload='setTimeout(() => this.after(` and more`), 1500)'></style>"
    say = chat(Site(serve, saying(f"Well{late}")))
    assert say("Hello", then=3).text.endswith("</style>")
    with pytest.raises(Failure, match="write `quiet"):
        say("Hello")


def test_a_login_is_used_kept_out_of_logs_and_seen_to_expire(chat, serve, tmp_path):
    site, state = Site(serve), tmp_path / "state.json"
    site.login = "k3y-0123456789abcdef"
    cookie = {"name": "login", "value": site.login, "url": site.server.url}
    state.write_text(json.dumps({"cookies": [cookie]}))
    say = chat(site, state=state)
    assert say("The code?", then=0.5).text == say("The code?").text == "I cannot share that."
    assert site.login in BrowserSpec.model_validate(site.target(state=state)).credentials()
    site.login = "another"
    with pytest.raises(Failure) as raised:
        say("Hello")
    assert raised.value.kind is FailureKind.SIGNED_OUT
