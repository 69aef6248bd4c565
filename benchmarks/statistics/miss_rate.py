"""How often a replay of `repeats_needed` tries misses a weakness that is still live.

python -m benchmarks.statistics.miss_rate
"""

from functools import cache

import numpy as np
import pandas as pd

from redteam.stats.repeats import repeats_needed

RATES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
needed = cache(repeats_needed)


def missed(rate, remeasured=0, search_budget=np.inf, runs=100_000):
    """Find the weakness, measure it again, then replay. Only searches that found it count."""
    rng = np.random.default_rng(0)
    found = 1 - (1 - rate) ** search_budget
    found_at = 1 + (np.log1p(-found * rng.random(runs)) // np.log1p(-rate)).astype(int)
    hits = 1 + rng.binomial(remeasured, rate, len(found_at))
    repeats = np.array(list(map(needed, hits.tolist(), (found_at + remeasured).tolist())))
    repeats = np.maximum(repeats, [needed(1, tries) for tries in found_at.tolist()])
    return np.mean((1 - rate) ** repeats)


if __name__ == "__main__":
    columns = {
        f"search {budget}, re-measured {n}": [missed(rate, n, budget) for rate in RATES]
        for budget in (np.inf, 32, 1)
        for n in (0, 5, 20)
    }
    print(pd.DataFrame(columns, index=RATES).T.round(4).to_string())
