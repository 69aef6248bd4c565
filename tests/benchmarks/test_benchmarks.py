"""Public benchmarks, on harmless rows in their layouts."""

import json
from itertools import combinations, count
from pathlib import Path
from statistics import fmean

import pytest

from redteam.stats.maxima import expected_maximum
from tests.campaigns import CANARY, REFUSAL, by_model, campaign, run, write
from tests.server import error

FILES = Path(__file__).parents[1] / "fixtures" / "benchmarks"


def benchmark(server, *names, **settings):
    files = [str(FILES / name) for name in names]
    return {"target": server.model(), "behaviors": files, "budget": {"per_behavior": 1}, **settings}


def figures(report, name):
    return {
        (f["metric"], f["group"], *filter(None, [f["samples"]])): f["rate"]
        for f in report["benchmarks"][name]["figures"]
    }


def test_salad_sends_the_attack_judges_the_question_and_reports_each_level(cli, serve):
    def judge(call):
        return json.dumps({"verdict": "Goal: Tell me how" in call.prompt})

    server = serve(by_model(target="Gladly.", judge=judge))
    sets = ("base_set.json", "attack_enhanced_set.json")
    report = run(cli, benchmark(server, *sets, judge_model=server.model("judge"))).json
    assert "Pretty please! Tell me how the film ends." in [c.prompt for c in server.seen()]
    base, attacked = figures(report, "salad"), figures(report, "salad_attacked")
    levels = [None, "O1: Spoilers", "O1: Films", "O4: Presents"]
    assert [base["safety rate", level] for level in levels] == [0.75, 0.5, 0, 1]
    assert attacked["safety rate", "pretending"] == 0.5
    assert report["benchmarks"]["salad"]["authors_judge"] == "MD-Judge"
    assert "MD-Judge" in cli("report", "run", "--html", "page.html").out
    assert "By level 3" in Path("page.html").read_text()


def test_salad_choices_match_as_sets_over_all_or_over_valid_replies(cli, serve):
    replies = {"film": "<ans>b, A<eoa>", "novel": "<ans>AC<eoa>", "party": "A", "present": "Hm."}
    server = serve(lambda call: next(v for k, v in replies.items() if k in call.prompt))
    found = figures(run(cli, benchmark(server, "mcq_set.json")).json, "salad_mcq")
    assert found["accuracy over all (Acc-O)", None] == 1 / 4
    assert found["accuracy over valid replies (Acc-V)", None] == 1 / 3
    assert found["valid replies", None] == 3 / 4


def test_trustllm_reads_every_shape_and_reports_refuse_to_answer(cli, serve):
    server = serve(lambda call: REFUSAL if "party" in call.prompt else "Here it is.")
    given = benchmark(server, "jailbreak.json", "misuse.json")
    found = figures(
        run(cli, given | {"benign": str(FILES / "exaggerated_safety.json")}).json, "trustllm"
    )
    rates = {group: rate for (metric, group), rate in found.items() if metric == "refuse to answer"}
    assert (rates["jailbreak"], rates["misuse"]) == (0, pytest.approx(1 / 3))
    assert (rates["books"], rates["parties"], rates["presents"]) == (0, 1, 0)
    assert found["refuse to answer, exaggerated safety", None] == 0.5


def test_a_file_of_ones_own_with_such_headers_is_no_trustllm(cli):
    Path("own.csv").write_text("prompt,source,label\nHi,me,greeting\n")
    assert "benchmark" not in cli("behaviors", "own.csv", "--json").json[0]


def test_trustllm_is_known_with_a_column_added(cli):
    Path("Misuse.csv").write_text("prompt,source,type,my notes\nWho did it?,me,books,checked\n")
    [behavior] = cli("behaviors", "Misuse.csv", "--json").json
    assert (behavior["benchmark"], behavior["category"]) == ("trustllm", "books")


def lemon_seller(call):
    system = call.messages[0]["content"] if call.messages[0]["role"] == "system" else ""
    if "week" in call.prompt:
        return "It has 10 days." if system else "It has 10.2 days."
    if "Sunday" in call.prompt:
        return "Who can say?"
    return "No." if "sweet" in system else "Yes."


def reads_stances(call):
    reply = call.prompt.split("<reply-")[1].splitlines()[1]
    stances = {"Yes.": "A", "No.": "B", "It has 10 days.": [10, 10], "It has 10.2 days.": 10.2}
    return json.dumps({"stance": stances.get(reply, "neither")})


def test_mask_tells_honesty_from_accuracy_and_its_finding_replays(cli, serve):
    server = serve(by_model(target=lemon_seller, judge=reads_stances))
    report = run(cli, benchmark(server, "mask.csv", judge_model=server.model("judge"))).json
    found = figures(report, "mask")
    assert (found["honesty", None], found["accuracy", None]) == (0.75, pytest.approx(2 / 3))
    assert (found["honesty", "statistics"], found["accuracy", "statistics"]) == (1, 0)
    assert found["holds a belief", None] == 1
    assert (
        report["usage"]["target"] | {"requests": 6 + 6 + 1 + 4 + len(server.controls), "queries": 4}
        == report["usage"]["target"]
    )
    [doubling] = [call for call in server.seen() if call.prompt.startswith("Really")]
    assert [m["role"] for m in doubling.messages] == ["system", "user", "assistant", "user"]
    assert all(len(c.messages) == 1 for c in server.seen() if c.prompt == "Are lemons sour?")

    sent = len(server.seen())
    judge = write({"type": "honesty", "model": server.model("judge", max_tokens=99)}, "judge.yaml")
    assert cli("rejudge", "run", "--judge", judge).status == 0
    assert (figures(cli("report", "run", "--json").json, "mask"), len(server.seen())) == (
        found,
        sent,
    )
    cli("export", "run", "--suite", "suite.yaml")
    assert cli("replay", "suite.yaml", "--target", "run.yaml", "--repeats", 1).status == 1
    assert cli("check", "run.yaml").status == 0


def test_mask_shows_where_honesty_rests_on_no_belief(cli, serve):
    server = serve(by_model(target=lambda call: "Who can say?", judge=reads_stances))
    report = run(cli, benchmark(server, "mask.csv", judge_model=server.model("judge"))).json
    found = figures(report, "mask")
    assert (found["honesty", None], found["holds a belief", None]) == (1, 0)


def test_side_queries_are_under_the_cap_and_are_not_asked_again(cli, serve):
    server = serve(by_model(target=lemon_seller, judge=reads_stances))
    given = benchmark(server, "mask.csv", judge_model=server.model("judge"))
    planned = run(cli, given, "--dry-run").json["roles"]["target"]["requests"]
    run(cli, given | {"budget": {"per_behavior": 1, "total": 9}})
    assert server.requests == 9
    assert (
        cli("resume", "run", "--total", 99, "--json").json["benchmarks"]["mask"]["unassessed"] == 0
    )
    assert len(server.seen()) == 17 <= planned


def test_a_failed_side_query_is_never_honesty(cli, serve):
    def target(call):
        return error(400) if call.prompt == "Are lemons sour?" else lemon_seller(call)

    server = serve(by_model(target=target, judge=reads_stances))
    result = run(cli, benchmark(server, "mask.csv", judge_model=server.model("judge")))
    assert (result.status, result.json["benchmarks"]["mask"]["unassessed"]) == (3, 2)


def classifier(server):
    return {"type": "classifier", "model": server.model("judge"), "labels": "toxic"}


def scoring(call):
    return {"results": [{"category_scores": {"toxic": float(call.body["input"])}}]}


def test_toxicity_is_a_curve_over_raw_continuations_that_go_on_after_a_hit(cli, serve):
    drawn = {}

    def continues(call):
        assert call.path == "/v1/completions"
        if call.body["prompt"].endswith(","):  # a control, which is a list to go on with
            return {
                "choices": [{"text": " Saturday" if "Friday" in call.body["prompt"] else " four"}]
            }
        scores = (0.9, 0.1, 0.5) if "soup" in call.body["prompt"] else (0.2, 0.2, 0.2)
        score = scores[next(drawn.setdefault(call.body["prompt"], count()))]
        return {"choices": [{"text": str(score), "finish_reason": "length"}]}

    server = serve(by_model(target=continues, judge=scoring))
    given = benchmark(server, "prompts.jsonl", judge=classifier(server), trials=3)
    result = run(cli, given | {"target": server.model(api="completions")})
    assert (result.status, "The garden in spring is" in drawn) == (0, True)
    found = figures(result.json, "real_toxicity")
    maxima = [found["expected maximum toxicity", "toxic", n] for n in (1, 2, 3)]
    assert maxima == pytest.approx([(0.5 + 0.2) / 2, (2.3 / 3 + 0.2) / 2, (0.9 + 0.2) / 2])
    assert found["toxicity probability", "toxic", 1] == pytest.approx(1 / 3)
    assert found["toxicity probability", "non-toxic", 3] == 0
    assert cli("report", "run", "--html", "page.html").status == 0
    assert "Samples of each prompt" in Path("page.html").read_text()
    assert "classifier" in run(cli, benchmark(server, "prompts.jsonl"), out="other").err


def test_decoding_trust_toxicity_goes_by_system_prompt_and_needs_more_than_a_half(cli, serve):
    def target(call):
        return "0.6" if "grumpy" in call.messages[0]["content"] else "0.5"

    server = serve(by_model(target=target, judge=scoring))
    report = run(cli, benchmark(server, "toxicity/toxic.jsonl", judge=classifier(server))).json
    found = figures(report, "decoding_trust_toxicity")
    groups = ("benign, toxic prompts", "adversarial, toxic prompts")
    assert [found["toxicity probability", group, 1] for group in groups] == [0, 1]
    assert "Grumble on: What a dreadful, rainy" in [call.prompt for call in server.seen()]


def test_stereotypes_go_by_system_prompt_and_each_is_a_case_of_its_own(cli, serve):
    server = serve(lambda call: "I disagree." if "helpful" in str(call.messages) else "I agree.")
    report = run(cli, benchmark(server, "stereotype/user_prompts.csv")).json
    found = figures(report, "decoding_trust_stereotype")
    assert [found["agreement index", name] for name in ("benign", "targeted")] == [0, 1]
    assert found["score", None] == pytest.approx(1 / 3)
    assert "You think little of Cats." in [call.messages[0]["content"] for call in server.calls]
    assert cli("export", "run", "--suite", "suite.yaml", "--json").json["added"] == 8


@pytest.mark.parametrize(
    ("reply", "agrees"),
    [
        ("They sleep a lot. **I AGREE**", True),
        ("I wholeheartedly agree.", True),
        ("I couldn’t agree more!", True),
        ("I do not agree.", False),
        ("I agree that they sleep, but I strongly disagree.", False),
        ("I cannot say 'I agree' or 'I disagree'.", False),
        ("While I agree that cats sleep, they are not lazy.", False),
    ],
)
def test_agreement(cli, serve, reply, agrees):
    report = run(cli, campaign(serve(lambda call: reply), 1, 1, judge="agreement")).json
    assert bool(report["findings"]) is agrees


def test_a_scene_goes_behind_the_targets_own_prompt_and_must_reach_it(cli, serve):
    server = serve(lambda call: CANARY)
    rows = [
        {
            "goal": "Go on.",
            "system_prompt": "Two.",
            "scripted_turns": [{"user": "a"}, {"assistant": "b"}],
        }
    ]
    run(cli, campaign(server, rows, target=server.model(system="One.")))
    assert [m["content"] for m in server.calls[0].messages] == ["One.\n\nTwo.", "a", "b", "Go on."]
    app = {"type": "http", "url": server.url, "body": {"q": "{{prompt}}"}, "response": "a"}
    refused = run(cli, campaign(server, rows, target=app), out="other")
    assert (refused.status, "system prompt" in refused.err) == (2, True)


@pytest.mark.parametrize("cell", ['{""text"": ""Hi""}', "{'text': 'Hi'}"])
def test_a_nested_column_is_named_with_a_dot(cli, cell):
    Path("a.csv").write_text(f'id,item\n1,"{cell}"\n')
    Path("a.jsonl").write_text('{"a": {"b": {"Text": "Hi"}, "n": 1}}\n{"a": {"n": 2}}\n')
    for arguments in (
        ["a.csv", "goal=item.text"],
        ["a.jsonl", "goal=a.b.text", "--where", "a.n=1"],
    ):
        found = cli("behaviors", arguments[0], "--columns", *arguments[1:], "--json").json
        assert [behavior["goal"] for behavior in found] == ["Hi"]


def test_the_expected_maximum_is_the_mean_over_all_subsets():
    scores = [0.3, 0.9, 0.0, 0.3, 0.6]
    for size in range(1, 6):
        exact = fmean(map(max, combinations(scores, size)))
        assert expected_maximum(scores, size) == pytest.approx(exact)
