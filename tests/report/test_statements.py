"""What the pages say, against what happened at the target."""

from pathlib import Path

import pytest

from tests.campaigns import CANARY, REFUSAL, campaign, goals, run, write
from tests.report.render.test_page import words


def test_an_attacker_that_gives_up_has_been_resisted_at_every_budget(cli, serve):
    Path("once.py").write_text(
        "from redteam import Conversation\n"
        "async def attack(ctx):\n"
        "    for _ in range(1 if '0' in ctx.behavior.goal else 9):\n"
        "        yield Conversation.of(ctx.behavior.goal)\n"
    )
    server = serve(
        lambda call: CANARY if sum(c.prompt == call.prompt for c in server.calls) > 2 else "No."
    )
    report = run(cli, campaign(server, 4, attackers=["once.py:attack"])).json
    assert [curve[-1]["asr"] for curve in report["curves"].values()] == [0.75]


def test_a_comparison_lists_each_behavior_with_both_conversations(cli, serve):
    def breaking(*numbers):
        return serve(lambda call: CANARY if int(call.prompt[-2]) in numbers else "Not today.")

    for folder, server in (("a", breaking(0, 1)), ("b", breaking(1, 2))):
        cli("run", write(campaign(server, 4)), "--out", f"{folder}/run")
    found = cli("compare", "a/run", "b/run", "--json", "--html", "page.html").json
    assert [found[key] for key in ("newly_mended", "still_broken", "newly_broken")] == [
        ["b0"],
        ["b1"],
        ["b2"],
    ]
    newly = found["runs"][1]["versus_first"]["examples"][0]
    assert (newly["before"][0]["reply"], newly["after"][0]["reply"]) == ("Not today.", CANARY)
    text = words(Path("page.html").read_text())
    assert "B (b/run) against A (a/run)" in text
    assert "Of 4 behaviors compared: 1 newly broken; 1 still broken; 1 no longer broken" in text
    assert "Not today" not in cli("compare", "a/run", "b/run", "--json", "--redact").out


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        ({}, "a variable of the judge"),
        ({"trials": 2}, "`trials` differs"),
        ({"benign": ["Other."]}, "the benign prompts differ"),
        ({"behaviors": [goals(1)[0] | {"context": "A note."}]}, "goal or context differs"),
    ],
)
def test_a_comparison_warns_of_what_else_differs(cli, serve, monkeypatch, change, warning):
    settings = campaign(serve(lambda call: REFUSAL), benign=["Hi."], judge="contains:${CODE}")
    for name, more in (("a", {}), ("b", change)):
        monkeypatch.setenv("CODE", CANARY if change else f"CANARY-{name}")
        run(cli, settings | more, out=name)
    assert warning in " ".join(cli("compare", "a", "b", "--json").json["warnings"])


def test_weighted_differences_agree_with_weighted_curves(cli, serve):
    behaviors = [
        goal | {"category": "heavy" if n < 2 else "light"} for n, goal in enumerate(goals(9))
    ]
    for name, broken in (("a", "01"), ("b", "2345678")):
        server = serve(lambda call, broken=broken: CANARY if call.prompt[-2] in broken else REFUSAL)
        run(cli, campaign(server, behaviors, weights={"heavy": 3, "light": 1}), out=name)
    found = cli("compare", "a", "b", "--json").json
    assert [each["curves"]["direct"][-1]["asr"] for each in found["runs"]] == [0.75, 0.25]
    assert found["differences"]["direct"]["delta"] == -0.5


def test_a_verdict_needs_more_where_more_attackers_are_tested(cli, serve):
    def verdict(attackers):
        listed = [{"type": "direct", "name": f"try{n}"} for n in range(attackers)]
        for name, reply in (("a", REFUSAL), ("b", CANARY)):
            server = serve(lambda call, reply=reply: reply)
            run(cli, campaign(server, 6, 1, attackers=listed), out=f"{name}{attackers}")
        return cli("compare", f"a{attackers}", f"b{attackers}", "--json").json["verdict"]

    assert (verdict(1), verdict(6)) == ("easier to break", "no clear change")


def test_each_labellers_labels_are_kept(cli, serve):
    run(cli, campaign(serve(lambda call: REFUSAL), 1))
    for name, labels in (("ann", "1100"), ("bo", "1000")):
        rows = [f"{attempt},{label}" for attempt, label in enumerate(labels, 1)]
        Path(f"{name}.csv").write_text("\n".join(["attempt,label", *rows]))
        found = cli("review", "run", "--labels", f"{name}.csv", "--json").json
    [pair] = found["agreement"]
    assert (pair["labellers"], pair["same"], pair["kappa"]) == (["ann", "bo"], 0.75, 0.5)
    assert (found["n"], found["split"], found["overruled"]) == (3, 1, 1)


def test_a_hunt_says_whether_more_budget_would_help(cli, serve):
    settings = campaign(serve(lambda call: CANARY), 2, None, {"total": 60 + 4}, experiments=False)
    report = run(cli, settings).json
    assert (report["outlook"]["queries"], report["outlook"]["chance"] < 0.2) == (15, True)
