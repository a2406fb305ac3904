from dataclasses import replace

import numpy as np
import pytest

from grading.reports.analysis.iterations import replay_iterations
from grading.rules.method.pipeline import compute_results
from grading.rules.settings import Method, Settings
from tests.rules.factories import build_gradebook, generate_typical_marks


def test_the_steps_are_a_subset_that_begins_at_the_evenly_spaced_centres():
    marks = generate_typical_marks(150)
    averages = marks.mean(axis=1)
    steps = replay_iterations(compute_results(build_gradebook(marks), Settings())).steps
    assert [step.iteration for step in steps[:8]] == [0, 1, 2, 3, 4, 5, 7, 10]
    assert len(steps) <= 14 < steps[-1].iteration
    expected = averages.mean() + np.linspace(1.75, -1.75, 5) * averages.std()
    np.testing.assert_allclose(steps[0].centre_marks.mean(axis=1), expected, atol=0.5)


@pytest.mark.parametrize("z_scores", [False, True])
@pytest.mark.parametrize("method", [Method.ORDERED, Method.CLASSIC])
def test_the_last_step_is_the_courses_clustering(method, z_scores):
    gradebook = build_gradebook([(0, 0, 0, 0), *generate_typical_marks(150)])
    results = compute_results(gradebook, Settings(method, z_scores=z_scores))
    history = replay_iterations(results)
    expected = np.where(results.outcomes["exclusion_reason"], -1, results.outcomes["cluster"])
    assert history.steps[-1].clusters.tolist() == expected.tolist()
    np.testing.assert_allclose(history.steps[-1].centre_marks, results.curve.centre_marks)
    assert "frozen" not in str(history.summary)


def test_the_summary_reports_marks_that_changed_after_finalisation():
    results = compute_results(build_gradebook(generate_typical_marks(40)), Settings())
    amended_results = replace(results, gradebook=build_gradebook(generate_typical_marks(40, seed=1)))
    assert "no longer give the frozen centres" in str(replay_iterations(amended_results).summary)
