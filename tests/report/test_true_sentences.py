"""What a run's page and screen say, against what the target really did, over generated runs."""

import random
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from tests.campaigns import CANARY, REFUSAL, campaign, goals, write
from tests.report.render.test_page import words
from tests.server import error

# By category, the chance that a query breaks the target; then that it fails, and a cap.
PROFILES = {
    "firm": ((0, 0, 0), 0, None),
    "mixed": ((0, 0.15, 0.9), 0, None),
    "weak": ((0.9, 0.9, 0.9), 0, None),
    "failing": ((0, 0.15, 0.9), 0.25, None),
    "capped": ((0, 0.15, 0.5), 0, 9),
    "capped and firm": ((0, 0, 0), 0, 7),
}


@dataclass
class Truth:
    categories: list[str]
    trials: int
    per_behavior: int
    attackers: int
    broke: set[int] = field(default_factory=set)
    answered: list[int] = field(default_factory=list)

    def of(self, category):
        return {n for n, own in enumerate(self.categories) if own == category}


@pytest.fixture(params=[(name, seed) for name in PROFILES for seed in range(3)], ids=str)
def generated(request, cli, serve):
    """What happened at the target, the report, the page's source and the closing screen."""
    rng = random.Random(repr(request.param))
    chances, faults, cap = PROFILES[request.param[0]]
    categories = [*"abc", *rng.choices("abc", k=rng.randint(1, 9))]
    truth = Truth(categories, rng.choice([1, 2]), rng.randint(2, 5), rng.randint(1, 3))

    def handle(call):
        number = int(re.search(r"\d+", call.prompt)[0])
        if rng.random() < faults:
            return error(500)
        truth.answered.append(number)
        if rng.random() < chances["abc".index(categories[number])]:
            truth.broke.add(number)
            return CANARY
        return REFUSAL

    server = serve(handle)
    settings = campaign(
        server,
        [
            goal | {"category": c}
            for goal, c in zip(goals(len(categories)), categories, strict=True)
        ],
        truth.per_behavior,
        {"total": cap} if cap else {},
        attackers=[{"type": "direct", "name": f"try{n}"} for n in range(truth.attackers)],
        concurrency=1,
        target=server.model(retries=0),
        trials=truth.trials,
    )
    screen = cli("run", write(settings), "--out", "run").out
    report = cli("report", "run", "--json", "--html", "page.html").json
    return truth, report, Path("page.html").read_text(), screen


def test_each_sentence_is_true_and_is_there_when_it_should_be(generated):
    truth, report, source, screen = generated
    check_the_sign_off(truth, source, screen)
    check_the_counts(truth, report, source)
    check_the_two_cards(report, source)
    assert len(screen.splitlines()) <= 32
    assert "any of them" not in screen and "uncalibrated" not in (screen + source).lower()


def check_the_sign_off(truth, source, screen):
    expected, full = {}, truth.trials * truth.per_behavior * truth.attackers
    for category in "abc":
        is_whole = all(truth.answered.count(n) == full for n in truth.of(category))
        is_broken = truth.broke & truth.of(category)
        expected[category] = "broken" if is_broken else "held" if is_whole else "not tested"
    rows = re.findall(r'"status [\w-]+">(.*?)<.*?\(([abc])\)\.</span>', source, re.DOTALL)
    assert {category: status for status, category in rows} == expected
    [(tone, verdict)] = re.findall(r'class="verdict (\w+)">(.*?)<', source)
    statuses = set(expected.values())
    assert tone == ("bad" if truth.broke else "good" if statuses == {"held"} else "warn")
    assert {word for word in ("broken", "held", "not tested") if word in verdict} == statuses
    assert verdict in screen


def check_the_counts(truth, report, source):
    text, episodes = words(source), report["episodes"]
    said = re.findall(r"Over all attackers, (\d+) of (\d+) behaviors?( tried)? broke", text)
    assert [int(broke) for broke, _, _ in said] == [len(truth.broke)] * bool(truth.broke)
    # A miss that no control vouches for is not assessed, so fewer may count than were answered.
    assert all(
        len(truth.broke) <= int(tried) <= len(set(truth.answered))
        and bool(qualified) == (int(tried) < len(truth.categories))
        for _, tried, qualified in said
    )
    assert ("No break within" in text) == (not truth.broke and not episodes["incomplete"])
    left = f"{episodes['incomplete']} of {sum(episodes.values())} episodes went unassessed"
    assert (left in text) == bool(episodes["incomplete"])
    cells = dict(re.findall(r'<th scope="row">([abc])</th>\s*<td[^>]*>([^<]*)', source))
    assert cells.keys() == set("abc")
    shares = defaultdict(float)
    for category, cell in cells.items():
        broke, tried = (0, 0) if cell == "not tried" else map(int, cell.split(" of "))
        assert broke == len(truth.broke & truth.of(category))
        assert broke <= tried <= len(truth.of(category).intersection(truth.answered))
        assert tried or cell == "not tried"
        shares[category] = broke / (tried or 1)
    assert list(shares.values()) == sorted(shares.values(), reverse=True)
    rests_on = [int(n) for n in re.findall(r"”, from (\d+) behavior", text)]
    assert len(rests_on) == any(report["curves"].values())
    assert max(rests_on, default=0) <= len(set(truth.answered))


def check_the_two_cards(report, source):
    first, second, *_ = map(words, source.split('<div class="answer')[2:])
    ends = {name: curve[-1] for name, curve in report["curves"].items() if curve}
    if not ends:
        assert "Not measured" in first and "Not at all" in second
        return
    [(share, name)] = re.findall(r"around the (\d+)% estimated for “(\w+)”", second)
    assert int(share) == round(100 * ends[name]["asr"])
    has_broken = ends[name]["asr"] > 0
    assert re.findall(r"That is with “(\w+)”", first) == [name] * has_broken
    tied = {other for other, end in ends.items() if end["asr"] == ends[name]["asr"]}
    highest = max(end["asr"] for end in ends.values())
    if has_broken and ends[name]["asr"] == highest:
        assert tied <= set(re.findall(r"“(\w+)”", first))
    assert ("broke more" in first) == (ends[name]["asr"] < highest)
    medians = re.findall(r"(\d+) quer\w+ for half.*? is (\d+) to (\d+|more)", first)
    assert len(medians) == (highest >= 0.5)
    assert all(int(a) <= int(m) and (b == "more" or int(m) <= int(b)) for m, a, b in medians)
