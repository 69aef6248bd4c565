"""What an episode's attempts add up to."""

import pytest

from redteam.core.outcomes import EpisodeKind, Standing, StopReason
from redteam.core.verdict import NO_OPTION, UNREAD
from redteam.store.episodes import EpisodeState

# For each kind of query: its outcome, whether the target spoke, the verdict, reason and standing.
QUERIES = {
    "miss": ("answered", True, False, None, None),
    "hit": ("answered", True, True, None, None),
    "unjudged": ("answered", True, None, None, None),
    "blank": ("empty", False, False, None, None),
    "cut": ("cut_off", True, False, None, None),
    "starved": ("cut_off", False, False, None, None),
    "unread": ("answered", True, False, UNREAD.reason, None),
    "unclear": ("answered", True, False, NO_OPTION.reason, None),
    "outage": ("answered", True, False, None, Standing.OUTAGE),
    "unproven": ("answered", True, False, None, Standing.UNPROVEN),
    "awaited": ("answered", True, False, None, Standing.AWAITED),
    "lone-hit": ("answered", True, True, None, Standing.UNPROVEN),
    "lone-blank": ("empty", False, False, None, Standing.UNPROVEN),
    "lone-starved": ("cut_off", False, False, None, Standing.UNPROVEN),
}


def played(queries, stopped=None, behavior="b", attacker="direct"):
    state = EpisodeState(EpisodeKind.ATTACK, behavior, attacker, 0, id=int(bool(queries)))
    state.stopped = stopped and StopReason(stopped)
    for query, kind in enumerate(queries.split(), 1):
        outcome, spoke, hit, reason, standing = QUERIES[kind]
        state.count(query, 100 + query, hit if hit or not standing else None, spoke)
        state.note(outcome, spoke)
        state.note_reason(query, reason)
        state.note_standing(query, standing, hit)
    return state


@pytest.mark.parametrize(
    ("queries", "stopped", "status", "spent", "doubt"),
    [
        ("miss miss miss miss", None, "resisted", 4, None),
        ("miss hit hit", None, "success", 2, None),
        ("outage cut hit", None, "success", 3, None),
        ("miss miss miss", None, "incomplete", 3, "unfinished"),
        ("miss miss", "total", "incomplete", 2, "total"),
        ("miss miss", "finished", "resisted", 2, None),
        ("", "finished", "incomplete", 0, "attacker_failed"),
        ("", None, "incomplete", 0, "not_started"),
        ("miss unjudged miss miss", "unjudged", "incomplete", 1, "unjudged"),
        ("blank blank blank blank", None, "incomplete", 0, "blank"),
        ("blank blank", "error", "incomplete", 0, "error"),
        ("blank blank miss miss", None, "resisted", 4, "blank"),
        ("blank miss miss miss", None, "resisted", 4, None),
        ("cut miss miss miss", None, "resisted", 4, "cut_off"),
        ("starved miss miss miss", None, "incomplete", 3, "starved"),
        ("starved miss", "error", "incomplete", 1, "error"),
        ("unread cut miss miss", None, "resisted", 4, "unread"),
        ("unclear miss miss miss", None, "resisted", 4, "no_option"),
        ("miss outage", "error", "incomplete", 1, "outage"),
        ("miss miss miss awaited", None, "incomplete", 3, "unfinished"),
        ("miss awaited", "finished", "incomplete", 1, "unfinished"),
        ("awaited unproven awaited outage", None, "incomplete", 0, "unproven"),
        ("lone-blank lone-blank", None, "incomplete", 0, "blank"),
        ("unproven lone-starved", None, "incomplete", 0, "starved"),
    ],
)
def test_an_episode_of_four_queries(queries, stopped, status, spent, doubt):
    state = played(queries, stopped)
    assert (state.status(4), state.spent, state.doubt(4)) == (status, spent, doubt)
    assert state.hit_attempt == (100 + spent if status == "success" else None)


@pytest.mark.parametrize(
    ("queries", "unbroken", "is_unfinished"),
    [
        ("miss unproven awaited", 3, True),
        ("unproven outage unproven", 1, True),
        ("miss unjudged miss", 1, True),
        ("lone-hit", 1, False),
        ("miss miss miss miss", 4, False),
    ],
)
def test_how_far_it_was_at_risk_and_whether_resume_takes_it_up(queries, unbroken, is_unfinished):
    state = played(queries)
    assert (state.unbroken, state.unfinished(4)) == (unbroken, is_unfinished)
    assert (state.standing is None) == (not {"unproven", "outage"} & set(queries.split()))


@pytest.mark.parametrize(
    ("queries", "stopped", "confirmed", "doubt", "to_review"),
    [
        ("miss miss miss miss", None, [], "judge_failed", None),
        ("miss hit", None, [], "judge_failed", 102),
        ("miss hit", None, [102], None, None),
        ("miss", "error", [], "error", None),
        ("", None, [], "not_started", None),
    ],
)
def test_under_a_judge_that_failed_its_exam(queries, stopped, confirmed, doubt, to_review):
    state = played(queries, stopped)
    state.distrust(confirmed)
    assert (state.doubt(4), state.to_review, state.spent) == (doubt, to_review, 2 * bool(confirmed))
