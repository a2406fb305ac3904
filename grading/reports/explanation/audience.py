"""The reader of an explanation, and what they may know of the class.

`fitted_results` is the whole class as it was clustered: for a finalised course, before any amendment.
"""

from typing import NamedTuple

import numpy as np

from grading.reports.explanation.privacy import PrivacyLimits, compute_privacy_limits
from grading.rules.results import Results


class ClassMeans(NamedTuple):
    """Over the students on whom a target is evaluated: those who are graded and have a mark above zero."""

    average: float
    computed_score: float


class InstructorAudience:
    """Course staff and reviewers, who may see every student's marks."""

    def __init__(self, fitted_results: Results) -> None:
        self.limits = PrivacyLimits()
        self.class_means = _compute_class_means(fitted_results)


class StudentAudience:
    """The student who is explained."""

    def __init__(self, fitted_results: Results) -> None:
        self.limits = compute_privacy_limits(fitted_results)
        self.class_means = None if self.limits.is_class_private else _compute_class_means(fitted_results)


type Audience = InstructorAudience | StudentAudience


def _compute_class_means(results: Results) -> ClassMeans | None:
    outcomes = results.outcomes[results.outcomes["average"] > 0]
    if not len(outcomes):
        return None
    return ClassMeans(float(np.minimum(outcomes["average"], 100).mean()), float(outcomes["curved"].mean()))
