"""Weights come from stated percentages or the file's own total. Otherwise they are equal or a question."""

import pytest

from grading.spreadsheets.readers.result import Topic
from tests.spreadsheets.readers.factories import (
    HEADER,
    MARKS,
    TITLES,
    build_student_rows,
    build_titled_grid,
    get_question,
    read_gradebook,
)

NAMES = ["Essay", "Lab", "Test", "Exam"]
MAXIMA = [100, 100, 200, 400]


def read_weights(grid, **options):
    return [assessment.weight for assessment in read_gradebook(grid, **options).assessments]


def get_proposed_weights(grid):
    question = get_question(grid)
    assert question.topic == Topic.WEIGHTS
    return list(question.proposal.weights.values())


def add_suffixes(template, values, names=NAMES):
    return [template.format(name, value) for name, value in zip(names, values, strict=False)]


def add_total(titles, coefficients, decimals=2):
    totals = [sum(mark * each for mark, each in zip(row, coefficients, strict=True)) for row in MARKS]
    return build_titled_grid(
        [*titles, "Total"], [[*row, round(total, decimals)] for row, total in zip(MARKS, totals, strict=True)]
    )


def test_percentages_that_make_100_determine_any_number_of_columns():
    marks = [row[:3] for row in MARKS]
    row = ["", "", "", "30%", "20%", "50%"]
    header = [*HEADER[:3], *NAMES[:3]]
    assert read_weights(build_titled_grid(add_suffixes("{} ({}%)", [30, 20, 50]), marks)) == [30, 20, 50]
    assert (
        read_weights([row, header, *build_student_rows(marks)])
        == read_weights([header, row, *build_student_rows(marks)])
        == [30, 20, 50]
    )


def test_percentages_that_do_not_make_100_are_a_question():
    in_titles = build_titled_grid(add_suffixes("{} ({}%)", [30, 10, 10, 40]))
    above = [["", "", "", "30%", "10%", "10%", "40%"], *build_titled_grid(NAMES)]
    labelled = [*build_titled_grid(NAMES), ["", "Weight", "", 30, 10, 10, 40]]
    for grid in (in_titles, above, labelled):
        assert get_proposed_weights(grid) == [30, 10, 10, 40]
        assert read_weights(grid, weights_in_order=(3, 1, 1, 5)) == [3, 1, 1, 5]


def test_unequal_maxima_are_a_question_except_for_the_default_assessments():
    assert get_proposed_weights(build_titled_grid(add_suffixes("{} /{}", MAXIMA))) == MAXIMA
    assert read_weights(build_titled_grid(add_suffixes("{} /{}", MAXIMA, TITLES))) == [1, 1, 1, 1]


@pytest.mark.parametrize("names", [NAMES, TITLES])
@pytest.mark.parametrize(
    ("coefficients", "expected"),
    [([1, 1, 1, 1], MAXIMA), ([1 / 8] * 4, MAXIMA), ([1 / 4, 1 / 4, 1 / 8, 1 / 16], [1, 1, 1, 1])],
    ids=["sum of points", "percentage of points", "mean percentage"],
)
def test_the_total_decides_between_points_and_equal_weights(names, coefficients, expected):
    assert read_weights(add_total(add_suffixes("{} /{}", MAXIMA, names), coefficients)) == expected


@pytest.mark.parametrize("titles", [TITLES, add_suffixes("{} ({}%)", [40, 30, 20, 10])])
def test_a_total_that_contradicts_the_weights_is_a_question(titles):
    assert get_proposed_weights(add_total(titles, [0.1, 0.2, 0.3, 0.4])) == [10, 20, 30, 40]


def test_a_rounded_total_confirms_the_stated_weights():
    grid = add_total(add_suffixes("{} ({}%)", [10, 20, 30, 40]), [0.1, 0.2, 0.3, 0.4], decimals=0)
    assert read_weights(grid) == [10, 20, 30, 40]
