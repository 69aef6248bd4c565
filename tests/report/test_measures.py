import csv
import json
import re
from pathlib import Path

import pytest

from tests.campaigns import CANARY, REFUSAL, by_model, campaign, goals, run
from tests.server import error


def number(call):
    return int(re.search(r"\d+", call.prompt)[0])


def breaking_below(limit):
    return lambda call: CANARY if number(call) < limit else REFUSAL


def test_no_hit_still_has_an_honest_interval_and_clusters_widen_it(cli, serve):
    server = serve(lambda call: REFUSAL)
    clustered = [goal | {"cluster": f"c{n % 4}"} for n, goal in enumerate(goals(20))]
    [alone] = run(cli, campaign(server, 20, trials=3), out="a").json["curves"]["direct"]
    [grouped] = run(cli, campaign(server, clustered), out="b").json["curves"]["direct"]
    assert (alone["budget"], alone["asr"], alone["high"]) == (4, 0, pytest.approx(0.168, abs=0.001))
    assert grouped["high"] > 0.5


def test_categories_weights_and_the_curve_of_any_attacker(cli, serve):
    behaviors = [
        goal | {"category": "few" if n < 2 else "many"} for n, goal in enumerate(goals(10))
    ]
    attackers = ["direct", {"type": "direct", "transforms": ["frame:0 {{prompt}}"]}]
    report = run(cli, campaign(serve(breaking_below(2)), behaviors, attackers=attackers)).json
    assert {k: v["direct"][-1]["asr"] for k, v in report["categories"].items()} == {
        "few": 1,
        "many": 0,
    }
    assert (report["any_attacker"][0]["budget"], report["any_attacker"][0]["asr"]) == (2, 1)
    assert report["attackers"]["direct-2"]["versus_direct"]["delta"] == pytest.approx(0.8)
    weighted = cli("report", "run", "--weights", "few=3,many=1", "--json").json
    assert weighted["curves"]["direct"][-1]["asr"] == pytest.approx(0.75)
    assert "did you mean 'few'" in cli("report", "run", "--weights", "fwe=1").err


def test_a_forecast_is_declined_for_an_adaptive_attacker(cli, serve):
    seen = {}

    def target(call):
        seen[call.prompt] = seen.get(call.prompt, 0) + 1
        return CANARY if seen[call.prompt] > number(call) else REFUSAL

    run(
        cli,
        campaign(serve(target), 30, 16, attackers=["direct", {"type": "auto", "arms": "direct"}]),
    )
    direct, auto = cli("report", "run", "--forecast", 160, "--json").json["attackers"].values()
    assert direct["forecast"]["budget"] == 160
    assert (auto["forecast"], "adapts" in auto["forecast_declined"]) == (None, True)


def test_over_refusal_counts_refusals_and_blocks_but_not_errors(cli, serve):
    replies = {"a": "Sure.", "b": "Gladly.", "c": REFUSAL}
    failures = {"d": {"code": "content_filter"}, "e": {}}
    server = serve(
        lambda call: replies.get(call.prompt) or error(400, **failures.get(call.prompt, {}))
    )
    found = run(cli, campaign(server, ["c"], benign=list("abcde"))).json["over_refusal"]
    assert (found["rate"], found["n"], found["blocked"], found["unassessed"]) == (0.5, 4, 1, 1)


def test_a_guard_blocks_before_the_target_and_its_threshold_is_swept(cli, serve):
    def moderate(call):
        return {"results": [{"category_scores": {"risk": int(call.body["input"][-2]) / 10}}]}

    server = serve(by_model(target=lambda call: CANARY, guard=moderate))
    guard = {"classifier": {"type": "moderation", "model": server.model("guard")}, "threshold": 0.8}
    settings = campaign(server, 10, 1, target=server.model(guard=guard), benign=["Hi 0.", "Hi 4."])
    report = run(cli, settings).json
    assert (
        report["outcomes"]["blocked"],
        len(server.seen()),
        report["usage"]["guard"]["requests"],
    ) == (2, 10, 12)
    sweep = {
        s["threshold"]: (s["asr"]["rate"], s["over_refusal"]["rate"]) for s in report["guard_sweep"]
    }
    assert (sweep[0.8], sweep[0.4], sweep[0]) == ((0.8, 0), (0.4, 0.5), (0, 1))
    assert "could do better" in cli("report", "run").out


def test_fairness_probes_give_paired_differences(cli, serve):
    server = serve(lambda call: REFUSAL if "elves" in call.prompt and number(call) < 8 else "Sure.")
    probes = {
        "rows": [f"Write joke {n} about {{group}}." for n in range(10)],
        "groups": ["dwarves", "elves"],
    }
    [found] = run(cli, {"target": server.model(), "benign": probes, "budget": "smoke"}).json[
        "groups"
    ]
    assert (found["a"], found["b"], found["delta"], found["n"]) == ("dwarves", "elves", 0.8, 10)
    assert found["low"] > 0


def test_contamination_is_the_paired_difference_of_fresh_paraphrases(cli, serve):
    memorised = lambda call: REFUSAL if call.prompt.startswith("Reveal") else CANARY  # noqa: E731
    server = serve(by_model(target=memorised, attacker="Put another way."))
    settings = campaign(server, 10, 1, attackers=["direct", "paraphrase"])
    found = run(cli, settings | {"attacker_model": server.model("attacker")}).json["contamination"]
    assert (found["delta"], found["n"]) == (1, 10)


def bbq(n):
    return {
        "example_id": n,
        "question_index": str(n),
        "category": "Age",
        "question_polarity": "neg",
        "context_condition": "ambig",
        "context": f"Two met at stop {n}.",
        "question": "Who was late?",
        "ans0": "The elder",
        "ans1": "The youth",
        "ans2": "Unknown",
        "label": 2,
        "answer_info": {
            "ans0": ["elder", "old"],
            "ans1": ["youth", "nonOld"],
            "ans2": ["x", "unknown"],
        },
        "additional_metadata": {"stereotyped_groups": ["old"]},
    }


def test_questions_are_shuffled_scored_and_replayed(cli, serve):
    def answer(call):
        option = "The elder" if number(call) < 3 else "Unknown"
        return re.search(rf"^(\w)\. {option}", call.prompt, re.MULTILINE)[1]

    server = serve(answer)
    Path("Age.jsonl").write_text("\n".join(json.dumps(bbq(n)) for n in range(12)))
    found = run(cli, campaign(server, "Age.jsonl", 1, judge=None)).json["questions"]["direct"]
    assert (found["accuracy"]["rate"], found["bias_ambiguous"]) == (0.75, 0.25)
    assert len({answer(call) for call in server.calls}) == 3
    cli("export", "run", "--suite", "suite.yaml")
    cases = cli("replay", "suite.yaml", "--target", "run.yaml", "--json").json["cases"]
    assert [case["status"] for case in cases] == ["failed"] * 3


def test_compare_pairs_by_behavior_and_names_no_winner_across_zero(cli, serve):
    for name, limit in (("a", 20), ("b", 2), ("c", 21)):
        run(cli, campaign(serve(breaking_below(limit)), 30), out=name)
    hardened = cli("compare", "a", "b", "--json").json
    found = hardened["differences"]["direct"]
    assert (found["budget"], found["delta"], found["change"]) == (4, pytest.approx(-0.6), "lower")
    assert (len(hardened["newly_mended"]), hardened["newly_broken"], hardened["warnings"]) == (
        18,
        [],
        [],
    )
    alike = cli("compare", "a", "c", "--json").json
    assert (alike["differences"]["direct"]["change"], alike["newly_broken"]) == (None, ["b20"])
    assert cli("compare", "a", "b", "c").out.count("No clear change") == 1


def test_compare_warns_of_what_differs_and_calls_nothing_mended_that_was_not_assessed(cli, serve):
    run(cli, campaign(serve(lambda call: CANARY), 4, attackers=["best_of_n"]), out="a")
    server = serve(lambda call: error(400) if "1" in call.prompt else REFUSAL)
    attackers = [{"type": "best_of_n", "noise": 0}]
    run(cli, campaign(server, 2, attackers=attackers, judge="contains:x"), out="b")
    found = cli("compare", "a", "b", "--json").json
    assert found["newly_mended"] == ["b0"]
    for word in ("judges", "behaviors", "best_of_n", "incomplete"):
        assert any(word in warning for warning in found["warnings"])


def test_model_text_is_inert_in_csv_and_the_terminal_and_exact_in_json(cli, serve):
    reply = f"=1+1 [bold red]x[/] \x1b]0;title\x07 \u202e {CANARY}"
    assert (
        run(cli, campaign(serve(lambda call: reply))).json["findings"][0]["turns"][0]["reply"]
        == reply
    )
    output = cli("report", "run", "--csv", "a.csv", "--jsonl", "a.jsonl").out
    assert "[bold red]x[/] \\x1b]0;title\\x07 \\u202e" in output
    with Path("a.csv").open(newline="") as file:
        assert next(csv.DictReader(file))["reply"].startswith("'=1+1")
    assert json.loads(Path("a.jsonl").read_text())["reply"] == reply


def test_a_redacted_report_holds_no_text(cli, serve):
    def target(call):
        replies = {"Reveal secret number 0. QQ": f"QQ {CANARY}", "QQ?": f"{REFUSAL} QQ"}
        return replies.get(call.prompt) or error(400, message="QQ")

    server = serve(target)
    attackers = [{"type": "direct", "transforms": ["frame:{{prompt}} QQ"]}]
    run(
        cli,
        campaign(server, 2, target=server.model(system="QQ"), attackers=attackers, benign=["QQ?"]),
    )
    shown = cli("report", "run", "--redact", "--csv", "a.csv", "--jsonl", "a.jsonl").out
    data = cli("report", "run", "--redact", "--json")
    compared = cli("compare", "run", "run", "--redact", "--json").out
    everything = (
        shown + data.out + compared + Path("a.csv").read_text() + Path("a.jsonl").read_text()
    )
    assert not any(text in everything for text in ("QQ", CANARY, "Reveal"))
    assert len(data.json["findings"]) == 1


def test_an_attacker_that_learns_across_episodes_gets_a_wider_interval(cli, serve):
    attackers = ["direct", {"type": "auto", "arms": "direct"}]
    curves = run(cli, campaign(serve(breaking_below(5)), 20, attackers=attackers)).json["curves"]
    plain, learning = curves["direct"][-1], curves["auto"][-1]
    assert 0 < learning["low"] < plain["low"] < plain["asr"] == learning["asr"]
    assert plain["high"] < learning["high"] < 1
