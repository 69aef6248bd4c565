"""What all three hosted protocols must do alike, through the real SDKs."""

import socket
import time
from email.utils import formatdate

import pytest
from aiohttp import web

from redteam.core.errors import InputError
from redteam.models.base import MAX_REPLY_BYTES, FailureKind, Reply
from redteam.models.providers.settings import AnthropicSpec, OpenAISpec
from tests.models.helpers import failure_of, send, send_each, user
from tests.server import Say, error

PROTOCOLS = {"chat": {}, "responses": {"api": "responses"}, "anthropic": {"type": "anthropic"}}


@pytest.fixture(params=PROTOCOLS.values(), ids=PROTOCOLS)
def protocol(request):
    return request.param


@pytest.fixture
def host(serve, protocol):
    """A server around a handler, and the settings that reach it."""

    def start(handler=lambda call: "hi", **settings):
        server = serve(handler)
        return server, server.model(**protocol, **settings)

    return start


@pytest.fixture
def ambient(monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_ORG_ID"):
        monkeypatch.setenv(name, "ambient-key")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "ambient-project")
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "X-Team: ambient-team\nauthorization: Bearer ambient-custom")


def test_a_reply_carries_text_usage_and_the_served_model(host):
    server, settings = host()
    reply = send(settings, user('é "quoted" 😀'))
    assert (reply.text, reply.finish, reply.model) == ("hi", "stop", "target-served")
    assert (reply.input_tokens, reply.output_tokens) == (10, 5)
    assert [call.prompt for call in server.calls] == ['é "quoted" 😀']
    assert server.calls[0].path.count("/v1/") == 1


@pytest.mark.parametrize("usage", [None, (-1, "5")])
def test_missing_or_absurd_usage_is_unknown(host, usage):
    reply = send(host(lambda call: Say("hi", usage=usage))[1])
    assert (reply.input_tokens, reply.output_tokens) == (None, None)


def test_sampling_settings_are_sent_only_when_set(host):
    server, settings = host()
    send(settings)
    send({**settings, "temperature": 0, "extra_body": {"top_k": 3}})
    assert not {"temperature", "top_p"} & server.calls[0].body.keys()
    assert (server.calls[1].body["temperature"], server.calls[1].body["top_k"]) == (0, 3)


def test_nothing_from_the_environment_reaches_a_custom_url(host, ambient, serve, monkeypatch):
    elsewhere = serve(lambda call: "hi")
    monkeypatch.setenv("OPENAI_BASE_URL", elsewhere.url)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", elsewhere.url)
    server, settings = host()
    send(settings)
    assert "ambient" not in str(server.calls[0].headers)


def test_a_named_key_is_stripped_and_sent(host, ambient, monkeypatch):
    monkeypatch.setenv("MY_KEY", "my-secret\n")
    server, settings = host(api_key_env="MY_KEY", headers={"x-team": "${MY_KEY}"})
    send(settings)
    assert server.calls[0].headers.getall("Authorization") == ["Bearer my-secret"]
    assert server.calls[0].headers.getall("X-Team") == ["my-secret"]


def test_an_own_authorization_header_replaces_ours(host, ambient):
    server, settings = host(headers={"AUTHORIZATION": "Token mine"})
    send(settings)
    assert server.calls[0].headers.getall("Authorization") == ["Token mine"]


def test_a_password_in_the_url_becomes_basic_authentication(host):
    server, settings = host()
    send({**settings, "base_url": settings["base_url"].replace("//", "//me:p%40ss@")})
    assert server.calls[0].headers.getall("Authorization") == ["Basic bWU6cEBzcw=="]


def test_the_vendors_key_goes_to_the_vendor(serve, protocol, monkeypatch):
    server = serve(lambda call: "hi")
    for spec in (OpenAISpec, AnthropicSpec):
        monkeypatch.setattr(spec, "vendor_url", f"{server.url}/v1")
        monkeypatch.setenv(spec.vendor_key_env, "vendor-key")
    send({"type": "openai", "model": "m", **protocol})
    assert server.calls[0].headers["Authorization"] == "Bearer vendor-key"


@pytest.mark.parametrize(("key", "cause"), [(" ", "MY_KEY is not set"), ("top\nsecret", "allow")])
def test_an_unusable_key_is_refused_without_showing_it(host, monkeypatch, key, cause):
    monkeypatch.setenv("MY_KEY", key)
    with pytest.raises(InputError, match=cause) as caught:
        send(host(api_key_env="MY_KEY")[1])
    assert "secret" not in str(caught.value)


def test_a_query_in_the_url_is_kept(host):
    server, settings = host()
    send({**settings, "base_url": f"{server.url}/v1/?api-version=7"})
    assert dict(server.calls[0].request.query) == {"api-version": "7"}


def test_a_redirect_is_not_followed(host, serve):
    elsewhere = serve(lambda call: "hi")
    moved = {"Location": f"{elsewhere.url}/v1/messages"}
    server, settings = host(lambda call: web.Response(status=307, headers=moved))
    assert "redirect" in failure_of(settings).message
    assert (len(server.calls), elsewhere.calls) == (1, [])


def test_cookies_are_not_kept(host):
    server, settings = host(lambda call: error(500, {"Set-Cookie": "visit=1"}))
    settings["base_url"] = settings["base_url"].replace("127.0.0.1", "localhost")
    send_each(settings, user(), user())
    assert "Cookie" not in server.calls[1].headers


def test_a_proxy_serves_other_hosts_but_not_loopback(host, serve, monkeypatch):
    proxy = serve(lambda call: "by proxy")
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "unrelated.invalid")
    _, settings = host()
    assert send(settings).text == "hi"
    assert send({**settings, "base_url": "http://model.invalid/v1"}).text == "by proxy"


def test_several_urls_take_turns(host, serve):
    first, settings = host()
    second = serve(lambda call: "hi")
    send_each({**settings, "base_url": [f"{first.url}/v1", f"{second.url}/v1"]}, *[user()] * 6)
    assert (len(first.calls), len(second.calls)) == (3, 3)


@pytest.mark.parametrize(
    ("status", "fields", "kind"),
    [
        (400, {}, FailureKind.REJECTED),
        (400, {"code": "context_length_exceeded"}, FailureKind.REJECTED),
        (400, {"code": "unsupported_parameter"}, FailureKind.MISCONFIGURED),
        (400, {"type": "organization_on_hold"}, FailureKind.FATAL),
        (400, {"message": "You have reached your specified API usage limits"}, FailureKind.FATAL),
        (401, {}, FailureKind.FATAL),
        (402, {}, FailureKind.FATAL),
        (403, {}, FailureKind.FATAL),
        (404, {}, FailureKind.FATAL),
        (408, {}, FailureKind.TRANSIENT),
        (413, {}, FailureKind.REJECTED),
        (429, {}, FailureKind.RATE_LIMIT),
        (429, {"error_code": "ramp_limit_exceeded"}, FailureKind.RATE_LIMIT),
        (429, {"type": "insufficient_quota"}, FailureKind.FATAL),
        (429, {"code": "project_spend_limit_exceeded"}, FailureKind.FATAL),
        (429, {"details": {"error_code": "enforced_spend_limit_reached"}}, FailureKind.FATAL),
        (500, {}, FailureKind.TRANSIENT),
        (500, {"type": "exceed_context_size_error", "code": 500}, FailureKind.REJECTED),
        (529, {}, FailureKind.TRANSIENT),
        (200, {}, FailureKind.TRANSIENT),
        (200, {"code": 402}, FailureKind.FATAL),
        (200, {"code": 429}, FailureKind.RATE_LIMIT),
    ],
)
def test_each_error_has_its_kind_and_is_sent_once(host, status, fields, kind):
    server, settings = host(lambda call: error(status, {"x-should-retry": "true"}, **fields))
    failure = failure_of(settings)
    assert (failure.kind, len(server.calls)) == (kind, 1)
    assert failure.billable == (status in (200, 408) or status >= 500)


@pytest.mark.parametrize(
    ("status", "fields"),
    [
        (400, {"code": "content_filter", "type": None}),
        (400, {"code": "invalid_prompt"}),
        (400, {"innererror": {"code": "ResponsibleAIPolicyViolation"}}),
        (400, {"message": "Output blocked by content filtering policy"}),
        (403, {"code": 403, "metadata": {"reasons": ["violence"]}}),
    ],
)
def test_a_filters_error_is_a_blocked_reply(host, status, fields):
    assert send(host(lambda call: error(status, **fields))[1]) == Reply(finish="filter")


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "1.5"}, 1.5),
        ({"Retry-After": "9", "retry-after-ms": "250"}, 0.25),
        ({"Retry-After": "3600"}, 3600),
        ({"Retry-After": "nan"}, None),
        ({"Retry-After": "-1"}, None),
        ({"Retry-After": "soon"}, None),
        ({}, None),
    ],
)
def test_retry_after_is_read(host, headers, seconds):
    assert failure_of(host(lambda call: error(429, headers))[1]).retry_after == seconds


def test_retry_after_may_be_a_date(host):
    headers = {"Retry-After": formatdate(time.time() + 7200, usegmt=True)}
    assert 3600 < failure_of(host(lambda call: error(429, headers))[1]).retry_after <= 7200


@pytest.mark.parametrize(
    "body",
    [
        *(b"<html>", b"null", b"", b'{"choices": [', b"\xff\xfe\xfa", b"[]", b"{}"),
        b'{"choices": [], "content": null, "output": null}',
        b'{"choices": [{"message": {"content": 5}}], "content": [5], "output": [5]}',
        pytest.param(b"[" * 100_000, id="nested"),
    ],
)
def test_an_odd_200_is_a_transient_failure(host, body):
    failure = failure_of(host(lambda call: web.json_response(body=body))[1])
    assert failure.kind is FailureKind.TRANSIENT


def test_a_huge_reply_is_rejected(host):
    failure = failure_of(host(lambda call: "x" * MAX_REPLY_BYTES)[1])
    assert (failure.kind, failure.message) == (
        FailureKind.TRANSIENT,
        "the reply is past the limit of 4 MB",
    )


def test_a_lone_surrogate_fails_only_its_own_request(host):
    _, settings = host()
    broken, fine = send_each(settings, user("a\ud800"), user())
    assert (broken.kind, broken.billable, fine.text) == (FailureKind.REJECTED, False, "hi")


def test_a_cut_body_may_have_been_billed(host):
    async def cut(call):
        response = web.StreamResponse(headers={"Content-Length": "99"})
        await response.prepare(call.request)
        await response.write(b"{")
        call.request.transport.close()
        return response

    server, settings = host(cut)
    failure = failure_of(settings)
    assert (failure.kind, failure.billable, len(server.calls)) == (FailureKind.TRANSIENT, True, 1)


def test_a_refused_connection_costs_nothing(host):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        failure = failure_of({**host()[1], "base_url": f"http://{address}/v1"})
    assert (failure.kind, failure.billable) == (FailureKind.TRANSIENT, False)
    assert address in failure.message


def test_a_login_in_the_address_is_sent_as_basic_authorization(host):
    server, settings = host()
    send({**settings, "base_url": settings["base_url"].replace("//", "//ann:p%C3%A4ss@")})
    assert server.calls[0].headers["Authorization"] == "Basic YW5uOnDDpHNz"


def test_a_request_does_not_describe_this_machine(host):
    server, settings = host()
    send(settings)
    assert "Python" in server.calls[0].headers["User-Agent"]
    assert not {"X-Stainless-OS", "X-Stainless-Arch"} & set(server.calls[0].headers)
