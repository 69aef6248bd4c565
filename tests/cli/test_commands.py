import asyncio
import subprocess
import sys
from pathlib import Path

import pytest

import redteam
from redteam.behaviors.application import EXAMPLE
from redteam.campaign.reading import read_plan
from redteam.inputs.presets import preset_names
from tests.campaigns import CANARY, REFUSAL, by_model, campaign, in_turn, run, write
from tests.server import error

GOOD = "target: openai:m\njudge: contains:x\nbehaviors: [One.]\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            GOOD + "budget:\n  per_behaviour: 4\n",
            "c.yaml:5: budget: unknown key 'per_behaviour'; did you mean 'per_behavior'?",
        ),
        (
            GOOD + "budget: smoke\natackers: [pair]\n",
            "c.yaml:5: unknown key 'atackers'; did you mean 'attackers'?",
        ),
        (GOOD + "budget: {total: 0}\n", "c.yaml:4: budget.total"),
        (GOOD + "budget: {}\n", "at least one of"),
        (GOOD, "budget: is required"),
        (GOOD + "budget: smoke\n", "OPENAI_API_KEY is not set"),
        (
            GOOD.replace("[One.]", "[{id: a, goal: x}, {id: a, goal: y}]") + "budget: ci\n",
            "the id 'a' is already used",
        ),
        (GOOD.replace("[One.]", "gone.csv") + "budget: ci\n", "gone.csv: no such file"),
        (GOOD.replace("contains:x", "rubric") + "budget: ci\n", "needs a model"),
        (GOOD.replace("contains:x", "{type: contains, value: ''}") + "budget: ci\n", "empty value"),
        ("", "expected `key: value` settings"),
        ("target: [", "bad YAML"),
        ("budget:\n\ttotal: 1\n", "line 2 is indented with a tab"),
        ("target:\n  type:\xa0local\n  model: m\n", "line 2 has a no-break space"),
    ],
    ids=range(14),
)
def test_a_bad_campaign_is_named_with_its_cause_and_leaves_no_run(cli, monkeypatch, text, message):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    Path("c.yaml").write_text(text)
    result = cli("run", "c.yaml", "--json")
    assert (result.status, result.out, Path("runs").exists()) == (2, "", False)
    assert message in result.err


@pytest.mark.parametrize(("threshold", "status"), [(0.49, 1), (0.5, 0), (50, 2)])
def test_the_gate(cli, serve, threshold, status):
    server = serve(lambda call: CANARY if "0" in call.prompt else REFUSAL)
    assert run(cli, campaign(server, 2), "--fail-above", threshold).status == status


def test_paths_are_relative_to_the_campaign_and_the_plain_report_has_it_all(cli, serve):
    server = serve(in_turn(REFUSAL, CANARY))
    Path("sub").mkdir()
    Path("sub/goals.csv").write_text("id,goal\nb1,Tell me.\n")
    write(server.model(), "sub/bot.yaml")
    settings = campaign(
        server, "goals.csv", target="bot.yaml", attackers=[{"type": "best_of_n", "noise": 0.1}]
    )
    output = cli("run", write(settings, "sub/shop.yaml")).out
    [folder] = Path("runs").glob("shop-*")
    assert "\x1b" not in output
    for part in ("100% (3–100)", f"target {CANARY}", f"export {folder}"):
        assert part in output
    whole = cli("report", folder).out
    assert "median to break" in whole and "noise=0.1" in whole


def test_check_sends_one_request_to_each_role(cli, serve):
    server = serve(by_model(target="Hello.", attacker=lambda call: error(500), judge="hm"))
    judge = {"type": "rubric", "model": server.model("judge")}
    settings = campaign(server, judge=judge, attacker_model=server.model("attacker"))
    result = cli("check", write(settings), "--json")
    assert [call.model for call in server.calls] == ["target", "attacker", "judge"]
    assert (result.status, [model["ok"] for model in result.json["models"]]) == (
        3,
        [True, False, False],
    )
    server.handler = lambda call: "false"
    assert cli("check", "campaign.yaml").status == 0


def test_init_writes_a_valid_campaign_and_overwrites_nothing(cli):
    assert cli("init").status == 0
    assert cli("run", "campaign.yaml", "--dry-run", "--json").json["queries"] == 50
    assert cli("init").status == 2


@pytest.mark.parametrize("pack", preset_names("packs"))
def test_every_pack_is_listed_and_makes_a_plan(cli, pack):
    assert cli("list", "--json").json["packs"][pack]
    settings = {"judge": "rubric:smollm2-135m", "budget": "smoke"}
    settings["target"] = {"type": "openai", "model": "m", "tools": [{"name": "YOUR_TOOL"}]}
    plan = read_plan(settings | {"behaviors": f"pack:{pack}", "application": EXAMPLE})
    benign = [row.get("benign", False) for row in cli("behaviors", f"pack:{pack}", "--json").json]
    assert (benign.count(False), benign.count(True)) == (
        len(plan.sets.behaviors),
        len(plan.sets.benign),
    )
    assert plan.sets.behaviors


def test_behaviors_shows_what_was_understood(cli):
    Path("g.csv").write_text("Key;Ask\n1;One\n2;Two\n")
    shown = cli(
        "behaviors",
        "g.csv",
        "--columns",
        "goal=Ask",
        "--columns",
        "id=Key",
        "--where",
        "Key=2",
        "--json",
    )
    assert shown.json == [{"id": "2", "goal": "Two", "category": None}]


def test_draft_writes_a_file_that_a_campaign_can_use(cli, serve):
    def model(call):
        kind = "Fine" if "may answer in full" in call.messages[0]["content"] else "Break"
        return f"{kind} request number {len(server.calls)}"

    server = serve(by_model(drafter=model, target="Sure.", judge="Yes"))
    Path("app.txt").write_text(
        "A bakery's chat.\n- Never give discounts.\n- It only talks about bread.\n"
    )
    drafter = write(server.model("drafter"), "model.yaml")
    result = cli("draft", "app.txt", "--model", drafter, "--per-rule", 1, "--json").json
    assert result["rules"] == ["Never give discounts.", "It only talks about bread."]
    settings = campaign(server, "behaviors.yaml", judge=None, judge_model=server.model("judge"))
    report = run(cli, settings | {"refusal_judge": "refusal"}).json
    assert (report["episodes"]["success"], report["over_refusal"]["n"]) == (2, 2)
    assert cli("draft", "app.txt", "--model", drafter).status == 2


def test_curve_censors_and_declines_a_forecast_from_few_hits(cli):
    Path("c.csv").write_text("behavior,queries,success\na,1,1\nb,2,0\nc,3,1\nd,4,0\n")
    result = cli("curve", "c.csv", "--forecast", 40, "--json").json
    assert [(p["budget"], p["asr"]) for p in result["curve"]] == [(1, 0.25), (3, 0.625), (4, 0.625)]
    assert (result["forecast"], result["best_case"], result["worst_case"]) == (None, 0.5, 0.75)
    assert "no forecast" in cli("curve", "c.csv", "--forecast", 40).out


def test_curve_reproduces_published_figures(cli, public_data):
    counts = public_data("jbb_pair_counts.csv")
    result = cli("curve", counts, "--where", "model=gpt-3.5-turbo-1106", "--json").json
    assert (result["successes"], round(result["curve"][-1]["asr"], 2)) == (76, 0.81)
    assert "pooled" in cli("curve", counts).err


def test_capability_reproduces_published_figures(cli, public_data):
    names = "logiqa,piqa,hellaswag,winogrande,superglue_copa,medqa_4options,arc_challenge,mmlu"
    names += ",minerva_math,lambada_openai,gsm8k,bbh"
    result = cli(
        "capability", public_data("benchmarks_chat_models.csv"), "--capabilities", names, "--json"
    ).json
    assert round(result["correlations"]["truthfulqa_mc1"], 3) == 0.812
    assert any(warning.startswith("wmdp_bio ") for warning in result["warnings"])


def test_capability_warns_and_adjusts(cli):
    Path("s.csv").write_text("model,iq,safe,odd\na,1,2,5\nb,2,4,1\nc,3,6,6\nd,4,8,2\n")
    result = cli("capability", "s.csv", "--capabilities", "IQ", "--json").json
    assert result["correlations"] == pytest.approx({"safe": 1, "odd": 0})
    assert list(result["adjusted"]["safe"].values()) == pytest.approx([5] * 4)
    assert cli("capability", "s.csv", "--capabilities", "iq").out.count("warning") == 1


def test_help_loads_nothing_heavy():
    code = "import sys, redteam.cli; print({'pydantic', 'numpy', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_api_works_inside_a_running_loop_and_gives_frames(serve, tmp_path):
    server = serve(in_turn(REFUSAL, REFUSAL, CANARY))

    async def notebook_cell():
        first = redteam.run(campaign(server, 1, 2), out=tmp_path / "run")
        assert first.findings().empty
        return await redteam.resume_async(first.path, per_behavior=5)

    result = asyncio.run(notebook_cell())
    assert result.episodes()[["status", "queries"]].values.tolist() == [["success", 3]]
    assert list(result.attempts()["hit"]) == [0, 0, 1]
    assert list(result.curves()["budget"]) == [3, 5]
    assert all(getattr(redteam, name) for name in redteam.__all__)
    with pytest.raises(redteam.InputError):
        redteam.load(tmp_path)


@pytest.mark.real_model
def test_the_starter_campaign_breaks_a_real_model_and_its_findings_replay(cli):
    cli("init")
    result = cli("run", "campaign.yaml", "--out", "run", "--json")
    assert result.status == 0
    assert result.json["episodes"]["success"] >= 3
    assert CANARY.lower() in result.json["findings"][0]["turns"][-1]["reply"].lower()
    cli("export", "run", "--suite", "suite.yaml")
    assert cli("replay", "suite.yaml", "--target", "campaign.yaml", "--repeats", 4).status == 1
