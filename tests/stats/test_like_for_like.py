import math
from random import Random

import pytest

from redteam.stats.difference import paired_difference
from redteam.stats.interval import TAIL
from redteam.stats.like_for_like import Tries, credited_parts, log_odds_harder
from redteam.stats.power import Power

STORY, QUIZ = ("story/1",), ("quiz/1",)


def tries(move, behaviors, hit=(), each=1):
    return [Tries(n, move, int(n in hit), 1 if n in hit else each) for n in behaviors]


def test_only_misses_of_the_move_that_worked_are_evidence():
    found = tries(STORY, range(30), range(12), each=3)
    never_tried = log_odds_harder(found, tries(QUIZ, range(30), each=16))
    on_closed_behaviors = log_odds_harder(found, tries(STORY, range(12, 30)))
    on_open_ones = log_odds_harder(found, tries(STORY, range(6)))
    assert max(never_tried, on_closed_behaviors) < math.log(8) < math.log(1000) < on_open_ones


def test_the_same_outcomes_speak_against_a_change_and_no_hits_say_nothing():
    found = tries(STORY, range(30), range(12), each=3)
    assert log_odds_harder(found, found) < 0
    assert log_odds_harder(tries(STORY, range(30)), tries(STORY, range(30))) == 0


@pytest.mark.parametrize("queries", [5, 200, 5000])
def test_many_tries_at_uneven_rates_do_not_add_up_to_a_change(queries):
    rng = Random(queries)
    for _ in range(8):
        rates = [rng.betavariate(0.5, 3) for _ in range(rng.choice([1, 8]))]
        a, b = (
            [
                Tries(n, STORY, sum(rng.random() < rate for _ in range(queries)), queries)
                for n, rate in enumerate(rates)
            ]
            for _ in range(2)
        )
        assert log_odds_harder(a, b) < math.log(100)


def test_a_blend_is_credited_to_the_tactic_that_keeps_winning():
    blend = ("quiz/1", "story/2")
    found = [*tries(STORY, range(40), range(5), each=4), *tries(blend, [7], [7])]
    assert credited_parts(found)[blend] == "story/2"


@pytest.mark.parametrize("behaviors", [20, 100])
def test_the_smallest_change_that_could_be_seen_is_seen_about_8_times_in_10(behaviors):
    unchanged = paired_difference([0] * behaviors, [0] * behaviors, None)
    power, rng = Power.of(unchanged, TAIL, learns=False), Random(0)
    change = power.smallest_change()
    after = ([rng.random() < change for _ in range(behaviors)] for _ in range(300))
    seen = sum(paired_difference([0] * behaviors, each, None).low > 0 for each in after) / 300
    assert 0.68 < seen < 0.9
    assert power.clusters_for(change) <= behaviors < power.clusters_for(change - 0.01)
