"""Students and centres on two axes: the average, the final score, an assessment or a principal axis."""

from collections.abc import Callable
from dataclasses import dataclass
from html import escape

import numpy as np
from django.utils.safestring import SafeString, mark_safe

from grading.messages import Message
from grading.reports.applied_rules import compute_counted_percentages
from grading.reports.charts.axis import Axis, Line, Point, connect_points
from grading.reports.summary import list_cluster_names
from grading.rules.gradebook import Floats, Mask
from grading.rules.results import Indices, Results

MAX_DOT_COUNT = 600
AVERAGE_AXIS, SCORE_AXIS = "average", "score"
PRINCIPAL_AXES = {"first": Message("First principal axis"), "second": Message("Second principal axis")}


@dataclass(frozen=True)
class ScatterPlot:
    x_axis: Axis
    y_axis: Axis
    dots: SafeString
    plotted_count: int
    total_count: int
    centres: list[Point]  # empty if an axis is the final score, which a centre does not have
    band_labels: list[str]  # empty if the dots are coloured by cluster
    diagonal: list[Line]  # where the final score equals the average, if those are the axes


def get_axis_titles(results: Results) -> dict[str, Message]:
    """Return the title of each axis, by key. An assessment's key is its index among the weighted ones."""
    assessments = [results.gradebook.assessments[column] for column in results.gradebook.weighted_assessments]
    return {
        AVERAGE_AXIS: Message("Weighted average"),
        SCORE_AXIS: Message("Final score"),
        **{str(index): Message("{name} (%)", name=assessment.name) for index, assessment in enumerate(assessments)},
        **PRINCIPAL_AXES,
    }


class Projection:
    """Two axes, and the graded students to draw on them: all, or a seeded sample. `results` must have one."""

    def __init__(self, results: Results, x_axis: str, y_axis: str) -> None:
        self.results, self.axis_keys = results, (x_axis, y_axis)
        self.rows = graded_rows = np.flatnonzero(results.graded)
        if len(graded_rows) > MAX_DOT_COUNT:
            self.rows = np.sort(np.random.default_rng(0).choice(graded_rows, MAX_DOT_COUNT, replace=False))
        self.marks = compute_counted_percentages(results.take(self.rows)).marks
        directions = {str(index): direction for index, direction in enumerate(np.eye(self.marks.shape[1]))}
        directions |= dict.fromkeys([AVERAGE_AXIS, SCORE_AXIS], results.curve.weights)
        directions |= dict(zip(PRINCIPAL_AXES, self._compute_principal_axes(), strict=True))
        self.directions = np.column_stack([directions[key] for key in self.axis_keys])
        is_principal = [key in PRINCIPAL_AXES for key in self.axis_keys]
        self.origin = np.where(is_principal, self.marks.mean(axis=0) @ self.directions, 0)
        self.has_diagonal = set(self.axis_keys) == {AVERAGE_AXIS, SCORE_AXIS}
        points = self._project_students()
        if self.has_diagonal:
            points = np.vstack([points, points[:, ::-1]])  # gives both axes the same range
        elif SCORE_AXIS not in self.axis_keys:
            points = np.vstack([points, self._project_marks(results.curve.centre_marks)])
        self._fit_axes(points)

    def _fit_axes(self, points: Floats) -> None:
        low, high, titles = points.min(axis=0), points.max(axis=0), get_axis_titles(self.results)
        self.x_axis = Axis.from_range(low[0], high[0], titles[self.axis_keys[0]])
        self.y_axis = Axis.from_range(low[1], high[1], titles[self.axis_keys[1]], is_vertical=True)

    def _compute_principal_axes(self) -> Floats:
        scale = np.sqrt(self.results.curve.weights)
        deviations = (self.marks - self.marks.mean(axis=0)) * scale
        axes = np.linalg.eigh(deviations.T @ deviations).eigenvectors.T[::-1] * scale
        axes *= np.where(axes.sum(axis=1) < 0, -1, 1)[:, None]  # higher marks get higher coordinates
        return np.vstack([axes, np.zeros_like(scale)])[:2]

    def _project_marks(self, marks: Floats) -> Floats:
        return np.asarray(marks @ self.directions - self.origin)

    def _project_students(self) -> Floats:
        is_score = [key == SCORE_AXIS for key in self.axis_keys]
        return np.where(is_score, self.results.scores[self.rows, None], self._project_marks(self.marks))

    def _create_point(self, x: float, y: float) -> Point:
        return Point(self.x_axis.get_position(x), self.y_axis.get_position(y))

    def build_plot(
        self,
        build_url: Callable[[int], str],
        clusters: Indices | None = None,
        centre_marks: Floats | None = None,
        highlighted: Mask | None = None,
    ) -> ScatterPlot:
        """`clusters` and `centre_marks` default to the final ones. `clusters` and `highlighted` cover the class."""
        results, bands = self.results, self.results.settings.bands
        if SCORE_AXIS in self.axis_keys:
            groups, band_labels, centres = results.bands, [band.label for band in bands], []
            group_names = [Message("Band {label}", label=label) for label in band_labels]
        else:
            groups, band_labels = results.outcomes["cluster"] if clusters is None else clusters, []
            group_names = list_cluster_names(results.settings)
            centres = self._project_marks(results.curve.centre_marks if centre_marks is None else centre_marks).tolist()
        # A template loop over hundreds of dots takes longer than the rest of the page.
        dots, group_titles = [], [escape(str(name)) for name in group_names]
        for row, (x, y) in zip(self.rows.tolist(), self._project_students().tolist(), strict=True):
            if (group := int(groups[row])) >= 0:
                css_class = "dot highlighted" if highlighted is not None and highlighted[row] else "dot"
                dots.append(
                    f'<a href="{build_url(row)}" tabindex="-1">'
                    f"<title>{escape(results.gradebook.get_display_name(row))}: {group_titles[group]}</title>"
                    f'<use class="{css_class} band-{group}" href="#shape-{group}" '
                    f'x="{self.x_axis.get_position(x)}" y="{self.y_axis.get_position(y)}"/></a>'
                )
        corners = [self._create_point(value, value) for value in (self.x_axis.low, self.x_axis.high)]
        return ScatterPlot(
            self.x_axis,
            self.y_axis,
            dots=mark_safe("".join(dots)),
            plotted_count=len(self.rows),
            total_count=int(results.graded.sum()),
            centres=[self._create_point(x, y) for x, y in centres],
            band_labels=band_labels,
            diagonal=connect_points(corners) if self.has_diagonal else [],
        )
