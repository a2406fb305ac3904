import re
from pathlib import Path

from grading.rules.method.aggregation import compute_percentages
from grading.rules.method.pipeline import compute_results
from grading.rules.method.scores import compute_scores
from grading.rules.settings import Settings
from tests.rules.factories import build_gradebook

PAGE = (Path(__file__).parents[2] / "docs" / "method.md").read_text()
ROWS = [line.split(" | ") for line in re.findall(r"^\| \d+ \| (.*) \|$", PAGE, flags=re.MULTILINE)]


def compute_example_results():
    return compute_results(build_gradebook([row[:2] for row in ROWS], weights=[40, 60], maxima=[50, 100]), Settings())


def test_the_example_table_is_what_the_method_gives():
    results = compute_example_results()
    assert len(results) == 12
    assert [row[2:] for row in ROWS] == [
        [
            f"{each['average']:.1f}",
            "ABCDF"[each["cluster"]],
            f"{each['cluster_score']:.2f}",
            f"{score:.1f}",
            "ABCDF"[band],
        ]
        for each, score, band in zip(results.outcomes, results.scores, results.bands, strict=True)
    ]


def test_the_arithmetic_for_student_3_is_what_the_method_gives():
    results = compute_example_results()
    trace = compute_scores(compute_percentages(results.gradebook), results.settings, results.curve)
    margins = trace.margins
    for phrase in [
        "{:.0f}% on the essay and {:.0f}% on the exam".format(*results.curve.centre_marks[1]),
        "{:.2f} to centre A, {:.2f} to B and {:.2f} to C".format(*trace.squared_distances[2]),
        "{:.2f} from A to B and {:.2f} from B to C".format(*results.curve.squared_gaps),
        f"u = {margins.over_lower[2]:.4f} and v = {margins.over_upper[2]:.4f}",
        f"the position is {margins.positions[2]:.3f}, and the cluster score is {trace.cluster_scores[2]:.2f}",
        f"With λ = {results.curve.shrinkage_factor:.1f}, that shrinks to {trace.adjustments[0].after[2]:.2f}",
    ]:
        assert phrase in " ".join(PAGE.split())
