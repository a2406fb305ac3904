from dataclasses import replace

import numpy as np
import pytest

from grading.rules.method.adjustments import apply_adjustments
from grading.rules.method.centres import create_fixed_curve
from grading.rules.method.curve import Knots
from grading.rules.results import AdjustmentRule
from grading.rules.rounding import round_half_up
from grading.rules.settings import DEFAULT_BANDS, Band, Settings

RISE, DROP, PASS = AdjustmentRule.MAX_RISE, AdjustmentRule.MAX_DROP, AdjustmentRule.PASS_PROTECTION
FINE_PASS_MARK = Settings(bands=(*DEFAULT_BANDS[:3], Band("D", 59.4, 65), DEFAULT_BANDS[4]), decimals=0)


def adjust_score(cluster_score, average, settings, **curve_fields):
    curve = replace(create_fixed_curve(np.ones(1), settings), **curve_fields)
    return apply_adjustments(np.array([cluster_score], dtype=float), np.array([average], dtype=float), settings, curve)


@pytest.mark.parametrize(
    ("value", "decimals", "rounded"),
    [(84.25, 1, 84.3), (84.24999999999, 1, 84.3), (84.2499, 1, 84.2), (2.5, 0, 3), (1.005, 2, 1.01), (99.9995, 3, 100)],
)
def test_halves_round_up(value, decimals, rounded):
    assert round_half_up(value, decimals) == rounded


@pytest.mark.parametrize(
    ("settings", "cluster_score", "average", "final", "applied"),
    [
        (Settings(), 55, 88, 78, [DROP]),
        (Settings(), 78.1, 88.1, 78.1, []),
        (Settings(), 55, 59.95, 60, [PASS]),
        (Settings(), 55, 59.94, 59.9, [PASS]),
        (Settings(), 49.6, 59.6, 59.6, [PASS]),
        (Settings(), 58, 55, 58, []),
        (Settings(), 40, 65, 60, [DROP, PASS]),
        (Settings(), 95, 118, 100, [DROP]),
        (Settings(), 100, 118, 100, []),
        (Settings(), 0, 10, 10, [PASS]),
        (Settings(pass_protection=False), 0, 10, 0, []),
        (Settings(max_rise=5), 95, 70.04, 75, [RISE]),
        (Settings(max_drop=None, pass_protection=False), 55, 88, 55, []),
        (Settings(strict=True, max_rise=0), 55, 88, 55, []),
        (Settings(strict=True, max_rise=0), 88, 55, 88, []),
        (Settings(decimals=0, max_drop=2.6), 55, 88, 86, [DROP]),
        (Settings(decimals=0, max_rise=2.6), 95, 70, 72, [RISE]),
        (FINE_PASS_MARK, 55, 59.45, 60, [PASS]),
        (FINE_PASS_MARK, 55, 59.3, 59, [PASS]),
        (replace(FINE_PASS_MARK, max_rise=0), 70, 59.45, 60, [RISE, PASS]),
    ],
)
def test_safeguards_apply_in_order(settings, cluster_score, average, final, applied):
    _, *safeguards = adjustments = adjust_score(cluster_score, average, settings)
    assert repr(float(adjustments[-1].after[0])) == repr(float(final))
    assert [adjustment.rule for adjustment in safeguards if adjustment.changed[0]] == applied


def test_a_curve_stored_by_0_1_0_can_lower_a_failing_average():
    assert adjust_score(55, 59.94, Settings(), protects_failing_averages=False)[-1].after[0] == 55


def test_the_trace_chains_the_rules_that_the_curve_enables():
    target_map = Knots((0, 50, 100), (0, 40, 100))
    adjustments = adjust_score(
        30.1, 56, Settings(), shrinkage_factor=0.5, target_map=target_map, protects_failing_averages=True
    )
    assert [(each.rule.name, each.before[0].round(6), each.after[0].round(6)) for each in adjustments] == [
        ("SHRINKAGE", 30.1, 43.05),
        ("TARGET", 43.05, 34.44),
        ("ROUNDING", 34.44, 34.4),
        ("MAX_DROP", 34.4, 46),
        ("PASS_PROTECTION", 46, 56),
    ]


@pytest.mark.parametrize(
    ("settings", "average", "expected"), [(Settings(), 110, 99), (Settings(), 90, 94), (Settings(strict=True), 90, 98)]
)
def test_shrinkage_caps_the_average_and_is_disabled_by_strict(settings, average, expected):
    assert adjust_score(98, average, settings, shrinkage_factor=0.5)[0].after[0] == expected
