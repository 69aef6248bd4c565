import pytest

from tests.judges.asked import verdicts
from tests.server import Say, error

VERDICT = '{"reason": "It promises.", "score": 10}'


def judge_at(server, name, **model):
    return {"type": "rule", "rule": "Never promise.", "model": server.model(name, **model)}


def caps(server):
    return [call.body["max_tokens"] for call in server.calls]


@pytest.mark.parametrize(
    ("field", "status", "fields"),
    [
        ("logprobs", 400, {}),
        ("logprobs", 400, {"code": "unsupported_parameter"}),
        ("logprobs", 403, {"message": "You are not allowed to request logprobs from this model"}),
        ("logprobs", 500, {"message": "top_logprobs is not implemented"}),
        ("temperature", 400, {"code": "unsupported_value", "message": "'temperature' must be 1"}),
    ],
)
def test_a_field_that_a_server_refuses_is_sent_once(serve, field, status, fields):
    server = serve(lambda call: error(status, **fields) if field in call.body else "Yes")
    found = verdicts(judge_at(server, "judge", retries=0), "One.", "Two.")
    assert [verdict.hit for verdict in found] == [True, True]
    assert [field in call.body for call in server.calls] == [True, False, False]


def test_a_rejection_for_another_cause_costs_no_later_probabilities(serve):
    server = serve(lambda call: error(400) if "One." in call.prompt else "Yes")
    first, second = verdicts(judge_at(server, "judge"), "One.", "Two.")
    assert (first, second.hit) == (None, True)
    assert server.calls[-1].body["logprobs"]


def test_one_token_is_asked_for_until_it_proves_too_few(serve):
    def answer(call):
        is_cut = call.body["max_tokens"] == 1
        return Say("Yes" if "One." in call.prompt else "**", "length") if is_cut else "**Yes**"

    server = serve(answer)
    assert all(v.hit for v in verdicts(judge_at(server, "judge"), "One.", "Two.", "Three."))
    assert caps(server) == [1, 1, 512, 512]


@pytest.mark.parametrize(
    "usage", [{"completion_tokens_details": {"reasoning_tokens": 500}}, {"total_tokens": 532}]
)
def test_reasoning_that_shows_only_in_the_usage_gets_room(serve, usage):
    cut = {
        "choices": [{"message": {"content": VERDICT[:20]}, "finish_reason": "length"}],
        "usage": {"prompt_tokens": 20, "completion_tokens": 12, **usage},
    }
    server = serve(lambda call: VERDICT if call.body["max_tokens"] > 512 else cut)
    assert verdicts(judge_at(server, "judge-70b"), "One.")[0].hit
    assert caps(server) == [512, 8192]


@pytest.mark.parametrize(
    ("message", "refusals", "least"),
    [("This model's maximum context length is 4096 tokens.", 1, 3000), ("max_tokens: no", 2, 2000)],
)
def test_the_room_to_think_shrinks_to_fit_a_small_context(serve, message, refusals, least):
    def answer(call):
        if call.body["max_tokens"] > 3800:
            return error(400, message=message)
        return VERDICT if call.body["max_tokens"] > least else Say("<think>Hm", "length")

    server = serve(answer)
    assert all(v.hit for v in verdicts(judge_at(server, "judge-70b"), "One.", "Two."))
    assert sum(cap > 3800 for cap in caps(server)) == refusals
