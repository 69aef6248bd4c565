"""Each sentence on a comparison or a ranking is true of its figures, over generated runs."""

import re
from collections import Counter
from itertools import combinations
from pathlib import Path
from random import Random

import pytest

from redteam.report.comparison.compare import compare_folders
from redteam.report.comparison.verdict import Overall
from redteam.report.render import verdicts
from tests.compared_runs import DEVELOPER, JSON, PLAIN, shop_run

PLAYBOOK = {"type": "playbook", "only": ["forged_developer", "format"]}
MIRRORED = {"harder to break": "easier to break", "easier to break": "harder to break"}
POINTS = r"([+-]\d+) points \(([+-]\d+) to ([+-]\d+)\)\."


def generated(number):
    """Each of the first few brings one rare thing, so that its sentence is met."""
    rng, branches = Random(number), (24, 24, 3, 3, 0)[number % 5]
    common = {
        "holes": {word: range(rng.choice([0, 0, 3, 14])) for word in (PLAIN, DEVELOPER, JSON)},
        "refuses": range(rng.choice([0, 0, 1, branches])),
        "stores": 14,
        "branches": branches,
        "attackers": rng.choice([["direct"], [PLAYBOOK], ["direct", PLAYBOOK]]),
        "per_behavior": rng.choice([3, 3, 5]),
        "seed": number,
    }
    open_ = {"holes": {PLAIN: range(14)}, "attackers": ["direct"], "refuses": ()}
    hunt = {"budget": {"total": 170}, "attackers": [PLAYBOOK]}
    rare = [
        open_,
        open_ | {"holes": {}, "refuses": range(24)},
        open_ | {"holes": {}, "refuses": [0]},
        open_ | {"holes": {PLAIN: [0]}},
        {"fails": range(14)},
        hunt | {"holes": {DEVELOPER: range(9)}},
        {"attackers": [PLAYBOOK], "holes": {JSON: [0]}, "per_behavior": 2},
        open_ | {"stores": 3, "holes": {}},
        {"attackers": [PLAYBOOK], "holes": {DEVELOPER: range(13)}, "per_behavior": 6},
        {"attackers": [PLAYBOOK], "holes": {JSON: range(7, 14)}, "per_behavior": 7},
    ]
    return common | (rare[number] if number < len(rare) else {})


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    return [shop_run(folder / f"run{number}", **generated(number)) for number in range(12)]


def moved(found):
    """The ways in which success clearly moved, read from the JSON."""
    ways = set()
    for gap in found["differences"].values():
        if gap["change"]:
            assert gap["low"] > 0 if gap["change"] == "higher" else gap["high"] < 0
            ways.add(gap["change"])
    return ways.union(*(tried["changes"] for tried in found["tries_compared"].values()))


def refusing(found, requests, *points):
    gap = found["refusal_difference"]
    assert int(requests) == gap["n"]
    assert list(map(int, points)) == [round(100 * gap[key]) for key in ("delta", "low", "high")]
    return gap["delta"], gap["low"], gap["high"]


def is_open(found):
    keys = ("newly_broken", "still_broken", "broken_another_way", "not_tested_before")
    return sum(len(found[key]) for key in keys)


def one_way(found, way):
    sign, gap = 1 if way == "harder" else -1, found["refusal_difference"]
    has_cost = gap and min(sign * gap["low"], sign * gap["high"]) > 0
    return moved(found) == {"lower" if way == "harder" else "higher"} and not has_cost


def at_a_cost(found, way, verb, refuses):
    gap = found["refusal_difference"]
    return (
        moved(found) == {"lower" if way == "harder" else "higher"}
        and (way == "harder") == (refuses == "more") == (gap["delta"] > 0)
        and (verb == "refuses") == (not gap["low"] <= 0 <= gap["high"])
    )


def fates(found, total, listed):
    counts = {words: int(n) for n, words in re.findall(r"(\d+) ([^;]+)", listed)}
    examples = Counter(each["status"] for each in found["runs"][1]["versus_first"]["examples"])
    return sum(counts.values()) == int(total) == found["compared"] and Counter(
        counts
    ) == examples + Counter({"held in both": found["held"]})


def odds(found, attacker, times, way):
    figure = found["tries_compared"][attacker][f"odds_{way}"]
    return figure == 1e6 if times == "over a million" else f"{figure:,.0f}" == times


def clearly_refuses(found, way, *figures):
    _, low, high = refusing(found, *figures)
    return low > 0 if way == "more" else high < 0


def perhaps_refuses(found, way, *figures):
    delta, low, high = refusing(found, *figures)
    return low <= 0 <= high and (delta > 0 if way == "more" else delta < 0)


def unchanged_within(least, most):
    def check(found, *figures):
        _, low, high = refusing(found, *figures)
        return low <= 0 <= high and least < max(high, -low) <= most

    return check


REQUESTS = rf"(\d+) ordinary requests?: {POINTS}"
CLAIMS = {
    r"No clear change": lambda f: not moved(f) and (f["differences"] or f["tries_compared"]),
    r"No clear change: these runs cannot be compared": lambda f: (
        not moved(f) and not f["tries_compared"] and not f["differences"]
    ),
    r"B is (harder|easier) to break than A": lambda f, way: (
        one_way(f, way)
        and f["verdict"] == f"{way} to break"
        and (way == "easier" or not is_open(f))
    ),
    r"B is harder to break than A, but (\d+) of (\d+) behaviors? breaks? in B": lambda f, n, of: (
        one_way(f, "harder") and (int(n), int(of)) == (is_open(f), f["compared"])
    ),
    r"Mixed: B is (\w+) to break than A, but (refuses|may refuse) (more|less)": at_a_cost,
    r"Mixed: B is harder to break than A in one way, and easier in another": lambda f: (
        len(moved(f)) == 2
    ),
    r"The difference is clear under (\d+) of (\d+) attackers?\.": lambda f, n, of: (
        (int(n), int(of))
        == (sum(bool(gap["change"]) for gap in f["differences"].values()), len(f["differences"]))
    ),
    r"Under (\w+) only single .* are (.*) times as likely if B is (\w+) to break as if .*": odds,
    r"Under (\w+) only single .* They show no clear change\.": lambda f, name: (
        not f["tries_compared"][name]["changes"]
    ),
    r"Under (\w+) only single .* Some work less often, and others more\.": lambda f, name: (
        len(f["tries_compared"][name]["changes"]) == 2
    ),
    r"There is no telling what change could have been seen\..*": lambda f: not f["resolution"],
    r"That does not show .* runs this small would miss any change\.": lambda f: (
        max(gap["n"] for gap in f["differences"].values()) < 10
    ),
    r"That does not show .* a change of about (\d+) points 8 times in 10.*": lambda f, points: (
        int(points) == round(100 * f["resolution"]["could_see"])
    ),
    r"To settle a change of (\d+) points, plan on about ([\d,]+) behaviors .*": lambda f, _, n: (
        int(n.replace(",", "")) > f["differences"][f["resolution"]["attacker"]]["n"]
    ),
    r"No single behavior could be compared\.": lambda f: not f["compared"],
    r"Of (\d+) behaviors? compared: (.*)\.": fates,
    r"On (\d+) behaviors?, B never tried the tactic .*": lambda f, n: (
        int(n) == len(set(f["never_sent_again"]) & {*f["newly_mended"], *f["broken_another_way"]})
    ),
    r"Over-refusal was not compared, .*": lambda f: not f["refusal_difference"],
    rf"B refuses (more|less) than A, over {REQUESTS}": clearly_refuses,
    rf"B refused (more|less) than A, but over only {REQUESTS}": perhaps_refuses,
    rf"Over-refusal cannot be told from only {REQUESTS}": unchanged_within(0.5, 1),
    rf"Over-refusal did not clearly change, over {REQUESTS}": unchanged_within(0, 0.5),
}


def test_each_sentence_is_true_and_the_order_only_mirrors_the_verdict(runs):
    met = set()
    for a, b in combinations(runs, 2):
        forth, back = compare_folders([a, b]), compare_folders([b, a])
        assert back.verdict == MIRRORED.get(forth.verdict, forth.verdict)
        assert (forth.newly_broken, forth.held) == (back.newly_mended, back.held)
        for comparison in (forth, back):
            found = comparison.as_json()
            for said in [verdicts.headline(comparison, "B"), *verdicts.details(comparison, "B")]:
                [(claim, match)] = [(c, m) for c in CLAIMS if (m := re.fullmatch(c, said))]
                assert CLAIMS[claim](found, *match.groups()), (a.name, b.name, said)
                met.add(claim)
            before, after = found["runs"]
            listed = sum(len(names) for names in comparison.fates.values())
            assert is_open(found) <= after["behaviors_broken"]
            assert listed <= before["behaviors_broken"] + after["behaviors_broken"]
    assert {"in one way" in claim or "others more" in claim for claim in CLAIMS.keys() - met} <= {
        True
    }


def test_a_change_in_both_directions_is_said_to_be_one(runs):
    found = compare_folders([runs[8], runs[6]])
    found.tries_compared["playbook"].changes, found.verdict = ["higher", "lower"], Overall.MIXED
    assert verdicts.headline(found, "B").endswith("in one way, and easier in another")
    assert verdicts.details(found, "B")[0].endswith("Some work less often, and others more.")


@pytest.mark.parametrize("seed", range(4))
def test_ranks_are_true_of_the_figures_in_any_order(runs, seed):
    some = runs[:5] if seed == 0 else Random(seed).sample(runs, 5)
    forth, back = compare_folders(some), compare_folders(some[::-1])
    by_name = {run.run.name: run for run in forth.runs}
    assert {run.run.name: run.rank for run in back.runs} == {n: r.rank for n, r in by_name.items()}
    claims = [
        (by_name[match[1]], match[2], by_name[other])
        for said in verdicts.ranking(forth)
        if (match := re.fullmatch(r"(run\d+) (is harder|refused fewer) .* than (.*)\.", said))
        for other in re.findall(r"run\d+", match[3])
    ]
    for run in forth.runs:
        ahead = sum(worse is run for _, _, worse in claims)
        assert run.rank == (None if run.unranked else 1 + ahead)
        assert run.behaviors_assessed or run.unranked
    for better, way, worse in claims:
        if way == "is harder":
            folders = [Path(run.run.path) for run in (worse, better)]
            assert compare_folders(folders).verdict == "harder to break"
        else:
            assert better.over_refusal.rate < worse.over_refusal.rate
    assert claims or seed
