"""Confidence limits from a variance. They stay within the measure's range."""

from typing import Any

import numpy as np

from ..inputs import Floats
from .variance import Spread


def limits_of(estimate: Any, spread: Spread, level: float, bounds: tuple[float, float]) -> Floats:
    """A t interval on a scale that keeps it in bounds: arcsine for two bounds, log for one, else plain."""
    (low, high), margin = bounds, spread.margin(level)
    if np.isfinite(bounds).all():
        share, margin = np.clip((estimate - low) / (high - low), 0, 1), margin / (high - low)
        # The arcsine's slope is infinite at 0 and 1, so there we use about the untransformed margin.
        turn = margin / np.sqrt(np.maximum(4 * share * (1 - share), margin + 1e-12))
        angles = np.arcsin(np.sqrt(share)) + np.array([-turn, turn])
        return low + (high - low) * np.sin(np.clip(angles, 0, np.pi / 2)) ** 2
    bound, margins = low if np.isfinite(low) else high, np.array([-margin, margin])
    if np.isinf(bound) or estimate == bound:
        return estimate + margins
    return bound + (estimate - bound) * np.exp(margins / (estimate - bound))
