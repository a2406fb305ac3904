"""A bar from a student's average to their score after each adjustment."""

from collections.abc import Sequence
from typing import NamedTuple

from grading.reports.charts.axis import Axis
from grading.reports.explanation.stages import Stage

# Keeps a change of a fraction of a point from filling the chart.
MIN_AXIS_SPAN = 10


class StageBar(NamedTuple):
    stage: Stage
    start: str
    end: str


def build_stage_bars(stages: Sequence[Stage]) -> list[StageBar]:
    """The first of `stages` is the average."""
    if not stages:
        return []
    scores = [float(stage.score) for stage in stages]
    padding = max(MIN_AXIS_SPAN - (max(scores) - min(scores)), 0) / 2
    axis = Axis(min(scores) - padding, max(scores) + padding)
    start = axis.get_position(scores[0])
    return [StageBar(stage, start, axis.get_position(score)) for stage, score in zip(stages, scores, strict=True)]
