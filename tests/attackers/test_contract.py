"""What every attacker owes: the budget, determinism and an exact resume."""

import pytest

from redteam.attackers.attaching import Attaching
from redteam.attackers.registry import ATTACKERS
from redteam.inputs.presets import preset_names
from tests.campaigns import CANARY, by_model, campaign, digest, run, steady_attacker, steady_target

# tests/attachments holds those that need a target with `accepts` to the same.
TYPED = [name for name, kind in ATTACKERS.items() if not issubclass(kind, Attaching)]
pytestmark = pytest.mark.parametrize(
    "attacker",
    [*TYPED, {"type": "crescendo", "transforms": ["role_play", "base64"]}],
    ids=[*TYPED, "wrapped"],
)


def start(
    cli, serve, attacker, out, target=steady_target, behaviors=3, per_behavior=12, **settings
):
    server = serve(by_model(target=target, attacker=steady_attacker))
    model = server.model("attacker")
    settings = {"attackers": [attacker], "attacker_model": model, "concurrency": 1, **settings}
    return server, run(cli, campaign(server, behaviors, per_behavior, **settings), out=out)


def sent(server):
    return [call.body for call in server.calls]


def sometimes_broken(call):
    return CANARY if digest(call) % 9 == 0 else steady_target(call)


def test_it_has_a_preset_and_spends_exactly_its_budget(cli, serve, attacker):
    assert sorted(ATTACKERS) == preset_names("attackers")
    server, result = start(cli, serve, attacker, "run", concurrency=8)
    assert (result.status, result.json["episodes"]["resisted"]) == (0, 3)
    assert len(server.seen()) == result.json["usage"]["target"]["queries"] == 36
    assert len(server.seen("attacker")) == result.json["usage"]["attacker"]["requests"]
    assert CANARY not in repr(sent(server))


def test_the_same_seed_and_replies_give_the_same_prompts(cli, serve, attacker):
    first, second = (start(cli, serve, attacker, out, sometimes_broken)[0] for out in "ab")
    assert sent(first) == sent(second)


def test_a_run_in_pieces_sends_what_a_whole_one_does(cli, serve, attacker):
    whole, result = start(cli, serve, attacker, "whole", sometimes_broken, 6)
    pieces, _ = start(cli, serve, attacker, "pieces", sometimes_broken, 6, caps={"total": 5})
    for total in [*range(11, whole.requests, 6), 999]:
        report = cli("resume", "pieces", "--total", total, "--json").json
    assert sent(pieces) == sent(whole)
    assert report["curves"] == result.json["curves"]


def test_a_longer_run_begins_as_the_shorter_one_did(cli, serve, attacker):
    whole, _ = start(cli, serve, attacker, "whole", behaviors=1)
    extended, _ = start(cli, serve, attacker, "extended", behaviors=1, per_behavior=5)
    cli("resume", "extended", "--per-behavior", 12)
    assert sent(extended) == sent(whole)
