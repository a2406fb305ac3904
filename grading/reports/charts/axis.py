"""Maps values to positions along one axis of a chart. A position is an SVG percentage."""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple, Self

from grading.messages import Text

MAX_TICK_INTERVAL_COUNT = 7


class Tick(NamedTuple):
    position: str
    label: str


class Point(NamedTuple):
    x: str
    y: str
    label: Text = ""


class Line(NamedTuple):
    x1: str
    y1: str
    x2: str
    y2: str


def format_percentage(fraction: float) -> str:
    return f"{100 * fraction:.2f}%"


def connect_points(points: list[Point]) -> list[Line]:
    return [Line(start.x, start.y, end.x, end.y) for start, end in pairwise(points)]


@dataclass
class Axis:
    low: float
    high: float
    title: Text = ""
    is_vertical: bool = False
    ticks: list[Tick] = field(default_factory=list)

    @classmethod
    def from_range(
        cls, low: float, high: float, title: Text, *, is_vertical: bool = False, min_step: float = 1
    ) -> Self:
        """Extend the range to multiples of a round step, with a tick at each multiple."""
        raw_step = max((high - low) / MAX_TICK_INTERVAL_COUNT, min_step)
        magnitude = 10 ** math.floor(math.log10(raw_step))
        step = next(magnitude * multiple for multiple in (1, 2, 5, 10) if magnitude * multiple >= raw_step)
        first = math.floor(low / step + 1e-9)
        last = max(math.ceil(high / step - 1e-9), first + 1)
        axis = cls(first * step, last * step, title, is_vertical)
        axis.ticks = [Tick(axis.get_position(index * step), f"{index * step:,g}") for index in range(first, last + 1)]
        return axis

    def get_position(self, value: float) -> str:
        fraction = (value - self.low) / (self.high - self.low)
        return format_percentage(1 - fraction if self.is_vertical else fraction)

    def get_length(self, span: float) -> str:
        return format_percentage(span / (self.high - self.low))
