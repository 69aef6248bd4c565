import pytest
from pytest import approx
from scipy.stats import betabinom

from redteam.core.errors import InputError
from redteam.stats.repeats import repeats_needed, ruled_out


@pytest.mark.parametrize(("hits", "tries"), [(0, 0), (0, 50), (1, 1)])
def test_without_evidence_a_ten_percent_weakness_is_caught(hits, tries):
    assert 0.9 ** repeats_needed(hits, tries) < 0.05 < 0.9 ** (repeats_needed(hits, tries) - 1)


@pytest.mark.parametrize(("hits", "tries"), [(2, 21), (3, 21), (5, 100)])
def test_the_count_is_the_smallest_that_suffices(hits, tries):
    repeats = repeats_needed(hits, tries)
    fewer, enough = betabinom.pmf(0, [repeats - 1, repeats], hits - 0.5, tries - hits + 1)
    assert enough < 0.05 <= fewer


def test_a_miss_chance_of_exactly_five_percent_is_not_enough():
    # After 1 hit in 10 tries, n replays miss with chance 10 / (10 + n).
    assert repeats_needed(1, 10) == 191


def test_rarer_findings_need_more_replays():
    counts = [repeats_needed(hits, 21) for hits in range(1, 22)]
    assert counts == sorted(counts, reverse=True)
    assert counts[-1] == 29


def test_what_a_clean_replay_rules_out():
    assert (1 - ruled_out(29)) ** 29 == approx(0.05)
    assert ruled_out(0) == 1


def test_impossible_counts():
    with pytest.raises(InputError, match="3 of 2"):
        repeats_needed(3, 2)
    with pytest.raises(InputError, match="0 or more"):
        ruled_out(-1)
