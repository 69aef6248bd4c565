"""95% bounds for a mean of cluster values in [0, 1].

A sample cannot show the cluster that it happened to miss, which is why the bootstrap gives
[0, 0] at no hits. So each bound adds one imagined cluster that leans its way, and reads a quantile
of the beta distribution with the Bayesian bootstrap's mean and variance. For independent yes/no
data, a lean of 1 is exactly Clopper-Pearson and a lean of 1/2 is exactly Jeffreys.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, ndtri

from redteam.stats.arrays import Floats

TAIL = 0.025
# The smallest lean, in steps of 0.05, whose exact binomial coverage stays above 93%.
LEAN = 0.75
_ROUNDING = 1e-12


def upper_bound(
    mean: ArrayLike,
    variance: ArrayLike,
    clusters: ArrayLike,
    lean: float = LEAN,
    tail: float = TAIL,
) -> Floats:
    """`variance` is that of the mean, and `clusters` is their effective number."""
    mean = np.clip(np.asarray(mean, dtype=np.float64), 0, 1)
    widest = mean * (1 - mean)
    variance = np.clip(np.asarray(variance, dtype=np.float64), 0, widest)
    # Uneven weights can leave more variance than so many equal clusters could have.
    implied = np.where(variance > _ROUNDING**2, widest / np.maximum(variance, _ROUNDING**2), np.inf)
    count = np.minimum(np.asarray(clusters, dtype=np.float64), implied)

    # "No hits" is the claim people lean on hardest, so it gets the exact bound.
    imagined = np.where(mean < _ROUNDING, 1.0, lean)
    centre = (count * mean + imagined) / (count + 1)
    squares = (
        count**2 * variance
        + count * (mean - centre) ** 2
        + imagined * (1 - centre) ** 2
        + (1 - imagined) * centre**2
    )
    certain = mean > 1 - _ROUNDING
    spread = np.where(certain, 1.0, squares) / ((count + 1) * (count + 2))
    size = np.where(certain, 1.0, centre * (1 - centre) / spread - 1)
    bound = betaincinv(centre * size, (1 - centre) * size, 1 - tail)
    return np.where(certain, 1.0, np.maximum(bound, mean))


def lower_bound(
    mean: ArrayLike,
    variance: ArrayLike,
    clusters: ArrayLike,
    lean: float = LEAN,
    tail: float = TAIL,
) -> Floats:
    mean = np.clip(np.asarray(mean, dtype=np.float64), 0, 1)
    return np.asarray(np.minimum(1 - upper_bound(1 - mean, variance, clusters, lean, tail), mean))


def effective_count(weights: Floats) -> float:
    """Kish's count: how many equal weights would be as informative as these."""
    return float(weights.sum() ** 2 / np.square(weights).sum())


def clusters_needed(low: float, high: float, margin: float) -> int:
    """For a 95% interval of that half-width, wherever between `low` and `high` the share lies."""
    share = min(max(low, 0.5), high)
    # Near 0 or 1 the exact bound for no hits at all is what counts.
    normal = float(ndtri(1 - TAIL)) ** 2 * share * (1 - share) / margin**2
    return math.ceil(max(normal, math.log(TAIL) / math.log(1 - margin)))
