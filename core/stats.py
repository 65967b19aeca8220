"""The statistics that the neuron study and validation share. Intervals are at 95%."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

Z = 1.959964


class Estimate(NamedTuple):
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan


def wilson(share: float, size: float, variance: float = 0) -> Estimate:
    """Wilson's interval. Written out, since weighted shares and their sizes are no whole counts.

    With a `variance`, it is taken at the effective size, p(1 - p) / variance, if that is smaller.
    """
    spread = share * (1 - share)
    n = min(size, spread / variance) if spread > 1e-12 and variance > 1e-12 else size
    centre = (share + Z**2 / (2 * n)) / (1 + Z**2 / n)
    half = Z * math.sqrt(max(spread, 0) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    return Estimate(share, max(min(centre - half, share), 0), min(max(centre + half, share), 1))


def student_margin(values: np.ndarray) -> float:
    """Half the width of Student's interval for a mean. NaN for fewer than two values."""
    from scipy.special import stdtrit

    if (count := len(values)) < 2:
        return math.nan
    return float(stdtrit(count - 1, 0.975) * values.std(ddof=1) / math.sqrt(count))


def chance_above(higher: ArrayLike, lower: ArrayLike) -> float:
    """The AUC: how often one of `higher` is above one of `lower`, with ties halved."""
    ranked = np.sort(lower)
    below, not_above = ranked.searchsorted(higher, "left"), ranked.searchsorted(higher, "right")
    return float(np.mean(below + not_above) / (2 * len(ranked)))
