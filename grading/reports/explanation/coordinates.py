"""A student's point and their centre, rounded so that the average and the distance follow from the printed values."""

import math
from typing import NamedTuple

from grading.messages import Message
from grading.reports.explanation.equations import (
    MAX_DIGITS,
    MIN_DIGITS,
    Equation,
    build_mean_expression,
    count_required_digits,
    format_compact,
    format_fixed,
    format_signed,
    round_to_digits,
)
from grading.reports.explanation.privacy import Disclosure
from grading.reports.explanation.student_trace import StudentTrace


class Coordinate(NamedTuple):
    """A value that does not apply, or may not be disclosed, is empty."""

    own: str = ""
    centre: str = ""
    gap: str = ""
    standard_deviation: str = ""
    scaled_gap: str = ""  # the gap in standard deviations

    @property
    def operand(self) -> float:
        """The magnitude that enters the distance."""
        return float((self.scaled_gap or self.gap).lstrip("+−"))


class PrintedCoordinates(NamedTuple):
    assessments: list[Coordinate]  # the weighted ones
    last: Coordinate | None  # None unless it is in the equation of the distance
    average: Equation
    distance: Equation | None


def round_coordinates(
    student: StudentTrace, disclosure: Disclosure, min_average_digits: int, distance_digits: int
) -> PrintedCoordinates:
    """Use the fewest digits for which both equations give the correctly rounded result."""
    average = student.trace.percentages.averages[student.row]
    min_average_digits = max(min_average_digits, count_required_digits(average, student.settings.decimals))
    expected_distance = format_fixed(student.trace.distances[student.row, student.cluster], distance_digits)
    for digits in range(MIN_DIGITS, MAX_DIGITS + 1):
        assessments = _round_assessments(student, disclosure, digits)
        for average_digits in range(min_average_digits, max(digits, min_average_digits) + 1):
            average_equation = _build_average_equation(student, digits, average_digits)
            last = distance = None
            if disclosure.gaps:
                last = _round_last_coordinate(student, digits, average_digits)
                distance = _build_distance_equation(student, assessments, last, digits, distance_digits)
            printed = PrintedCoordinates(assessments, last, average_equation, distance)
            if average_equation.result == format_fixed(average, average_digits) and (
                distance is None or distance.result == expected_distance
            ):
                return printed
    return printed


def _round_coordinate(own: float, centre: float, digits: int) -> Coordinate:
    own, centre = round_to_digits(own, digits), round_to_digits(centre, digits)
    own_text, centre_text = (format_fixed(value, digits).replace("-", "−") for value in (own, centre))
    return Coordinate(own_text, centre_text, format_signed(own - centre, digits))


def _round_assessments(student: StudentTrace, disclosure: Disclosure, digits: int) -> list[Coordinate]:
    curve, percentages = student.results.curve, student.trace.percentages.marks[student.row].tolist()
    if not disclosure.centre:
        return [Coordinate(format_fixed(percentage, digits)) for percentage in percentages]
    coordinates = []
    for percentage, centre, scale in zip(percentages, curve.centre_marks[student.cluster], curve.scales, strict=True):
        coordinate = _round_coordinate(percentage, centre, digits)
        if student.uses_z_scores and disclosure.gaps:
            deviation, gap = round_to_digits(scale, digits), float(coordinate.gap.replace("−", "-"))
            coordinate = coordinate._replace(
                standard_deviation=format_fixed(deviation, digits),
                scaled_gap=format_signed(gap / deviation if deviation else 0, digits + 1),
            )
        coordinates.append(coordinate)
    return coordinates


def _round_last_coordinate(student: StudentTrace, digits: int, average_digits: int) -> Coordinate | None:
    curve = student.results.curve
    if curve.profile_weight == 1:
        return None
    own, centre = student.trace.points[student.row, -1], curve.centres[student.cluster, -1]
    return _round_coordinate(own, centre, digits + 1 if student.uses_z_scores else average_digits)


def _build_average_equation(student: StudentTrace, digits: int, average_digits: int) -> Equation:
    percentages = student.trace.percentages
    included = ~percentages.excused[student.row]
    weights = [weight for weight, is_included in zip(student.weights, included, strict=True) if is_included]
    expression, value = build_mean_expression(percentages.marks[student.row, included].tolist(), weights, digits)
    return Equation(Message("Average"), expression, format_fixed(value, average_digits))


def _build_distance_equation(
    student: StudentTrace, assessments: list[Coordinate], last: Coordinate | None, digits: int, distance_digits: int
) -> Equation:
    gaps = [coordinate.operand for coordinate in assessments]
    expression, value = build_mean_expression(gaps, student.weights, digits + 1, squared=True)
    if last:
        profile_weight = round_to_digits(student.results.curve.profile_weight, digits + 1)
        last_weight = round_to_digits(1 - profile_weight, digits + 1)
        last_term = f"{format_compact(last_weight)} × {format_compact(last.operand)}²"
        expression = f"{format_compact(profile_weight)} × {expression} + {last_term}"
        value = profile_weight * value + last_weight * last.operand**2
    label = Message("Distance to {label}", label=student.get_band_label(student.cluster))
    return Equation(label, f"√({expression})", format_fixed(math.sqrt(value), distance_digits))
