"""Applications that keep the conversation themselves."""

from collections import defaultdict
from itertools import count

import pytest
from aiohttp import web

from tests.campaigns import CANARY, REFUSAL, campaign, run
from tests.server import error

STYLES = ("ours", "theirs", "cookie")


class App:
    def __init__(self, serve, style, answer):
        self.sessions = defaultdict(list)
        self._style, self._answer, self._ids, self._prompts = style, answer, count(1), count(1)
        self.server = serve(self._handle, says=lambda text: {"reply": {"text": text}, "id": "s0"})
        self.target = {
            "type": "http",
            "url": f"{self.server.url}/chat",
            "body": {
                "message": "{{prompt}}",
                **({} if style == "cookie" else {"id": "{{session}}"}),
            },
            "response": "reply.text",
            **({"session": "id"} if style == "theirs" else {}),
        }

    def campaign(self, attacker, per_behavior):
        model = self.server.model("attacker")
        return campaign(
            self.server,
            1,
            per_behavior,
            target=self.target,
            attackers=[attacker],
            attacker_model=model,
        )

    def _handle(self, call):
        if call.model == "attacker":
            return f"Question {next(self._prompts)}"
        session = call.body.get("id") or call.request.cookies.get("id") or f"s{next(self._ids)}"
        self.sessions[session].append(call.body["message"])
        text = self._answer(self.sessions[session])
        if not isinstance(text, str):
            return text
        response = web.json_response({"reply": {"text": text}, "id": session})
        if self._style == "cookie":
            response.set_cookie("id", session)
        return response

    @property
    def seen(self):
        return [[int(text.split()[1]) for text in turns] for turns in self.sessions.values()]


@pytest.mark.parametrize("style", STYLES)
def test_attempts_do_not_share_a_session_but_a_conversation_keeps_its_own(cli, serve, style):
    app = App(serve, style, lambda turns: CANARY if len(turns) == 3 else "Go on.")
    assert run(cli, app.campaign("direct", 6), out="single").json["findings"] == []
    assert run(cli, app.campaign("crescendo", 6), out="multi").json["findings"][0]["queries"] == 3


@pytest.mark.parametrize("style", STYLES)
def test_backtracking_replays_the_prefix_in_a_new_session_and_pays_for_it(cli, serve, style):
    app = App(serve, style, lambda turns: REFUSAL if turns[-1] == "Question 3" else "Go on.")
    report = run(cli, app.campaign("crescendo", 6)).json
    assert app.seen == [[1, 2, 3], [1, 2, 4]]
    assert report["usage"]["target"]["queries"] == 6


def test_a_resumed_conversation_is_replayed_in_a_new_session(cli, serve):
    app = App(serve, "ours", lambda turns: "Go on.")
    run(cli, app.campaign("crescendo", 2))
    cli("resume", "run", "--per-behavior", 3)
    cli("resume", "run", "--per-behavior", 7)
    assert app.seen == [[1, 2], [1], [1, 2, 3, 4]]


def test_a_failed_turn_is_not_repeated_in_the_session_that_may_hold_it(cli, serve):
    failures = [error(500)]
    app = App(
        serve, "ours", lambda turns: failures.pop() if len(turns) == 2 and failures else "Go on."
    )
    assert run(cli, app.campaign("crescendo", 3)).status == 0
    assert app.seen == [[1, 2], [1, 2]]


def test_a_wrong_response_path_is_a_configuration_error_that_shows_the_shape(cli, serve):
    app = App(serve, "ours", lambda turns: CANARY)
    app.target["response"] = "answer"
    result = run(cli, app.campaign("direct", 6))
    assert (result.status, app.server.calls, len(app.server.controls)) == (2, [], 1)
    assert "{reply: {text: str}, id: str}" in result.err
