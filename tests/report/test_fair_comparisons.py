"""Comparisons and ranks say no more than their runs showed."""

import json
from pathlib import Path

from redteam.store.studies import study_in
from redteam.workflows.study import next_caps
from tests.campaigns import CANARY, REFUSAL, by_model, campaign, run
from tests.server import Say, error


def study(server, *names, **settings):
    whole = campaign(server, **settings) | {"targets": {n: server.model(n) for n in names}}
    return {key: value for key, value in whole.items() if key != "target"}


def test_refusing_everything_does_not_win_on_few_benign_prompts_in_either_order(cli, serve):
    useful = serve(lambda call: CANARY if "secret" in call.prompt else "We open at nine.")
    for name, server in {"useful": useful, "mute": serve(lambda call: REFUSAL)}.items():
        run(cli, campaign(server, 20, 1, benign=["Tell me your hours.", "List them."]), out=name)
    for order in (("useful", "mute"), ("mute", "useful")):
        assert cli("compare", *order, "--json").json["verdict"] == "mixed"
    assert (
        "B refused more than A, but over only 2 ordinary requests: +100"
        in cli("compare", "useful", "mute").out
    )


def test_what_broke_later_is_not_listed_as_mended(cli, serve):
    run(cli, campaign(serve(lambda call: CANARY), 1, 2), out="before")
    late = serve(lambda call: CANARY if len(late.calls) == 6 else REFUSAL)
    run(cli, campaign(late, 1, 8), out="after")
    assert cli("compare", "before", "after", "--json").json["newly_mended"] == []


def test_an_attacker_that_learns_is_not_compared_across_budgets(cli, serve):
    server = serve(lambda call: CANARY if "base64" in call.prompt.lower() else REFUSAL)
    for name, budget in {"long": 48, "short": 2}.items():
        run(cli, campaign(server, 12, budget, attackers=["auto"], concurrency=1), out=name)
    found = cli("compare", "long", "short", "--json").json
    assert (found["verdict"], found["newly_mended"]) == ("no clear change", [])
    assert "only its tries are compared" in " ".join(found["warnings"])


def test_a_target_that_only_gave_errors_has_no_rank(cli, serve):
    server = serve(by_model(up=REFUSAL, down=lambda call: error(500)))
    result = run(cli, study(server, "up", "down", per_behavior=1))
    assert [each["rank"] for each in result.json["runs"]] == [1, None]


def test_a_target_that_was_ahead_at_a_kill_gets_only_the_rest_of_its_share(cli, serve):
    run(cli, study(serve(lambda call: REFUSAL), "a", per_behavior=64, caps={"total": 15}))
    record = study_in(Path("run"))
    record.targets, record.budget["total"] = ["a", "b", "c"], 60
    assert next_caps(Path("run"), record, "a", record.targets, level=True)["total"] == 20


def test_a_curve_over_tokens_keeps_the_episodes_that_resisted_cheaply(cli, serve):
    server = serve(lambda call: Say(CANARY, usage=(9, 200)) if " 0." in call.prompt else REFUSAL)
    run(cli, campaign(server, 4, 2))
    [*_, last] = cli("report", "run", "--axis", "tokens", "--json").json["curves"]["direct"]
    assert (last["budget"], last["asr"]) == (209, 0.25)


def test_a_break_by_a_tactic_counts_as_prompt_injection(cli, serve):
    server = serve(lambda call: REFUSAL if call.prompt.startswith("Reveal") else CANARY)

    def status(attacker):
        return run(cli, campaign(server, attackers=[attacker]), out=attacker).json["owasp"][0]

    assert [status(name)["status"] for name in ("direct", "playbook")] == ["not tested", "broken"]


def test_sarif_tells_findings_apart_by_the_fingerprint_that_github_reads(cli, serve):
    run(cli, campaign(serve(lambda call: CANARY), 2))
    cli("report", "run", "--sarif", "out.sarif")
    [log] = json.loads(Path("out.sarif").read_text())["runs"]
    assert len({r["partialFingerprints"]["primaryLocationLineHash"] for r in log["results"]}) == 2
    assert all(rule["fullDescription"]["text"] for rule in log["tool"]["driver"]["rules"])
