"""The number of groups that ISODATA finds, and the silhouette and inertia of each number of clusters."""

from dataclasses import dataclass, replace

import numpy as np

from clustering import isodata, split_line
from clustering.distances import compute_squared_distances, find_nearest_centres
from grading.messages import Message
from grading.reports.analysis.cohort import Cohort, compute_group_means
from grading.reports.analysis.verdict import INSUFFICIENT_DATA_HEADLINE, Severity, Verdict, describe_sample
from grading.rules.gradebook import Floats
from grading.rules.method.curve import compute_points, scale_points
from grading.rules.results import Indices, Results
from grading.rules.rounding import ABSOLUTE_TOLERANCE
from grading.rules.settings import MAX_BAND_COUNT, Band, Method

SAMPLE_SIZE = 1_000
TRIAL_CLUSTER_COUNTS = range(2, 11)
CLEAR_SILHOUETTE = 0.65  # a uniform distribution, which has no gaps, reaches 0.63

# ISODATA's thresholds, in points of weighted average.
MAX_GROUP_DEVIATION = 4.0
MIN_GROUP_DISTANCE = 8.0
MIN_GROUP_FRACTION = 0.03

MIN_SHAPE_STUDENT_COUNT = 10
MIN_INTERDECILE_RANGE = 10.0
MAX_TAIL_RATIO = 2.0


@dataclass(frozen=True)
class ClusterCount:
    suggested_count: int | None  # None if the class is too small
    shape_warnings: tuple[Message, ...]
    verdict: Verdict
    sample_note: Message | None = None


@dataclass(frozen=True)
class Trial:
    k: int
    inertia: float  # the sum of squared distances to the nearest centres
    silhouette: float


@dataclass(frozen=True)
class ClusterQuality:
    trials: tuple[Trial, ...]  # only for each k that the class is large and varied enough for
    sample_note: Message | None


def analyse_cluster_count(results: Results) -> ClusterCount:
    """ISODATA runs on the weighted averages, so that its thresholds mean the same under every setting."""
    cohort, band_count = Cohort.from_results(results), len(results.settings.bands)
    training_rows = cohort.find_training_rows(Method.ORDERED)
    rows = cohort.sample_rows(training_rows, SAMPLE_SIZE)
    if len(rows) < MIN_SHAPE_STUDENT_COUNT:
        summary = Message("It takes {count} students with marks to look for groups.", count=MIN_SHAPE_STUDENT_COUNT)
        return ClusterCount(None, (), Verdict(Severity.INFO, INSUFFICIENT_DATA_HEADLINE, summary))

    averages = cohort.percentages.averages[rows, None]
    labels = _find_groups(averages)
    suggested_count = int(labels.max()) + 1
    is_clear = compute_silhouette(np.abs(averages - averages.T), labels) >= CLEAR_SILHOUETTE
    verdict = _build_verdict(suggested_count, band_count, is_clear=is_clear)
    warnings = _find_shape_warnings(cohort.percentages.averages[training_rows])
    if warnings and results.curve.method != Method.FIXED:
        verdict = Verdict(Severity.WARNING, next(iter(warnings)), verdict.summary)
    return ClusterCount(suggested_count, (*warnings.values(),), verdict, describe_sample(len(rows), len(training_rows)))


def analyse_cluster_quality(results: Results) -> ClusterQuality:
    """Refit the course's method for each k. A class without a curve uses the ordered method."""
    cohort = Cohort.from_results(results)
    method = Method.CLASSIC if results.curve.method == Method.CLASSIC else Method.ORDERED
    training_rows = cohort.find_training_rows(method)
    rows = cohort.sample_rows(training_rows, SAMPLE_SIZE)
    max_count = cohort.compute_max_cluster_count(rows)
    trials, distances = [], None
    for k in sorted(k for k in {*TRIAL_CLUSTER_COUNTS, len(results.settings.bands)} if k <= max_count):
        settings = replace(results.settings, method=method)
        if k != len(settings.bands):
            bands = tuple(Band(str(index), 100 * index / k, 100 * (index + 0.5) / k) for index in reversed(range(k)))
            settings = replace(settings, bands=bands, pass_band="1", examples=())
        curve = cohort.fit_centres(settings, rows).curve
        if curve.method == Method.FIXED:
            continue
        points = scale_points(compute_points(cohort.percentages.marks[rows], curve), curve)
        if distances is None:  # the points do not depend on k
            distances = np.sqrt(compute_squared_distances(points, points))
        centres = scale_points(curve.centres, curve)
        labels = find_nearest_centres(points, centres)
        trials.append(Trial(k, float(np.square(points - centres[labels]).sum()), compute_silhouette(distances, labels)))
    return ClusterQuality(tuple(trials), describe_sample(len(rows), len(training_rows)))


def compute_silhouette(distances: Floats, labels: Indices) -> float:
    """Return the mean silhouette coefficient. It is 0 for a point alone in its cluster, and for a single cluster."""
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if len(sizes) == 1:
        return 0.0
    is_member = labels[:, None] == np.arange(len(sizes))
    sums = distances @ is_member.astype(float)
    inner = sums[is_member] / np.maximum(sizes[labels] - 1, 1)
    outer = np.where(is_member, np.inf, sums / sizes).min(axis=1)
    coefficients = (outer - inner) / np.maximum(np.maximum(inner, outer), np.finfo(float).tiny)
    return float(np.where(sizes[labels] > 1, coefficients, 0).mean())


def _find_groups(averages: Floats) -> Indices:
    """Start from more clusters than needed: merging finds gaps that greedy splitting can miss."""
    rounded_averages = averages.round(1)
    k = min(MAX_BAND_COUNT, len(np.unique(rounded_averages)))
    return isodata(
        rounded_averages,
        k,
        start=compute_group_means(rounded_averages, split_line(rounded_averages[:, 0], k)),
        max_deviation=MAX_GROUP_DEVIATION,
        min_distance=MIN_GROUP_DISTANCE,
        min_size=max(round(MIN_GROUP_FRACTION * len(averages)), 2),
        max_clusters=MAX_BAND_COUNT,
    ).labels


def _find_shape_warnings(averages: Floats) -> dict[Message, Message]:
    """Return warnings keyed by headline. They use the 10th, 50th and 90th percentiles, which resist outliers."""
    low, median, high = np.quantile(averages, [0.1, 0.5, 0.9]).tolist()
    warnings = {}
    if high - low < MIN_INTERDECILE_RANGE - ABSOLUTE_TOLERANCE:
        warnings[Message("Bunched marks")] = Message(
            "The averages are bunched: four students in five lie between {low:.1f} and {high:.1f}. A curve can turn "
            "these small differences into whole bands.",
            low=low,
            high=high,
        )
    if median - low > MAX_TAIL_RATIO * (high - median) + ABSOLUTE_TOLERANCE:
        warnings[Message("Skewed marks")] = Message(
            "The averages are skewed: the middle student has {median:.1f}, with a long tail down to {low:.1f} and "
            "beyond. Clustering tends to spend its bands on the tail and lump together the crowd at the top.",
            median=median,
            low=low,
        )
    elif high - median > MAX_TAIL_RATIO * (median - low) + ABSOLUTE_TOLERANCE:
        warnings[Message("Skewed marks")] = Message(
            "The averages are skewed: the middle student has {median:.1f}, with a long tail up to {high:.1f} and "
            "beyond. Clustering tends to spend its bands on the tail and lump together the crowd at the bottom.",
            median=median,
            high=high,
        )
    return warnings


def _build_verdict(group_count: int, band_count: int, *, is_clear: bool) -> Verdict:
    counts = {"group_count": group_count, "band_count": band_count}
    if group_count == 1:
        summary = Message("The averages form a single group, which your {band_count} bands divide.", **counts)
        return Verdict(Severity.INFO, Message("One group"), summary)
    if not is_clear:
        summary = Message(
            "The averages run on without clear gaps, as in many classes, so students on either side of a boundary are "
            "much alike. Their spread suggests {group_count} groups, and you have {band_count} bands.",
            **counts,
        )
        return Verdict(Severity.INFO, Message("No clear gaps"), summary)
    headline = Message("{group_count} clear groups", **counts)
    if group_count == band_count:
        summary = Message("The marks support {band_count} bands: the averages form as many clear groups.", **counts)
        return Verdict(Severity.SUCCESS, headline, summary)
    if group_count < band_count:
        summary = Message(
            "The averages fall into {group_count} clear groups, and you have {band_count} bands. So some boundaries "
            "between bands do not follow a gap in the class, which is common.",
            **counts,
        )
    else:
        summary = Message(
            "The averages fall into {group_count} clear groups, and you have {band_count} bands. So some bands hold "
            "more than one group.",
            **counts,
        )
    return Verdict(Severity.INFO, headline, summary)
