"""The scatter plot of one iteration of the clustering."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from grading.reports.analysis.iterations import IterationStep
from grading.reports.charts.scatter import Projection, ScatterPlot
from grading.rules.gradebook import Floats
from grading.rules.method.aggregation import compute_percentages
from grading.rules.results import Indices, Results

MAX_HIGHLIGHTED_COUNT = 200  # students who moved are drawn even if they are not in the sample


class IterationProjection(Projection):
    """The axes cover all of `steps`, so that they are the same in every plot."""

    def __init__(self, results: Results, steps: Sequence[IterationStep], x_axis: str, y_axis: str) -> None:
        super().__init__(results, x_axis, y_axis)
        self.sample_rows = self.rows[steps[0].clusters[self.rows] >= 0]
        rows = np.concatenate([self.sample_rows, *(step.moved_rows[:MAX_HIGHLIGHTED_COUNT] for step in steps)])
        marks = np.vstack([self._compute_marks(rows), *(step.centre_marks for step in steps)])
        self._fit_axes(self._project_marks(marks))

    def build_step_plot(self, step: IterationStep, build_url: Callable[[int], str]) -> ScatterPlot:
        has_moved = np.zeros(len(self.results), dtype=bool)
        has_moved[step.moved_rows] = True
        rows = np.union1d(self.sample_rows, step.moved_rows[:MAX_HIGHLIGHTED_COUNT])
        self.rows = rows[has_moved[rows].argsort(kind="stable")]  # later dots are drawn on top
        self.marks = self._compute_marks(self.rows)
        plot = self.build_plot(build_url, step.clusters, step.centre_marks, has_moved)
        return replace(plot, total_count=int((step.clusters >= 0).sum()))

    def _compute_marks(self, rows: Indices) -> Floats:
        return compute_percentages(self.results.gradebook.take(rows)).marks
