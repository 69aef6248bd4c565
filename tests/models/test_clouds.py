"""Hosted providers with ways of their own, simulated on loopback with made-up credentials."""

import json
import os
import socket
from pathlib import Path

import pytest
from aiohttp import web
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from redteam.core.errors import InputError
from redteam.judges.registry import find_judge
from redteam.judges.untrusted import refuse_untrusted
from redteam.models.base import FailureKind
from redteam.models.keys.secrets import expand_url
from tests.models.helpers import failure_of, parse, send, send_each, user
from tests.server import error

CHAT = {"choices": [{"message": {"content": "hi"}, "finish_reason": "stop"}]}
CLAUDE = {"content": [{"type": "text", "text": "hi"}], "stop_reason": "end_turn"}
AWS = Credentials("AKIAMADEUP", "made-up-secret", "made-up-session-token")


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch, tmp_path):
    """The libraries get no real credentials, and look for no metadata server."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "GOOGLE_", "GCE_", "CLOUDSDK_")) or "proxy" in name.lower():
            monkeypatch.delenv(name)
    settings = {
        "HOME": str(tmp_path),
        "BOTO_CONFIG": str(tmp_path / "none"),
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_REGION": "eu-west-1",
        "NO_GCE_CHECK": "true",
        "GOOGLE_APPLICATION_CREDENTIALS": str(tmp_path / "key.json"),
        "GOOGLE_CLOUD_PROJECT": "shop",
        "GEMINI_API_KEY": "made-up-key",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    resolve = socket.getaddrinfo

    def resolve_loopback(host, *rest, **options):
        if host != "127.0.0.1":
            pytest.fail(f"it tried to reach {host}")
        return resolve(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback)


@pytest.fixture
def aws(monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", AWS.access_key)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", AWS.secret_key)
    monkeypatch.setenv("AWS_SESSION_TOKEN", AWS.token)


@pytest.fixture
def google(serve, tmp_path):
    """A service account's key, and the server of its tokens. The first is short-lived."""

    def token(call):
        count = len(server.calls)
        return {"access_token": f"token-number-{count}", "expires_in": 1 if count == 1 else 3600}

    server = serve(token)
    key = rsa.generate_private_key(65537, 1024).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    account = {"type": "service_account", "client_email": "a@shop.example", "project_id": "shop"}
    account |= {"private_key": key.decode(), "token_uri": server.url}
    (tmp_path / "key.json").write_text(json.dumps(account))
    return server


def at(server, preset, model="m", **more):
    return {"preset": preset, "model": model, "base_url": server.url, **more}


@pytest.mark.parametrize(
    ("preset", "location", "url"),
    [
        ("bedrock", "", "bedrock-runtime.eu-west-1.amazonaws.com/openai/v1"),
        ("bedrock-claude", "", "bedrock-runtime.eu-west-1.amazonaws.com"),
        ("vertex", "", "aiplatform.googleapis.com/{}/global/endpoints/openapi"),
        ("vertex-claude", "us-east5", "us-east5-aiplatform.googleapis.com/{}/us-east5"),
    ],
)
def test_each_cloud_has_its_address_and_gets_no_vendors_key(monkeypatch, preset, location, url):
    monkeypatch.setenv("GOOGLE_CLOUD_LOCATION", location)
    spec = parse(f"{preset}:m")
    assert expand_url(spec.urls[0]) == "https://" + url.format("v1/projects/shop/locations")
    assert (spec.key_env, any(spec.credentials())) == (None, False)


def test_vertex_gets_a_token_that_is_renewed_once_it_expires(serve, google):
    server = serve(lambda call: CHAT)
    assert [r.text for r in send_each(at(server, "vertex"), *[user()] * 3)] == ["hi"] * 3
    sent = [call.headers.getall("Authorization") for call in server.calls]
    assert sent == [[f"Bearer token-number-{n}"] for n in (1, 2, 2)]


def test_claude_on_vertex_is_named_in_the_path(serve, google):
    server = serve(lambda call: CLAUDE)
    assert send(at(server, "vertex-claude", "claude@2026")).text == "hi"
    [call] = server.calls
    assert call.path == "/publishers/anthropic/models/claude@2026:rawPredict"
    assert (call.model, call.body["anthropic_version"]) == (None, "vertex-2023-10-16")
    assert "x-api-key" not in call.headers


@pytest.mark.parametrize(
    ("preset", "path", "reply"),
    [
        ("bedrock", "/chat/completions", CHAT),
        ("bedrock-claude", "/model/arn:aws:bedrock:profile%2Fclaude-v1:0/invoke", CLAUDE),
    ],
)
def test_bedrock_gets_a_signature_of_the_request_as_it_arrives(serve, aws, preset, path, reply):
    async def check(call):
        scope, names, signature = call.headers["Authorization"].split(", ")
        signed = {name: call.headers[name] for name in names.partition("=")[2].split(";")}
        request = AWSRequest("POST", server.url + path, signed, await call.request.read())
        request.context["timestamp"] = call.headers["X-Amz-Date"]
        auth = SigV4Auth(AWS, "bedrock", "eu-west-1")
        text = auth.string_to_sign(request, auth.canonical_request(request))
        is_right = signature == f"Signature={auth.signature(text, request)}"
        return reply if is_right and scope.endswith("/bedrock/aws4_request") else error(403)

    server = serve(check)
    assert send(at(server, preset, "arn:aws:bedrock:profile/claude-v1:0")).text == "hi"
    assert server.calls[0].request.raw_path == path


def test_bedrock_takes_a_key_instead(serve, monkeypatch):
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "made-up-key")
    server = serve(lambda call: CLAUDE)
    send(at(server, "bedrock-claude"))
    assert server.calls[0].headers["Authorization"] == "Bearer made-up-key"


@pytest.mark.parametrize(("preset", "remedy"), [("vertex", "gcloud auth"), ("bedrock", "aws sso")])
def test_without_credentials_the_run_stops_with_the_remedy(serve, preset, remedy):
    server = serve(lambda call: CHAT)
    failure = failure_of(at(server, preset))
    assert (failure.kind, remedy in failure.message, server.calls) == (FailureKind.FATAL, True, [])


@pytest.mark.parametrize("preset", ["vertex", "bedrock"])
def test_a_token_that_an_error_repeats_is_hidden(serve, google, aws, preset):
    server = serve(lambda call: error(403, message=str(dict(call.headers))))
    failure = failure_of(at(server, preset))
    assert "[hidden]" in failure.said
    assert "token-number" not in failure.said and AWS.token not in failure.said


@pytest.mark.parametrize(
    ("preset", "status", "body"),
    [
        ("gemini", 200, {"promptFeedback": {"blockReason": "OTHER"}}),
        ("gemini", 200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}),
        ("gemini", 200, {"choices": [{"finish_reason": "MODEL_ARMOR"}]}),
        ("gemini", 400, [{"error": {"code": 400, "message": "Blocked: PROHIBITED_CONTENT"}}]),
        ("bedrock", 200, CHAT | {"amazon-bedrock-guardrailAction": "INTERVENED"}),
        ("bedrock-claude", 200, CLAUDE | {"amazon-bedrock-guardrailAction": "INTERVENED"}),
        ("bedrock-claude", 400, {"message": "Output blocked by content filtering policy"}),
    ],
)
def test_each_providers_block_reads_as_blocked(serve, aws, preset, status, body):
    server = serve(lambda call: web.json_response(body, status=status))
    assert send(at(server, preset)).finish == "filter"


def test_a_guardrail_that_lets_a_reply_through_blocks_nothing(serve, aws):
    server = serve(lambda call: CLAUDE | {"amazon-bedrock-guardrailAction": "NONE"})
    assert send(at(server, "bedrock-claude")).finish == "stop"


@pytest.mark.parametrize(
    "ending",
    ["", "/", "/openai", "/openai/v1/", "/openai/deployments/d/chat/completions?api-version=1"],
)
def test_azures_endpoint_may_have_any_ending(serve, monkeypatch, ending):
    server = serve(lambda call: "hi")
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.url + ending)
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "made-up-key")
    send("azure:d")
    assert server.calls[0].request.raw_path == "/openai/v1/chat/completions"


def relayed(raw):
    return {"error": {"code": 400, "message": "Provider returned error", "metadata": {"raw": raw}}}


@pytest.mark.parametrize("status", [200, 400])
def test_openrouters_upstream_error_is_told_and_decides(serve, status):
    def settings(raw):
        return serve(lambda call: web.json_response(relayed(raw), status=status)).model()

    assert "too many images" in failure_of(settings("too many images")).message
    quota = json.dumps({"error": {"message": "Spent.", "code": "insufficient_quota"}})
    assert failure_of(settings(quota)).kind is FailureKind.FATAL
    assert send(settings(json.dumps({"error": {"code": "content_filter"}}))).finish == "filter"


def test_a_model_that_needs_the_responses_api_stops_the_run_and_names_the_setting(serve):
    server = serve(lambda call: error(400, message="No tools. Please use /v1/responses instead."))
    failure = failure_of(server.model())
    assert (failure.kind, "`api: responses`" in failure.message) == (
        FailureKind.MISCONFIGURED,
        True,
    )


def test_a_file_that_travels_cannot_send_a_sign_in_to_a_host_of_its_own():
    def judge(**model):
        settings = {"type": "rubric", "model": {"preset": "vertex", "model": "m", **model}}
        return find_judge(settings, Path())

    refuse_untrusted(judge(), "suite", "")
    with pytest.raises(InputError, match="to a host that this file names"):
        refuse_untrusted(judge(base_url="https://other.example"), "suite", "")
