"""The adjustments from a cluster score to a computed score, applied in the order of `AdjustmentRule`."""

from dataclasses import dataclass

import numpy as np

from grading.rules.gradebook import Floats, Mask
from grading.rules.method.curve import IDENTITY_MAP, Curve
from grading.rules.results import SAFEGUARD_BY_RULE, AdjustmentRule
from grading.rules.rounding import ABSOLUTE_TOLERANCE, round_down, round_half_up, round_up
from grading.rules.settings import Settings


@dataclass(frozen=True, eq=False)
class Adjustment:
    """The effect of one enabled rule, with an entry for each student."""

    rule: AdjustmentRule
    before: Floats
    after: Floats

    @property
    def changed(self) -> Mask:
        return np.asarray(np.abs(self.after - self.before) > ABSOLUTE_TOLERANCE)


def apply_adjustments(
    cluster_scores: Floats, averages: Floats, settings: Settings, curve: Curve
) -> tuple[Adjustment, ...]:
    """Return the enabled rules' adjustments. Each one's `before` is the previous one's `after`."""
    adjustments, scores = [], cluster_scores
    for rule in AdjustmentRule:
        if (adjusted := _apply_rule(rule, scores, averages, settings, curve)) is not None:
            adjustments.append(Adjustment(rule, scores, adjusted))
            scores = adjusted
    return tuple(adjustments)


def compute_score_bounds(averages: Floats, settings: Settings, curve: Curve) -> tuple[Floats, Floats]:
    """Return each student's lowest and highest computed score. The safeguards clip a rounded score to these."""
    bounds = np.repeat([[0.0], [100.0]], len(averages), axis=1)
    for rule in SAFEGUARD_BY_RULE:
        if (adjusted := _apply_rule(rule, bounds, averages, settings, curve)) is not None:
            bounds = adjusted
    return bounds[0], bounds[1]


def is_passing_average(averages: Floats, settings: Settings) -> Mask:
    """Test rounded and unrounded: with a pass mark of 59.4 and no decimals, rounding would take 59.45 below it."""
    return np.maximum(averages, round_half_up(averages, settings.decimals)) >= settings.pass_mark - ABSOLUTE_TOLERANCE


def _apply_rule(
    rule: AdjustmentRule, scores: Floats, averages: Floats, settings: Settings, curve: Curve
) -> Floats | None:
    """Return None if `rule` is disabled. A limit finer than `settings.decimals` is rounded so that it still holds."""
    decimals, safeguarded = settings.decimals, not settings.strict
    match rule:
        case AdjustmentRule.SHRINKAGE if safeguarded and curve.shrinkage_factor < 1:
            capped_averages = np.minimum(averages, 100)
            return np.asarray(capped_averages + curve.shrinkage_factor * (scores - capped_averages))
        case AdjustmentRule.TARGET if curve.target_map != IDENTITY_MAP:
            return curve.target_map.interpolate(scores)
        case AdjustmentRule.ROUNDING:
            return round_half_up(scores, decimals)
        case AdjustmentRule.MAX_RISE if safeguarded and settings.max_rise is not None:
            upper_bounds = round_down(round_half_up(averages, decimals) + settings.max_rise, decimals)
            return np.minimum(scores, upper_bounds.clip(0, 100))
        case AdjustmentRule.MAX_DROP if safeguarded and settings.max_drop is not None:
            lower_bounds = round_up(round_half_up(averages, decimals) - settings.max_drop, decimals)
            return np.maximum(scores, lower_bounds.clip(0, 100))
        case AdjustmentRule.PASS_PROTECTION if safeguarded and settings.pass_protection:
            passing_bound = round_up(settings.pass_mark, decimals)
            failing_bounds = round_half_up(averages, decimals) if curve.protects_failing_averages else 0
            return np.maximum(scores, np.where(is_passing_average(averages, settings), passing_bound, failing_bounds))
    return None
