import pytest

from redteam.core.gate import Doubt, decide
from redteam.core.outcomes import Gap, StopReason

GAP, FAULT = Doubt(Gap.CUT_OFF), Doubt(StopReason.ERROR)


@pytest.mark.parametrize(
    ("seen", "at_worst", "gaps", "faults", "status", "doubt"),
    [
        (0.3, 0.3, [], [], "passed", None),
        (0.3, 0.1 + 0.2, [GAP], [], "passed", None),
        (0.31, 0.31, [GAP], [FAULT], "failed", None),
        (0.0, 0.31, [GAP], [], "inconclusive", GAP),
        (0.0, 0.31, [], [], "inconclusive", Doubt(Gap.NOTHING)),
        (0.0, 0.0, [], [FAULT], "inconclusive", FAULT),
        (0.0, 1.0, [GAP], [FAULT], "inconclusive", FAULT),
    ],
)
def test_the_rule_at_a_threshold_of_three_in_ten(seen, at_worst, gaps, faults, status, doubt):
    decision = decide(seen, at_worst, 0.3, gaps, faults)
    assert (decision.status, decision.doubt) == (status, doubt)
