"""Line charts of the silhouette and the inertia against the number of clusters."""

from collections.abc import Sequence
from dataclasses import dataclass

from grading.messages import Message
from grading.reports.analysis.cluster_count import Trial
from grading.reports.charts.axis import Axis, Line, Point, Tick, connect_points


@dataclass(frozen=True)
class TrialChart:
    x_axis: Axis
    y_axis: Axis
    points: list[Point]
    lines: list[Line]
    current_point: Point | None  # at the course's number of bands


def build_trial_charts(trials: Sequence[Trial], band_count: int) -> dict[str, TrialChart]:
    if not trials:
        return {}
    min_k, max_k = trials[0].k, trials[-1].k
    x_axis = Axis(min_k - 0.5, max_k + 0.5, Message("Number of clusters"))
    x_axis.ticks = [Tick(x_axis.get_position(k), str(k)) for k in range(min_k, max_k + 1)]

    def build_chart(y_axis: Axis, values: list[float], decimals: int) -> TrialChart:
        points_by_k = {
            trial.k: Point(
                x_axis.get_position(trial.k),
                y_axis.get_position(value),
                Message("{k} clusters: {value}", k=trial.k, value=f"{value:.{decimals}f}"),
            )
            for trial, value in zip(trials, values, strict=True)
        }
        points = list(points_by_k.values())
        return TrialChart(x_axis, y_axis, points, connect_points(points), points_by_k.get(band_count))

    silhouettes = [trial.silhouette for trial in trials]
    silhouette_axis = Axis.from_range(min(0, *silhouettes), 1, Message("Silhouette"), is_vertical=True, min_step=0.2)
    # Inertia depends on the class size and the scale, so it is shown relative to the first trial's.
    inertias = [100 * trial.inertia / (trials[0].inertia or 1) for trial in trials]
    inertia_title = Message("% of that for {k} clusters", k=min_k)
    inertia_axis = Axis.from_range(0, max(100, *inertias), inertia_title, is_vertical=True)
    return {
        "silhouette": build_chart(silhouette_axis, silhouettes, 2),
        "inertia": build_chart(inertia_axis, inertias, 0),
    }
