from dataclasses import replace
from math import inf, nan

import pytest
from hypothesis import given

from grading.rules.marks import PENDING
from grading.rules.settings import DEFAULT_BANDS, Band, Method, Settings, Start, Target
from grading.rules.validation import validate_settings
from tests.rules.factories import build_gradebook, course_settings

GRADEBOOK = build_gradebook([[90], [80], [70], [60], [50], [90], [PENDING]])


def replace_band(index, **changes):
    return Settings(
        bands=tuple(replace(band, **changes) if n == index else band for n, band in enumerate(DEFAULT_BANDS))
    )


def build_example_settings(*last):
    return Settings(Method.CLASSIC, start=Start.EXAMPLES, examples=("s0", "s1", "s2", "s3", *last))


@given(course_settings(methods=[Method.ORDERED, Method.FIXED]))
def test_valid_settings_have_no_problems(settings):
    assert validate_settings(settings, GRADEBOOK) == {}


def test_usable_examples_have_no_problems():
    assert validate_settings(build_example_settings("s4"), GRADEBOOK) == {}


@pytest.mark.parametrize(
    ("settings", "field", "expected_text"),
    [
        (Settings(bands=(Band("D", 0, 50),)), "bands", "2 to 12"),
        (Settings(bands=DEFAULT_BANDS * 3), "bands", "not 15"),
        (replace_band(1, label=" "), "bands.1.label", "Give"),
        (replace_band(1, label="a"), "bands.1.label", "already"),
        (replace_band(1, label="B" * 21), "bands.1.label", "20 characters"),
        (replace_band(0, edge=100), "bands.0.edge", "below 100"),
        (replace_band(2, edge=80), "bands.2.edge", "below 80"),
        (replace_band(2, edge=nan), "bands.2.edge", "above 0"),
        (replace_band(2, edge=-5), "bands.2.edge", "above 0"),
        (replace_band(4, edge=50), "bands.4.edge", "begin at 0"),
        (replace_band(0, anchor=100), "bands.0.anchor", "above 90 and below 100"),
        (replace_band(2, anchor=70), "bands.2.anchor", "above 70 and below 80"),
        (replace_band(2, anchor=nan), "bands.2.anchor", "inside"),
        (Settings(pass_band="E"), "pass_band", "Choose"),
        (Settings(decimals=4), "decimals", "0 to 3"),
        (Settings(max_rise=-1), "max_rise", "0 to 100"),
        (Settings(max_drop=inf), "max_drop", "0 to 100"),
        (Settings(target=Target((82, 78))), "target.mean_score", "lowest and then"),
        (Settings(target=Target((78, 101))), "target.mean_score", "0 to 100"),
        (Settings(target=Target((78,))), "target.mean_score", "lowest and then"),
        (Settings(target=Target((78, 82), keep_mean=True)), "target.mean_score", "both"),
        (Settings(seed=-1), "seed", "from 0"),
        (build_example_settings(), "examples", "each of the 5 bands"),
        (build_example_settings("s9"), "examples", "No student"),
        (build_example_settings("s0"), "examples", "two bands"),
        (build_example_settings("s5"), "examples", "same marks"),
        (build_example_settings("s6"), "examples", "pending"),
    ],
)
def test_a_problem_is_reported_at_its_field_alone(settings, field, expected_text):
    errors = validate_settings(settings, GRADEBOOK)
    assert list(errors) == [field]
    assert expected_text in str(errors[field])
