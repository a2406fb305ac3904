"""The agreement of other clustering methods with the course's clusters. None of them sets a grade."""

from dataclasses import dataclass

import numpy as np

from clustering import kmeans, ordered_kmeans, split_line
from clustering.distances import find_nearest_centres
from grading.messages import Message
from grading.reports.analysis.cohort import MAX_REFIT_SIZE, Cohort, compute_group_means
from grading.reports.analysis.verdict import INSUFFICIENT_DATA_HEADLINE, METHOD_NAMES, Severity, Verdict
from grading.reports.applied_rules import compute_counted_percentages
from grading.rules.method.curve import compute_points
from grading.rules.results import Indices, Results
from grading.rules.settings import Method

MIN_AGREEMENT_PERCENT = 80


@dataclass(frozen=True, eq=False)
class Agreement:
    name: Message
    percent: int  # of graded students in the same cluster; rounded down, so that 100 means all
    adjusted_rand_index: float
    differing_rows: Indices  # by descending difference
    differing_clusters: Indices  # the other method's cluster for each of those, from the top


@dataclass(frozen=True)
class MethodAgreement:
    agreements: tuple[Agreement, ...]
    student_count: int
    verdict: Verdict
    sample_note: Message | None


def analyse_method_agreement(results: Results) -> MethodAgreement:
    """Compare clusters rather than bands, because safeguards and overrides are not part of a clustering."""
    cohort = Cohort.from_results(results)
    rows, clusterings = cohort.graded_rows, {}
    other_method = Method.ORDERED if results.curve.method == Method.CLASSIC else Method.CLASSIC
    if (curve := cohort.resolve_curve(other_method)).method == other_method:
        clusterings[METHOD_NAMES[other_method]] = cohort.compute_scores(curve).clusters[rows]
    clusterings |= _compute_hard_clusterings(cohort)
    agreements = tuple(
        _compare_clusters(name, rows, results.outcomes["cluster"][rows], clusters)
        for name, clusters in clusterings.items()
    )
    note = Message(
        "The other methods’ centres come from a random sample of at most {size:,} students, the same each time.",
        size=MAX_REFIT_SIZE,
    )
    return MethodAgreement(
        agreements, len(rows), _build_verdict(agreements), note if len(rows) > MAX_REFIT_SIZE else None
    )


def compute_adjusted_rand_index(first_labels: Indices, second_labels: Indices) -> float:
    """Return 1 for identical partitions, and about 0 for independent ones."""
    table = np.zeros((first_labels.max() + 1, second_labels.max() + 1))
    np.add.at(table, (first_labels, second_labels), 1)
    shared_pairs, first_pairs, second_pairs, all_pairs = (
        float(np.sum(counts * (counts - 1) / 2)) for counts in (table, table.sum(1), table.sum(0), table.sum())
    )
    if shared_pairs == first_pairs == second_pairs:
        return 1.0
    expected_pairs = first_pairs * second_pairs / all_pairs
    return (shared_pairs - expected_pairs) / ((first_pairs + second_pairs) / 2 - expected_pairs)


def _compute_hard_clusterings(cohort: Cohort) -> dict[Message, Indices]:
    """Fit both methods from the optimal split of the averages, then assign every graded student."""
    curve, k = cohort.results.curve, len(cohort.results.settings.bands)
    training_rows = cohort.sample_rows(cohort.find_training_rows(Method.ORDERED), MAX_REFIT_SIZE)
    training_points = compute_points(cohort.percentages.marks[training_rows], curve)
    if cohort.compute_max_cluster_count(training_rows) < k:
        return {}
    points = compute_points(compute_counted_percentages(cohort.results).marks[cohort.graded_rows], curve)
    labels = split_line(training_points[:, -1], k)

    scales = np.sqrt(curve.axis_weights)
    ordered_centres = ordered_kmeans(training_points * scales, labels).centres

    # A Manhattan distance is linear in each coordinate, so the axis weights apply without a square root.
    weighted_points = training_points * curve.axis_weights
    medians = kmeans(weighted_points, k, start=compute_group_means(weighted_points, labels), metric="manhattan").centres
    medians = medians[(-medians.sum(axis=1)).argsort(kind="stable")]
    distances = np.array([np.abs(points * curve.axis_weights - median).sum(axis=1) for median in medians])
    return {
        Message("Hard ordered k-means"): find_nearest_centres(points * scales, ordered_centres),
        Message("Manhattan k-means"): distances.argmin(axis=0),
    }


def _compare_clusters(name: Message, rows: Indices, own_clusters: Indices, other_clusters: Indices) -> Agreement:
    differences = np.abs(other_clusters - own_clusters)
    indices = (-differences).argsort(kind="stable")[: np.count_nonzero(differences)]
    percent = 100 * (len(rows) - len(indices)) // len(rows)
    rand_index = compute_adjusted_rand_index(own_clusters, other_clusters)
    return Agreement(name, percent, rand_index, rows[indices], other_clusters[indices])


def _build_verdict(agreements: tuple[Agreement, ...]) -> Verdict:
    if not agreements:
        summary = Message("The class has too few students, or too few different averages, for a second opinion.")
        return Verdict(Severity.INFO, INSUFFICIENT_DATA_HEADLINE, summary)
    percents = [agreement.percent for agreement in agreements]
    low, high = min(percents), max(percents)
    share = Message("{low}%", low=low) if low == high else Message("{low}% to {high}%", low=low, high=high)
    headline = Message("{share} agree", share=share)
    if low >= MIN_AGREEMENT_PERCENT:
        summary = Message(
            "Other methods put {share} of students in the same cluster as your method does. The choice of method "
            "matters little here.",
            share=share,
        )
        return Verdict(Severity.SUCCESS, headline, summary)
    summary = Message(
        "Other methods put {share} of students in the same cluster as your method does. Your bands are one of several "
        "ways to read these marks.",
        share=share,
    )
    return Verdict(Severity.WARNING, headline, summary)
