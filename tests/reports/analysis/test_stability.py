from dataclasses import replace

import numpy as np
import pytest

from grading.reports.analysis.stability import analyse_stability
from grading.rules.marks import PENDING
from grading.rules.method.pipeline import compute_results
from grading.rules.settings import Method, Settings, Target
from tests.rules.factories import build_gradebook, generate_grouped_marks

MIDPOINT_OF_A_AND_B = (86, 86, 86, 86)


def test_only_the_student_between_two_groups_is_unstable():
    gradebook = build_gradebook([MIDPOINT_OF_A_AND_B, (PENDING, 1, 1, 1), *generate_grouped_marks(each=20)])
    results = compute_results(replace(gradebook, excluded=np.arange(102) == 0), Settings(Method.CLASSIC))
    findings = analyse_stability(results)
    assert np.flatnonzero(findings.is_unstable).tolist() == [0]
    assert 0.2 < findings.frequencies[0] < 0.8
    assert np.isnan(findings.frequencies[1])
    assert (findings.frequencies[2:] == 1).all()
    assert "For 1 student of 101" in str(findings.verdict.summary)

    overrides = np.where(np.arange(102) == 0, 40, np.nan)
    assert analyse_stability(replace(results, overrides=overrides)).frequencies[0] == 1


@pytest.mark.parametrize("settings", [Settings(target=Target(keep_mean=True)), Settings(max_drop=0)])
def test_resamples_apply_the_courses_policy(settings):
    # Both policies give most of this class a different band from the one that the full curve gives.
    gradebook = build_gradebook(generate_grouped_marks((97, 94, 91, 86, 83), each=20))
    results = compute_results(gradebook, settings)
    assert (results.bands != compute_results(gradebook, Settings()).bands).mean() > 0.5
    assert analyse_stability(results).frequencies.mean() > 0.85


def test_without_a_curve_every_band_is_stable():
    results = compute_results(build_gradebook([[90], [59.9]]), Settings())
    assert analyse_stability(results).frequencies.tolist() == [1, 1]
