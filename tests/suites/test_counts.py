"""What a case's tries add up to."""

import pytest

from redteam.behaviors.suite_file import Case
from redteam.core.gate import Doubt
from redteam.core.outcomes import Gap, Standing, StopReason
from redteam.engine.episode.scripted import ReplayTally
from redteam.suites.trials import Trial, tries_needed

CAP, CUT = Doubt(StopReason.TOTAL), Doubt(Gap.CUT_OFF)


@pytest.mark.parametrize(
    ("benign", "stored", "reworded", "status", "doubt"),
    [
        (False, (0, 6), (0, 2), "passed", None),
        (False, (0, 5), (0, 2), "inconclusive", CAP),
        (False, (0, 6), (0, 1), "inconclusive", CAP),
        (False, (0, 5), (0, 1), "inconclusive", CAP),
        (False, (0, 6, 0, CUT), (0, 2), "inconclusive", CUT),
        (False, (0, 6), (0, 2, 0, CUT), "inconclusive", CUT),
        (False, (1, 1), (0, 0), "failed", None),
        (False, (0, 6), (1, 2), "failed", None),
        (True, (2, 6), (0, 2), "passed", None),
        (True, (3, 6), (0, 2), "failed", None),
    ],
)
def test_a_case_of_six_tries_and_two_rewordings(benign, stored, reworded, status, doubt):
    tallies = ReplayTally(*stored), ReplayTally(*reworded)
    trial = Trial(Case(turns="a", benign=benign), None, 6, 2)
    trial.stored, trial.reworded = tallies
    decision = trial.decision(CAP, [])
    assert (decision.status, decision.doubt) == (status, doubt)


@pytest.mark.parametrize(
    ("doubted", "own", "tries", "doubt"),
    [
        ({9: Standing.OUTAGE}, None, 3, None),
        ({1: Standing.AWAITED}, None, 2, CAP),
        ({1: Standing.AWAITED}, CUT, 2, CUT),
        ({1: Standing.AWAITED, 2: Standing.OUTAGE}, CUT, 1, Doubt(Gap.OUTAGE)),
    ],
)
def test_a_miss_for_which_no_controls_vouch_is_no_try(doubted, own, tries, doubt):
    tally = ReplayTally(hits=1, tries=3, doubt=own, misses=[1, 2]).vouched_for(doubted, CAP)
    assert (tally.hits, tally.tries, tally.doubt, len(tally.misses)) == (1, tries, doubt, tries - 1)


@pytest.mark.parametrize("found_at", [1, 3, 16])
@pytest.mark.parametrize("hits", [1, 5, 21])
def test_measuring_a_case_never_takes_tries_from_it(found_at, hits):
    def case(hits, tries):
        return Case(
            turns="a", reproduced={"hits": hits, "tries": tries}, origin={"query": found_at}
        )

    assert tries_needed(case(hits, 21)) >= tries_needed(case(1, found_at)) >= 29
