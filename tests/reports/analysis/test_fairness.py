import numpy as np

from grading.reports.analysis.fairness import analyse_fairness
from grading.rules.method.pipeline import compute_results
from grading.rules.settings import Method, Settings
from tests.rules.factories import build_gradebook, generate_grouped_marks

STRONG_CLASS = generate_grouped_marks((96, 90, 84, 78, 72))


def analyse_marks(marks, **settings):
    return analyse_fairness(compute_results(build_gradebook(marks), Settings(**settings)))


def test_classic_penalises_a_higher_mark_and_ordered_does_not():
    # The tests are negatively correlated, so classic associates a high second mark with a low cluster.
    marks = [*[(level, 100 - level / 2) for level in np.repeat([90, 80, 70, 60, 50], 3)], (70, 68), (70, 66)]
    ordered, classic, average = analyse_marks(marks).methods
    assert [method.is_in_use for method in (ordered, classic, average)] == [True, False, False]
    assert classic.without_safeguards.outscored_rows.tolist() == [15, 16]
    assert set(classic.without_safeguards.outscoring_rows) <= {6, 7, 8}
    assert not len(ordered.without_safeguards.outscored_rows)
    assert not len(average.without_safeguards.outscored_rows)


def test_without_safeguards_the_lowest_group_of_a_strong_class_fails():
    ordered, classic, average = analyse_marks(STRONG_CLASS).methods
    for method in ordered, classic:
        assert method.without_safeguards.failed_rows.tolist() == list(range(48, 60))
        assert not len(method.with_safeguards.failed_rows)
    assert not len(average.without_safeguards.failed_rows)
    verdict = analyse_marks(STRONG_CLASS, strict=True).verdict
    assert str(verdict.headline) == "Unfair to 12 students"
    assert "12 students fail with a passing average." in str(verdict.summary)


def test_a_class_that_is_mostly_lowered_is_reported():
    # Every group is at least 4 points above its anchor.
    verdict = analyse_marks(generate_grouped_marks((99, 91, 83, 75, 67)) - 0.5, max_drop=None).verdict
    assert (verdict.severity, str(verdict.headline)) == ("warning", "Most are lowered")


def test_a_class_on_a_safeguards_floor_is_reported_even_if_nobody_is_lowered():
    # The lower four groups are at least 5 points above their anchors, so max_drop restores their averages.
    findings = analyse_marks(STRONG_CLASS, max_drop=0)
    assert findings.methods[0].with_safeguards.lowered_count == 0
    assert findings.methods[0].floor_count >= 48
    assert findings.verdict.severity == "warning"
    assert "on a safeguard’s floor" in str(findings.verdict.headline)


def test_a_class_that_the_curve_raises_has_no_faults():
    assert str(analyse_marks(generate_grouped_marks()).verdict.headline) == "No faults found"


def test_a_class_too_small_to_cluster_has_only_the_weighted_average():
    findings = analyse_marks([[90], [70], [50]], method=Method.CLASSIC)
    assert [method.is_applicable for method in findings.methods] == [False, False, True]
