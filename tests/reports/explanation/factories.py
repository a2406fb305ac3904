from dataclasses import replace

import numpy as np
from hypothesis import strategies as st

from grading.reports.explanation.audience import InstructorAudience, StudentAudience
from grading.reports.explanation.builder import build_explanations
from grading.rules.method.aggregation import compute_percentages
from grading.rules.method.centres import compute_knots, create_fixed_curve
from grading.rules.method.scores import compute_scores
from grading.rules.results import Results
from grading.rules.settings import Method, Settings, Target
from tests.rules.factories import build_gradebook

DEFAULT_SETTINGS = Settings()
targets = st.sampled_from([Target(), Target(keep_mean=True), Target(mean_score=(70, 72))])


def explain_to_instructor(results):
    return build_explanations(results, audience=InstructorAudience(results))


def explain_to_students(results):
    return build_explanations(results, audience=StudentAudience(results))


def build_results_on_curve(marks, settings=DEFAULT_SETTINGS, centres=(95, 80, 70, 55, 45), **curve_fields):
    """Score a student for each of `marks`, on one assessment, against the given centres."""
    gradebook = build_gradebook([[mark] for mark in marks])
    curve = create_fixed_curve(np.ones(1), settings)
    curve = replace(curve, method=Method.ORDERED, centres=np.outer(centres, [1.0, 1.0]), **curve_fields)
    curve = replace(curve, knots=compute_knots(curve, settings))
    outcomes = compute_scores(compute_percentages(gradebook), settings, curve).build_outcomes()
    return Results(gradebook, settings, curve, outcomes, np.full(len(marks), np.nan))
