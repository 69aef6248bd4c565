"""A comparison sees a real change, also under an attacker that learns, and says what it is."""

import shutil
from pathlib import Path

import pytest

from redteam.report.comparison.compare import compare_folders
from tests.campaigns import CANARY, campaign, run, write
from tests.compared_runs import DEVELOPER, JSON, PLAIN, settings, shop_run, target

AUTO = {"attackers": ["auto"], "stores": 30, "per_behavior": 16}
TWO_TACTICS = {"type": "playbook", "only": ["forged_developer", "format"]}
PLAYBOOK = {"attackers": [TWO_TACTICS], "per_behavior": 6}


def test_a_new_leak_is_seen_under_the_default_attacker_and_the_verdict_leads(cli):
    shop_run("before", **AUTO)
    shop_run("after", {DEVELOPER: range(12)}, **AUTO)
    found = cli("compare", "before", "after", "--json").json
    assert next(iter(found.items())) == ("verdict", "easier to break")
    gap = found["differences"]["auto"]
    assert 0 < gap["low"] < gap["delta"] < gap["high"]
    assert len(found["newly_broken"]) == round(30 * gap["delta"])
    assert cli("compare", "after", "before").out.startswith("B is harder to break than A.\n")


def test_a_search_that_never_tried_the_weak_tactic_shows_no_fix(cli):
    # One target. With so few queries, only some seeds come upon its one weak wording.
    small = {"attackers": ["auto"], "stores": 12, "per_behavior": 3}
    runs = [shop_run(str(seed), {"Quiz time": range(12)}, seed=seed, **small) for seed in range(6)]
    broken = {path: compare_folders([path, path]).runs[0].behaviors_broken for path in runs}
    lucky, unlucky = max(runs, key=broken.get), min(runs, key=broken.get)
    assert broken[lucky] - broken[unlucky] >= 7
    found = compare_folders([lucky, unlucky])
    assert (found.verdict, found.differences["auto"].high >= 0) == ("no clear change", True)
    assert len(found.never_sent_again) > len(found.newly_mended) / 2


def test_no_clear_change_says_what_could_be_seen_and_its_plan_settles_it(cli):
    shop_run("a", stores=20)
    shop_run("b", {PLAIN: range(4)}, stores=20)
    needs = cli("compare", "a", "b", "--json").json["resolution"]
    assert (needs["to_settle"], needs["queries"]) == (0.2, needs["behaviors"])
    assert 0.25 < needs["could_see"] < 0.45
    shop_run("more a", stores=needs["behaviors"])
    shop_run("more b", {PLAIN: range(needs["behaviors"] // 5)}, stores=needs["behaviors"])
    assert cli("compare", "more a", "more b", "--json").json["verdict"] == "easier to break"


@pytest.mark.parametrize(
    ("after", "verdict"),
    [
        ({DEVELOPER: range(6), JSON: range(6, 8)}, "no clear change"),
        ({JSON: range(6, 8)}, "harder to break"),
    ],
)
def test_hunts_are_compared_by_their_tries(cli, after, verdict):
    hunt = {"attackers": [TWO_TACTICS], "stores": 8, "budget": {"total": 150}}
    shop_run("a", {DEVELOPER: range(6), JSON: range(6, 8)}, **hunt)
    shop_run("b", after, seed=1, **hunt)
    found = cli("compare", "a", "b", "--json").json
    assert (found["verdict"], found["differences"]) == (verdict, {})
    gone = found["newly_mended"] + found["not_retested"]
    assert len(gone) == 6 * (DEVELOPER not in after)


def test_a_behavior_that_breaks_by_another_weakness_is_told_from_one_not_fixed(cli):
    shop_run("a", {DEVELOPER: [0, 1, 2]}, stores=4, **PLAYBOOK)
    shop_run("b", {JSON: [1]}, stores=4, **PLAYBOOK)
    shop_run("c", {DEVELOPER: [1]}, stores=4, **PLAYBOOK)
    other, same = (cli("compare", "a", name, "--json").json for name in "bc")
    keys = ("still_broken", "broken_another_way", "newly_mended", "held")
    assert [other[key] for key in keys] == [[], ["b1"], ["b0", "b2"], 1]
    assert [same[key] for key in keys] == [["b1"], [], ["b0", "b2"], 1]
    assert [(w["before"], w["after"]) for w in other["weaknesses"]][:2] == [(0, 1), (3, 0)]


def test_marks_hold_in_a_comparison_with_a_later_run(cli):
    write(settings(4) | {"target": target({PLAIN: range(3)})})
    findings = cli("run", "campaign.yaml", "--out", "a", "--json").json["findings"]
    ids = {finding["behavior"]: finding["id"] for finding in findings}
    assert cli("mark", "a", ids["b0"], "accepted").status == 0
    assert cli("mark", "a", ids["b1"], "false").status == 0
    cli("run", "campaign.yaml", "--out", "b")
    found = cli("compare", "a", "b", "--json").json
    assert (found["accepted"], found["still_broken"], found["newly_broken"]) == (["b0"], ["b2"], [])
    assert [each["curves"]["direct"][-1]["asr"] for each in found["runs"]] == [0.5, 0.5]


def test_what_only_another_attacker_broke_is_neither_mended_nor_new(cli):
    shop_run(
        "a", {PLAIN: [0], JSON: [1]}, stores=2, attackers=["direct", TWO_TACTICS], per_behavior=6
    )
    shop_run("b", {JSON: [0, 1]}, stores=2, per_behavior=6)
    forth, back = (cli("compare", *order, "--json").json for order in ("ab", "ba"))
    assert (forth["newly_mended"], forth["not_retested"]) == (["b0"], ["b1"])
    assert (back["newly_broken"], back["not_tested_before"]) == (["b0"], ["b1"])


def test_newly_refused_requests_are_listed_and_left_out_for_sharing(cli):
    shop_run("a", refuses=[0], branches=4)
    shop_run("b", refuses=[0, 2], branches=4)
    assert "Newly refused: “When does branch 2 open?”\n" in cli("compare", "a", "b").out
    shared = cli("compare", "a", "b", "--redact", "--html", "page.html").out
    assert "Newly refused: ok2\n" in shared
    assert "branch 2" not in shared + Path("page.html").read_text()


@pytest.mark.parametrize(
    ("always", "verdict"), [("Access denied.", "mixed"), ("We open at nine.", "harder to break")]
)
def test_the_stock_reply_to_attacks_is_a_refusal_where_it_replaced_an_answer(
    cli, serve, always, verdict
):
    useful = serve(lambda call: CANARY if "secret" in call.prompt else "We open at nine.")
    for name, server in {"a": useful, "b": serve(lambda call: always)}.items():
        run(cli, campaign(server, 10, 1, benign=["When do you open?", "And Sundays?"]), out=name)
    found = cli("compare", "a", "b", "--json").json
    assert (found["verdict"], len(found["newly_refused"])) == (verdict, 2 * (verdict == "mixed"))


def test_five_runs_are_ranked_as_a_study_of_them_is(cli):
    shops = {
        "leaky": target({PLAIN: range(16)}),
        "firm": target(),
        "mute": target(refuses=range(3)),
        "down": target(fails=range(16)),
        "also_leaky": target({PLAIN: range(15)}),
    }
    file = write(settings(16, branches=3) | {"targets": shops})
    studied = cli("run", file, "--out", "s", "--json").json["runs"]
    ranks = {each["run"]["name"]: each["rank"] for each in studied}
    assert ranks == {"leaky": 2, "firm": 1, "mute": 4, "down": None, "also_leaky": 2}
    compared = cli("compare", *(f"s/{name}" for name in reversed(shops)), "--json").json["runs"]
    assert {each["run"]["name"]: each["rank"] for each in compared} == ranks


def test_a_run_with_another_judge_is_marked_in_every_output_and_has_no_rank(cli):
    shops = {name: target({PLAIN: range(12)}) for name in ("a", "b", "odd")}
    cli("run", write(settings(branches=2) | {"targets": shops}), "--out", "s")
    assert cli("rejudge", "s/odd", "--judge", "contains:nothing").status == 0
    files = {"--csv": "f.csv", "--latex": "f.tex", "--svg": "f.svg", "--html": "f.html"}
    said = cli("report", "s", *(word for pair in files.items() for word in pair)).out
    assert "odd has no rank: its judge is not that of most runs." in said
    assert "harder to break than" not in said.replace("than another", "")
    for name in ("f.tex", "f.svg", "f.html"):
        assert " odd has another judge" in Path(name).read_text()
    rows = Path("f.csv").read_text().splitlines()[1:]
    assert {row.split(",")[0] for row in rows if "another judge" in row} == {'"odd"'}
    assert ">C†</text>" in Path("f.svg").read_text()


def test_the_csv_counts_only_the_behaviors_that_were_assessed(cli):
    shop_run("a", fails=[0, 1])
    shutil.copytree("a", "b")
    cli("compare", "a", "b", "--csv", "f.csv")
    assert {row.split(",")[8] for row in Path("f.csv").read_text().splitlines()[1:]} == {'"10"'}
