"""The adjustments that a scheme makes to a curved score. None of them reads another student's marks."""

import numpy as np

from grading.rules.gradebook import Floats, Mask
from grading.rules.marks import EXCUSED, PENDING
from grading.rules.method.adjustments import Adjustment
from grading.rules.method.items import ItemAggregation
from grading.rules.results import AdjustmentRule
from grading.rules.rounding import ABSOLUTE_TOLERANCE, round_half_up, round_up
from grading.rules.settings import Settings


def apply_scheme_rules(scores: Floats, aggregation: ItemAggregation, settings: Settings) -> list[Adjustment]:
    """Return the course's extra credit and then `minimum_percentage`, each only if the scheme has it."""
    scheme, decimals, adjustments = aggregation.scheme, settings.decimals, []
    if scheme.extra_credit:
        raised_scores = round_half_up(scores + aggregation.course_extra_credit.sum(axis=1), decimals)
        adjustments.append(Adjustment(AdjustmentRule.EXTRA_CREDIT, scores, np.minimum(raised_scores, 100)))
        scores = adjustments[0].after
    if any(assessment.minimum_percentage is not None for assessment in scheme.assessments):
        highest_failing_score = round_half_up(round_up(settings.pass_mark, decimals) - 10.0**-decimals, decimals)
        upper_bounds = np.where(find_unmet_minima(aggregation).any(axis=1), highest_failing_score.clip(0), 100)
        adjustments.append(Adjustment(AdjustmentRule.MINIMUM_PERCENTAGE, scores, np.minimum(scores, upper_bounds)))
    return adjustments


def find_unmet_minima(aggregation: ItemAggregation) -> Mask:
    """Return, by student and assessment, where the higher uncapped attempt is under `minimum_percentage`."""
    assessments, marks = aggregation.scheme.assessments, aggregation.compute_counted_marks(None)
    percentages = np.maximum(marks, 0) * 100 / [each.maximum for each in assessments]
    is_under = percentages + ABSOLUTE_TOLERANCE < [each.minimum_percentage or 0 for each in assessments]
    return np.asarray(is_under & (marks != EXCUSED) & (marks != PENDING))


def apply_resit_cap(scores: Floats, scores_without_resits: Floats, settings: Settings) -> Adjustment:
    capped_scores = np.minimum(scores, round_up(settings.pass_mark, settings.decimals))
    return Adjustment(AdjustmentRule.RESIT_CAP, scores, np.maximum(scores_without_resits, capped_scores))
