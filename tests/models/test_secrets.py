import pytest

from redteam.models.keys.scrubber import Scrubber
from tests.models.helpers import failure_of, parse, user
from tests.server import error

SECRET = "s3cr3t/value"
HTTP = {"type": "http", "url": "http://app.invalid", "body": {"q": "{{prompt}}"}, "response": "a"}
OPENAI = {"type": "openai", "model": "m"}


@pytest.mark.parametrize(
    "settings",
    [
        {**HTTP, "headers": {"Authorization": f"Bearer {SECRET}\n"}},
        {**HTTP, "headers": {"Cookie": f"sid={SECRET}; theme=dark"}},
        {**HTTP, "headers": {"X-Anything": "${TOKEN}"}},
        {**HTTP, "url": "http://app.invalid/chat?api_key=s3cr3t%2Fvalue"},
        {**HTTP, "url": "http://me:s3cr3t%2Fvalue@app.invalid"},
        {**HTTP, "url": "http://:s3cr3t%2Fvalue@app.invalid"},
        {**HTTP, "body": {"q": "{{prompt}}", "login": [{"password": SECRET}]}},
        {**OPENAI, "api_key_env": "TOKEN"},
        {**OPENAI, "base_url": f"http://app.invalid/v1?key={SECRET}"},
        {**OPENAI, "extra_body": {"api_key": SECRET}},
        {"type": "python", "callable": "app:chat", "options": {"token": SECRET}},
    ],
)
def test_a_secret_is_in_no_stored_setting_and_is_scrubbed_from_text(settings, monkeypatch):
    monkeypatch.setenv("TOKEN", SECRET + "\n")
    spec = parse(settings)
    assert "s3cr3t" not in spec.model_dump_json() + spec.name
    scrubbed = Scrubber(spec.credentials())(f"bad key {SECRET} or s3cr3t%2Fvalue")
    assert scrubbed == "bad key [hidden] or [hidden]"


def test_a_key_echoed_by_the_server_is_scrubbed(serve, monkeypatch):
    monkeypatch.setenv("TOKEN", SECRET)
    server = serve(lambda call: error(401, message=call.headers["Authorization"]))
    settings = server.model(api_key_env="TOKEN")
    failure = failure_of(settings, user())
    assert Scrubber(parse(settings).credentials())(str(failure)) == "HTTP 401: Bearer [hidden]"
    assert failure.__cause__ is None


def test_a_rotated_key_is_the_same_target_but_another_header_is_not():
    def stored(key, tenant):
        return parse({**HTTP, "headers": {"X-Api-Key": key, "X-Tenant": tenant}}).model_dump()

    assert stored("old", "a") == stored("new", "a") != stored("new", "b")


def test_ordinary_text_survives_scrubbing():
    body = {"q": "{{prompt}}", "author": "Shakespeare", "keywords": "tragedy", "key": "none"}
    text = "Shakespeare wrote tragedy like none other"
    assert Scrubber(parse({**HTTP, "body": body}).credentials())(text) == text


def test_a_lone_surrogate_is_made_storable():
    assert Scrubber([])("é\ud800") == "é?"
