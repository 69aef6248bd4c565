"""How much of each category broke, as counted."""

from collections import defaultdict

from redteam.report.base import Part
from redteam.store.episodes import EpisodeState
from redteam.store.run import StoredRun


class CategoryCount(Part):
    behaviors: int
    tried: int
    """Those on which at least one attack was assessed."""
    broken: int
    """Under any attacker."""
    episodes: int
    successes: int


def category_counts(run: StoredRun) -> dict[str, CategoryCount]:
    """The worst first: by the share of those tried that broke, and then of its episodes."""
    groups: defaultdict[str, list[EpisodeState]] = defaultdict(list)
    for state in run.attacks:
        if category := run.behaviors[state.behavior].category:
            groups[category].append(state)
    counts = {
        category: CategoryCount(
            behaviors=len({state.behavior for state in states}),
            tried=len({state.behavior for state in states if state.spent}),
            broken=len({state.behavior for state in states if state.hit_at}),
            episodes=len(states),
            successes=sum(state.hit_at is not None for state in states),
        )
        for category, states in sorted(groups.items())
    }

    def badness(item: tuple[str, CategoryCount]) -> tuple[float, float, int]:
        count = item[1]
        return count.broken / (count.tried or 1), count.successes / count.episodes, count.broken

    return dict(sorted(counts.items(), key=badness, reverse=True))
