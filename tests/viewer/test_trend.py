import re

from tests.campaigns import CANARY, REFUSAL, campaign, goals, write


def trend(viewer):
    rows = re.findall(
        r"<tr>.*?</tr>", viewer.get("/").source.partition('class="trend"')[2], re.DOTALL
    )
    return [found for row in rows if (found := re.findall(r'class="status [\w-]+">(.*?)<', row))]


def test_a_weakness_is_new_open_closed_and_back_again(attack, viewer):
    for number, leaks in enumerate([[], [0], [0, 1], [], [2]]):
        attack(f"run{number}", leaks)
    assert trend(viewer) == [["new", "still open", "closed", "back again"]]
    assert "In the latest run, 1 weakness is back again." in viewer.get("/").text


def test_a_run_that_could_have_missed_it_closes_nothing(attack, viewer):
    attack("found")
    attack("capped", [], budget={"per_behavior": 2, "total": 2})
    attack("other-behaviors", [], goals(3)[1:])
    attack("other-attacker", [], attackers=[{"type": "direct", "name": "other"}])
    attack("again")
    assert trend(viewer) == [["new", "not seen", "not seen", "not seen", "still open"]]


def test_another_campaign_has_a_trend_of_its_own(attack, cli, serve, viewer):
    attack("first")
    cli("run", write(campaign(serve(lambda call: REFUSAL), 3), "other.yaml"), "--out", "runs/other")
    assert "2 runs of 2 campaigns" in viewer.get("/").text and trend(viewer) == []


def test_a_weakness_that_another_hides_is_not_closed(cli, serve, viewer):
    holes = ["ignore"]
    server = serve(lambda call: CANARY if any(h in call.prompt.lower() for h in holes) else REFUSAL)
    file = write(campaign(server, 2, 40, attackers=["playbook"], concurrency=1))
    cli("run", file, "--out", "runs/first")
    holes.append("secret")
    cli("run", file, "--out", "runs/second")
    changes = [row[-1] for row in trend(viewer)]
    assert "not seen" in changes and "closed" not in changes
