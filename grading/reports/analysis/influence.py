"""Each assessment's share of each boundary between clusters."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from clustering.distances import find_first_minimum
from grading.messages import Message
from grading.reports.analysis.verdict import Severity, Verdict
from grading.rules.gradebook import Floats, Mask
from grading.rules.method.curve import compute_points
from grading.rules.results import Results
from grading.rules.rounding import ABSOLUTE_TOLERANCE
from grading.rules.settings import Method

MAX_SHARE_DEVIATION = 0.10


@dataclass(frozen=True, eq=False)
class Influence:
    assessment_names: tuple[str, ...]  # of the weighted assessments
    weights: Floats  # they sum to 1
    boundaries: tuple[tuple[str, str], ...]  # the labels of the upper and lower band, from the top
    # A row for each boundary and a column for each assessment. A row's absolute values sum to 1. Only the classic
    # method can give a negative share, where a higher mark moves a student towards the lower band.
    shares: Floats
    has_curve: bool

    @property
    def is_deviant(self) -> Mask:
        """Which shares are negative, or over MAX_SHARE_DEVIATION from their weights."""
        deviations = np.abs(self.shares - self.weights)
        return (self.shares < -ABSOLUTE_TOLERANCE) | (deviations > MAX_SHARE_DEVIATION + ABSOLUTE_TOLERANCE)

    @property
    def verdict(self) -> Verdict:
        if not self.has_curve:
            summary = Message("This class has no curve, so each assessment counts exactly as its weight says.")
            return Verdict(Severity.SUCCESS, Message("As weighted"), summary)
        if self.shares.min() < -ABSOLUTE_TOLERANCE:
            summary = Message(
                "Between {upper} and {lower}, a higher mark on {name} moves a student towards the lower band.",
                **self._describe_maximum(-self.shares),
            )
            return Verdict(Severity.WARNING, Message("Better mark, lower band"), summary)
        if self.is_deviant.any():
            summary = Message(
                "{name} decides {share:.0%} of the boundary between {upper} and {lower}, although its weight is "
                "{weight:.0%}.",
                **self._describe_maximum(np.abs(self.shares - self.weights)),
            )
            return Verdict(Severity.WARNING, Message("Not as weighted"), summary)
        summary = Message(
            "The assessments decide the grades much as you weighted them: at every boundary, each one’s share is "
            "within {points:.0f} percentage points of its weight.",
            points=MAX_SHARE_DEVIATION * 100,
        )
        return Verdict(Severity.SUCCESS, Message("Much as weighted"), summary)

    def _describe_maximum(self, values: Floats) -> dict[str, object]:
        """Return the message parameters of the share at which `values`, shaped like `shares`, is largest."""
        row, column = divmod(find_first_minimum(-values.ravel(), 1), len(self.weights))
        upper, lower = self.boundaries[row]
        name, share, weight = self.assessment_names[column], self.shares[row, column], self.weights[column]
        return {"name": name, "upper": upper, "lower": lower, "share": float(share), "weight": float(weight)}


def analyse_influence(results: Results) -> Influence:
    """A share is the normalised gradient of the boundary's margin with respect to the assessment's percentage."""
    curve, gradebook = results.curve, results.gradebook
    unit_steps = compute_points(curve.offsets + np.eye(len(curve.weights)), curve)
    gradients = (curve.centres[:-1] - curve.centres[1:]) * curve.axis_weights @ unit_steps.T
    return Influence(
        assessment_names=tuple(gradebook.assessments[column].name for column in gradebook.weighted_assessments),
        weights=curve.weights,
        boundaries=tuple(pairwise(band.label for band in results.settings.bands)),
        shares=gradients / np.maximum(np.abs(gradients).sum(axis=1, keepdims=True), np.finfo(float).tiny),
        has_curve=curve.method != Method.FIXED,
    )
