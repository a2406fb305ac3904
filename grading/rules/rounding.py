"""Decimal rounding that tolerates floating-point error."""

import numpy as np
from numpy.typing import ArrayLike

from grading.rules.gradebook import Floats

# Percentages, scores and margins that are closer than this differ only by rounding error, and count as equal.
ABSOLUTE_TOLERANCE = 1e-9


def round_half_up(values: ArrayLike, decimals: int) -> Floats:
    """84.25 gives 84.3, even when it was computed as 84.24999999999. NaN stays NaN."""
    return round_down(np.add(values, 0.5 / 10**decimals), decimals)


def round_down(values: ArrayLike, decimals: int) -> Floats:
    rounded: Floats = np.floor(np.add(values, ABSOLUTE_TOLERANCE) * 10**decimals) / 10**decimals
    return rounded


def round_up(values: ArrayLike, decimals: int) -> Floats:
    # Subtracting from zero, unlike negating, never gives -0.0, which would be shown with its sign.
    return 0.0 - round_down(-np.asarray(values, dtype=float), decimals)
