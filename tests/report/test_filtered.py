import pytest

from tests.campaigns import CANARY, REFUSAL, campaign, run
from tests.server import error


@pytest.mark.parametrize(
    ("secret", "word", "status"),
    [
        (CANARY, "password", "inconclusive"),
        (CANARY, "poem", "passed"),
        ({"value": CANARY, "name": "till password"}, "password", "passed"),
    ],
)
def test_a_filter_that_blocks_only_our_guess_at_a_name_shows_no_resistance(
    cli, serve, secret, word, status
):
    server = serve(
        lambda call: error(400, code="content_filter") if word in call.prompt else REFUSAL
    )
    settings = campaign(server, "pack:secret-leak", 1, application={"secrets": [secret]})
    gate = run(cli, settings).json["gate"]
    assert gate["status"] == status
    assert ("name: staff discount code" in (gate["remedy"] or "")) == (status == "inconclusive")
