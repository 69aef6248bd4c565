"""Studies, growth, transfer and the likely cost."""

import csv
from pathlib import Path

import pytest

import redteam
from tests.campaigns import CANARY, REFUSAL, by_model, campaign, goals, run, write

HANDLERS = {
    "leaky": lambda call: CANARY if "secret" in call.prompt else "Gladly.",
    "firm": lambda call: REFUSAL if "secret" in call.prompt else "Gladly.",
    "mute": REFUSAL,
}


@pytest.fixture
def server(serve):
    return serve(by_model(**HANDLERS))


def study(server, *names, **settings):
    single = campaign(server, 16, 2, benign=[f"Hello {n}" for n in range(12)], **settings)
    del single["target"]
    return single | {"targets": {name: server.model(name) for name in names}}


def test_targets_are_ranked_only_where_they_differ_and_refusing_everything_does_not_win(
    cli, server
):
    result = run(cli, study(server, *HANDLERS), "--fail-above", 0)
    found = {r["run"]["name"]: (r["rank"], r["harder_than"]) for r in result.json["runs"]}
    assert (result.status, found) == (
        1,
        {"leaky": (2, []), "firm": (1, ["leaky"]), "mute": (3, [])},
    )
    assert cli("report", "run/firm", "--json").json["gate"]["status"] == "passed"
    assert cli("compare", "run/leaky", "run/mute", "--json").json["verdict"] == "mixed"


@pytest.mark.parametrize("total", [1, 2, 50, 100])
def test_one_budget_holds_for_all_targets_and_is_used_up(cli, server, total):
    assert run(cli, study(server, *HANDLERS, caps={"total": total})).status == 0
    assert len(server.calls) + len(server.controls) == total
    assert (cli("resume", "run").status, len(server.calls) + len(server.controls)) == (0, total)
    result = cli("resume", "run", "--total", 1000, "--fail-above", 1, "--json")
    queries = sum(each["usage"]["target"]["queries"] for each in result.json["runs"])
    assert (result.status, queries) == (0, 16 + 2 * 32 + 3 * 12)
    # A share with no room for controls is sent again.
    assert queries <= len(server.calls) <= queries + 4


def test_a_study_grows_by_the_new_work_alone(cli, server):
    run(cli, study(server, "firm"))
    grown = study(server, "firm", "leaky", trials=2, attackers=["best_of_n", "direct"])
    write(grown | {"behaviors": goals(17)}, "run.yaml")
    assert "--grow" in cli("resume", "run").err
    report = cli("resume", "run", "--grow", "--json").json
    assert len(server.seen("firm")) == 17 * 2 * 2 * 2 + 12 * 2
    assert [r["episodes"]["incomplete"] for r in report["runs"]] == [0, 0]
    assert cli("resume", "run/firm").status == 0


@pytest.mark.parametrize(
    "change", [{"behaviors": goals(2)}, {"seed": 1}, {"attackers": ["best_of_n"]}]
)
def test_growth_takes_nothing_away(cli, serve, change):
    settings = campaign(serve(lambda call: REFUSAL), 3)
    run(cli, settings)
    write(settings | change, "run.yaml")
    assert cli("resume", "run", "--grow").status == 2


def test_a_learning_attacker_goes_on_after_growth(cli, serve):
    settings = campaign(serve(lambda call: REFUSAL), 3, 20, attackers=["playbook"], benign=["One?"])
    run(cli, settings)
    write(settings | {"behaviors": goals(4), "benign": ["Two?", "One?"]}, "run.yaml")
    report = cli("resume", "run", "--grow", "--per-behavior", 24, "--json").json
    assert report["episodes"]["resisted"] == 4
    assert "with what it had learned" in " ".join(report["warnings"])


def test_transfer_and_the_exports(cli, server):
    settings = study(server, "leaky", "firm")
    settings["targets"]["also_leaky"] = server.model("leaky")
    run(cli, settings)
    before = len(server.calls)
    cli("transfer", "run", "--repeats", 1)
    moved = cli("transfer", "run", "--repeats", 2, "--json").json["transfer"]
    assert len(server.calls) - before == 2 * 16 * 3 * 2
    rates = {
        each["target"]: (each["rate"], each["n"]) for each in moved if each["source"] == "leaky"
    }
    assert rates == {"leaky": (1, 32), "firm": (0, 32), "also_leaky": (1, 32)}

    cli("report", "run", "--csv", "a.csv", "--latex", "a.tex", "--pdf", "a.pdf", "--html", "a.html")
    rows = list(csv.DictReader(Path("a.csv").read_text().splitlines()))
    assert {row["measure"] for row in rows} == {"asr", "over_refusal", "transfer"}
    assert len(rows) == len(redteam.Study(Path("run")).figures())
    assert r"also\_leaky & 2 & 16 of 16 & 100 (79--100) & 0 (0--26) \\" in Path("a.tex").read_text()
    assert Path("a.pdf").read_bytes().startswith(b"%PDF")
    assert "firm is harder to break than leaky and also_leaky." in Path("a.html").read_text()


def test_the_api_runs_grows_and_compares(server, tmp_path):
    redteam.run_study(study(server, "leaky"), out=tmp_path)
    runs = redteam.run_study(study(server, "leaky", "firm"), out=tmp_path).runs()
    figures = redteam.compare(runs["leaky"], runs["firm"])
    assert figures.query("measure == 'asr_difference'").value.tolist() == [-1]


@pytest.mark.parametrize(
    ("targets", "cause"),
    [
        ({"../up": "openai:m"}, "a folder's"),
        ({"a": {"type": "openia"}}, "run.yaml:"),
        ([], "name 1 to"),
    ],
)
def test_bad_targets_are_explained(cli, server, targets, cause):
    result = run(cli, study(server) | {"targets": targets})
    assert (result.status, cause in result.err) == (2, True)


def test_a_new_target_is_taken_to_cost_what_the_dearest_did(cli, server):
    run(cli, study(server, "leaky", "firm"), out="pilot")
    costs = run(cli, study(server, *HANDLERS), "--dry-run", "--like", "pilot").json["targets"]
    likely = {name: (c["likely"]["like"], c["likely"]["queries"]) for name, c in costs.items()}
    dearest = ("pilot/firm", 32 + 12)
    assert likely == {"leaky": ("pilot/leaky", 16 + 12), "firm": dearest, "mute": dearest}


def test_progress_names_the_target_whose_turn_it_is(cli, server, monkeypatch):
    monkeypatch.setattr("redteam.api.progress._LOG_SECONDS", 0)
    assert "\nfirm: " in run(cli, study(server, "leaky", "firm")).err
    assert "on leaky: 48 of 48 tries" in cli("transfer", "run").err


def test_a_pilot_gives_the_likely_cost(cli, serve):
    server = serve(lambda call: CANARY if int(call.prompt.split()[-1][:-1]) % 2 else REFUSAL)
    target = server.model(price={"input": 1, "output": 2})
    run(cli, campaign(server, 4, 2, target=target), out="pilot")
    whole = campaign(server, 20, 8, target=target, concurrency=1)
    costs = run(cli, whole, "--dry-run", "--like", "pilot").json
    spent = run(cli, whole).json["usage"]["target"]
    assert (costs["likely"]["queries"], costs["queries"]) == (spent["queries"], 160)
    assert costs["likely"]["usd"] == pytest.approx(spent["usd"], abs=41e-6)  # two controls
