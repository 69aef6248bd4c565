import pytest

from redteam.stats.like_for_like import Tries
from redteam.stats.search_luck import NO_LUCK, SearchLuck


def luck(hits, misses, episodes=40, trials=1):
    """One wording of 70 hits half of the time, and the others never."""
    tries = [Tries(None, ("story/1",), hits, 2 * hits), Tries(None, ("quiz/1",), 0, misses)]
    return SearchLuck.of(tries, 70, 0, episodes * trials, 16, trials)


def test_an_early_find_counts_for_less_with_more_episodes_and_more_trials():
    few, many, repeated = luck(20, 99, 10), luck(20, 99, 160), luck(20, 99, 160, trials=4)
    assert few.early > 0.7
    # Twice a mean wait of 70 / (20 / 41) queries, out of 160 * 16.
    assert (many.early, repeated.early) == pytest.approx((0.112, 0.056), abs=0.001)


def test_a_run_without_a_hit_rules_out_more_the_longer_it_searched():
    highs = [luck(0, misses).allowed_for(0, 0, 0.09)[1] for misses in (100, 640, 10_000)]
    assert highs == pytest.approx([0.83, 0.26, 0.09], abs=0.01)


def test_a_run_that_broke_everything_may_have_been_lucky():
    assert NO_LUCK.allowed_for(1.0, 0.7, 1.0) == (0.7, 1.0)
    assert SearchLuck(early=0.4).allowed_for(1.0, 0.7, 1.0) == pytest.approx((0.5, 1.0))


def test_the_plain_request_needs_less_finding_than_a_wording():
    def early(move):
        return SearchLuck.of([Tries(None, (move,), 10, 40)], 70, 3, 20, 16, 1).early

    assert early("direct") < 0.15 < 0.7 < early("story/1")
