"""How often textbook k-means and the default method give a grade that is hard to defend."""

from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans

from benchmarks.gradebooks import RandomGenerator, generate_marks
from benchmarks.measurement import print_table
from grading.rules.gradebook import Floats, Gradebook
from grading.rules.method.pipeline import compute_results
from grading.rules.results import Indices
from grading.rules.scheme import Assessment
from grading.rules.settings import Settings

CLASS_COUNT, CLASS_SIZE = 100, 60
SENSITIVITY_CLASS_SIZES = (30, 40, 60, 100, 200) * 6
TRIAL_COUNT = 30  # of each change, for each class
MARK_INCREMENT = 2

type Grader = Callable[[Floats, RandomGenerator], tuple[Indices, Floats]]


def grade_textbook(marks: Floats, rng: RandomGenerator) -> tuple[Indices, Floats]:
    """As the peer script does it: the anchor, plus or minus the distance to the centre."""
    model = KMeans(5, n_init=10, random_state=int(rng.integers(2**31))).fit(marks)
    rank = (-model.cluster_centers_.mean(axis=1)).argsort().argsort()[model.labels_]
    offset = marks - model.cluster_centers_[model.labels_]
    scores = 95 - 10 * rank + np.sign(offset.sum(axis=1)) * np.sqrt((offset**2).mean(axis=1))
    return rank, scores.clip(0, 100).round(1)


def grade_ordered(marks: Floats, rng: RandomGenerator) -> tuple[Indices, Floats]:
    assessments = [Assessment.from_column(str(column)) for column in range(marks.shape[1])]
    results = compute_results(Gradebook.create(assessments, list(map(str, range(len(marks)))), marks), Settings())
    return results.outcomes["cluster"], results.scores


def measure_sensitivity(grade: Grader, classes: Iterable[Floats], rng: RandomGenerator) -> dict[str, str]:
    """Return the effects of small changes to each class of equally weighted marks, in points of final score."""
    removal_changes, increment_changes, own_falls, inversions = [], [], [0.0], []
    for marks in classes:
        scores, averages = grade(marks, rng)[1], marks.mean(axis=1).round(9)
        inversions.append((scores[:, None] - scores)[averages[:, None] <= averages].max())
        # A first mark above zero adds a student to the training set, which is a known discontinuity.
        incrementable_cells = np.argwhere((marks + MARK_INCREMENT <= 100) & (averages > 0)[:, None])
        for row, column in rng.choice(incrementable_cells, TRIAL_COUNT):
            is_retained = np.arange(len(marks)) != rng.integers(len(marks))
            removal_changes.append(np.abs(grade(marks[is_retained], rng)[1] - scores[is_retained]).max())
            incremented_marks = marks.copy()
            incremented_marks[row, column] += MARK_INCREMENT
            changes = grade(incremented_marks, rng)[1] - scores
            increment_changes.append(np.abs(np.delete(changes, row)).max())
            own_falls.append(-changes[row])

    def format_tail(changes: list[float]) -> str:
        return f"{np.quantile(changes, 0.95):.1f} ({max(changes):.1f})"

    return {
        "One student leaves: largest change for a classmate, 95th percentile (maximum)": format_tail(removal_changes),
        "One mark rises by 2: the same": format_tail(increment_changes),
        "One mark rises by 2: largest fall in that student's own score": f"{max(own_falls):.1f}",
        "Largest lead over a classmate whose average is at least as high": f"{max(inversions):.1f}",
    }


def run_benchmark(output_directory: Path, rng: RandomGenerator) -> None:
    print_fault_counts(rng)
    classes = [generate_marks(size, rng) for size in SENSITIVITY_CLASS_SIZES]
    textbook, ordered = (measure_sensitivity(grade, classes, rng) for grade in (grade_textbook, grade_ordered))
    header = [f"Points, over {len(classes) * TRIAL_COUNT} trials in {len(classes)} classes", "Textbook", "`ordered`"]
    print_table("Sensitivity", header, [[measure, textbook[measure], ordered[measure]] for measure in ordered])


def print_fault_counts(rng: RandomGenerator) -> None:
    counts = {grade_textbook: Counter[str](), grade_ordered: Counter[str]()}
    for _ in range(CLASS_COUNT):
        marks, shuffled = generate_marks(CLASS_SIZE, rng), rng.permutation(CLASS_SIZE)
        no_better = (marks[None] <= marks[:, None]).all(axis=2)
        for method, counter in counts.items():
            clusters, scores = method(marks, rng)
            outscored = (no_better & (scores > scores[:, None])).any(axis=1)
            with_no_shows = method(np.pad(marks, [(0, 2), (0, 0)]), rng)[0][:-2]
            faults = {
                "Outscored by a classmate who did no better on anything": outscored,
                "Failed with a passing average": (marks.mean(axis=1) >= 60) & (scores < 60),
                "Change cluster on a second run, rows shuffled": method(marks[shuffled], rng)[0] != clusters[shuffled],
                "Change cluster when two no-shows join": with_no_shows != clusters,
                "Change cluster when one classmate leaves": method(marks[1:], rng)[0] != clusters[1:],
            }
            counter.update({fault: int(students.sum()) for fault, students in faults.items()})
    rows = [[fault, *(counter[fault] for counter in counts.values())] for fault in faults]
    print_table(
        "Fairness",
        [f"Of {CLASS_COUNT * CLASS_SIZE:,} students in {CLASS_COUNT} classes", "Textbook", "`ordered`"],
        rows,
    )
