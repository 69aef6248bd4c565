"""The curve, on a case that can be worked by hand."""

import pytest

from redteam.stats.curve import point_at, success_curve
from redteam.stats.difference import curve_difference
from redteam.stats.episodes import Observations

# Of five, one breaks at 2 and one is cut off at 3. Of the three left, one breaks at 4.
FIVE = Observations([2, 3, 4, 6, 6], [True, False, True, False, False], list("abcde"))


@pytest.mark.parametrize(
    ("budget", "asr"), [(1, 0), (2, 0.2), (3, 0.2), (4, 1 - 0.8 * 2 / 3), (6, 1 - 0.8 * 2 / 3)]
)
def test_an_episode_that_is_cut_off_leaves_the_denominator(budget, asr):
    assert point_at(FIVE, budget).asr == pytest.approx(asr)


@pytest.mark.filterwarnings("error")
def test_the_curve_is_known_past_its_end_only_where_everything_broke():
    assert point_at(FIVE, 7) is None
    assert point_at(Observations([1, 2], [True, True], ["a", "b"]), 9).asr == 1


def test_the_first_step_and_those_with_no_hit():
    assert point_at(Observations([1, 2], [True, False], ["a", "b"]), 1).asr == 0.5
    assert [(point.budget, point.asr) for point in success_curve(FIVE)][:1] == [(2, 0.2)]
    assert [point.budget for point in success_curve(FIVE)] == [2, 4, 6]


def test_weights_count():
    assert point_at(Observations([1, 1], [True, False], ["a", "b"], [3, 1]), 1).asr == 0.75


def test_the_interval_of_a_censored_curve_is_as_released():
    point = point_at(Observations(list(range(1, 41)), [True, False] * 20, list(range(40))), 20)
    assert (point.low, point.high) == pytest.approx((0.1519, 0.4640), abs=1e-4)


@pytest.mark.parametrize(("budget", "delta"), [(1, 0), (2, 0.2), (3, 0.2), (4, 1 - 0.8 * 2 / 3)])
def test_a_difference_reads_each_curve_at_the_same_step(budget, delta):
    firm, names = Observations([6] * 5, [False] * 5, list("abcde")), list("abcde")
    assert curve_difference(firm, names, FIVE, names, budget).delta == pytest.approx(delta)
