"""The class under analysis: seeded samples of it, and curves refitted to them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from grading.rules.gradebook import Floats
from grading.rules.method.aggregation import Percentages, compute_percentages
from grading.rules.method.centres import (
    MIN_STUDENTS_PER_BAND,
    CurveFit,
    compute_exclusion_reasons,
    count_distinct,
    find_training_rows,
    fit_curve,
)
from grading.rules.method.classic import get_example_marks
from grading.rules.method.curve import Curve, compute_points
from grading.rules.method.pipeline import score_with_target
from grading.rules.method.scores import ScoreTrace, compute_scores
from grading.rules.results import Indices, Results
from grading.rules.settings import Method, Settings, Target

# Another method's curve is fitted to at most this many students. Every student is then scored against it.
MAX_REFIT_SIZE = 20_000


@dataclass(frozen=True, eq=False)
class Cohort:
    """Every `rows` parameter and result indexes the gradebook, and may repeat a row."""

    results: Results
    percentages: Percentages

    @classmethod
    def from_results(cls, results: Results) -> Self:
        return cls(results, compute_percentages(results.gradebook))

    @cached_property
    def graded_rows(self) -> Indices:
        return np.flatnonzero(self.percentages.graded)

    def find_training_rows(self, method: Method, rows: Indices | None = None) -> Indices:
        """Return the training set of `method` in the class that consists of `rows`, by default the whole class."""
        rows = self.graded_rows if rows is None else rows
        percentages = self.percentages.take(rows)
        reasons = compute_exclusion_reasons(percentages, self.results.gradebook.excluded[rows], method)
        return rows[find_training_rows(percentages, reasons)]

    def sort_by_marks(self, rows: Indices) -> Indices:
        """Sort by a hash of the marks, so that a seeded sample does not depend on the order of the gradebook."""
        # Distinct rows are unlikely to have the same dot product with these irrational coefficients.
        coefficients = np.exp(np.linspace(0, 1, len(self.percentages.weights)))
        return np.asarray(rows[(self.percentages.marks @ coefficients)[rows].argsort()])

    def sample_rows(self, rows: Indices, max_size: int) -> Indices:
        if len(rows) <= max_size:
            return rows
        generator = np.random.default_rng(self.results.settings.seed)
        return generator.choice(self.sort_by_marks(rows), max_size, replace=False)

    def compute_max_cluster_count(self, rows: Indices) -> int:
        """Return the largest k for which `rows` have enough students, and distinct averages, for hard clusters."""
        if not len(rows):
            return 0
        averages = compute_points(self.percentages.marks[rows], self.results.curve)[:, -1]
        return min(len(rows) // MIN_STUDENTS_PER_BAND, count_distinct(averages))

    def fit_centres(self, settings: Settings, rows: Indices, *, detailed: bool = False) -> CurveFit:
        """Cluster the training set of the class that consists of `rows`."""
        training_set = self.percentages.take(self.find_training_rows(settings.method, rows))
        example_marks = get_example_marks(self.results.gradebook, self.percentages, settings)
        return fit_curve(training_set, settings, example_marks, detailed=detailed)

    def fit_curve(self, settings: Settings, rows: Indices) -> Curve:
        """Return the curve, with its target map, that the pipeline gives the class that consists of `rows`."""
        curve = self.fit_centres(settings, rows).curve
        if settings.target == Target():
            return curve
        return score_with_target(self.percentages.take(rows), settings, curve)[0]

    def resolve_curve(self, method: Method) -> Curve:
        """Return the course's curve if it uses `method`, and otherwise fit one."""
        if method == self.results.curve.method:
            return self.results.curve
        rows = self.sample_rows(self.graded_rows, MAX_REFIT_SIZE)
        return self.fit_curve(replace(self.results.settings, method=method), rows)

    def compute_scores(self, curve: Curve) -> ScoreTrace:
        return compute_scores(self.percentages, self.results.settings, curve)


def compute_group_means(points: Floats, labels: Indices) -> Floats:
    return np.array([points[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
