"""Bootstrap stability: resample the class, refit the curve, and count how often each student's band is unchanged."""

from dataclasses import dataclass

import numpy as np

from grading.messages import Message, PluralMessage
from grading.reports.analysis.cohort import Cohort
from grading.reports.analysis.verdict import Severity, Verdict
from grading.rules.gradebook import Floats, Mask
from grading.rules.results import Results, find_bands
from grading.rules.rounding import ABSOLUTE_TOLERANCE
from grading.rules.settings import Method

STABLE_FREQUENCY = 0.8
MIN_RESAMPLE_COUNT = 20
MAX_RESAMPLE_COUNT = 100
# The classic method's restarts make it much the slower.
MAX_RESAMPLE_SIZES = {Method.ORDERED: 100_000, Method.CLASSIC: 10_000}
COST_BUDGETS = {Method.ORDERED: 500_000, Method.CLASSIC: 250_000}  # students times bands, summed over the resamples


@dataclass(frozen=True, eq=False)
class Stability:
    frequencies: Floats  # for each student, the fraction of resamples with an unchanged band; NaN unless graded
    is_unstable: Mask
    resample_count: int
    verdict: Verdict
    sample_note: Message | None = None


def analyse_stability(results: Results) -> Stability:
    cohort, settings = Cohort.from_results(results), results.settings
    rows = cohort.sort_by_marks(cohort.graded_rows)
    if results.curve.method == Method.FIXED or not len(rows):
        summary = Message("This class has no curve, so nobody’s band depends on who else is in it.")
        verdict = Verdict(Severity.SUCCESS, Message("All firm"), summary)
        return Stability(np.where(results.graded, 1.0, np.nan), np.zeros_like(results.graded), 0, verdict)

    resample_size = min(len(rows), MAX_RESAMPLE_SIZES[results.curve.method])
    budget_count = COST_BUDGETS[results.curve.method] // (len(rows) * len(settings.bands))
    resample_count = min(max(budget_count, MIN_RESAMPLE_COUNT), MAX_RESAMPLE_COUNT)
    generator = np.random.default_rng(settings.seed)
    unchanged_counts = np.zeros(len(results))
    for _ in range(resample_count):
        curve = cohort.fit_curve(settings, generator.choice(rows, resample_size))
        unchanged_counts += find_bands(cohort.compute_scores(curve).computed_scores, settings) == results.bands
    # An override does not depend on the curve.
    frequencies = np.where(results.graded, np.where(results.overridden, 1, unchanged_counts / resample_count), np.nan)

    is_unstable = frequencies < STABLE_FREQUENCY - ABSOLUTE_TOLERANCE
    verdict = _build_verdict(int(is_unstable.sum()), len(rows), resample_count)
    note = Message(
        "Each redraw has {size:,} of {count:,} students, so bands look a little less firm than they are.",
        size=resample_size,
        count=len(rows),
    )
    return Stability(frequencies, is_unstable, resample_count, verdict, note if resample_size < len(rows) else None)


def _build_verdict(unstable_count: int, student_count: int, resample_count: int) -> Verdict:
    if not unstable_count:
        summary = Message(
            "Every student keeps their band in at least {frequency:.0%} of {resample_count} random redraws of the "
            "class.",
            frequency=STABLE_FREQUENCY,
            resample_count=resample_count,
        )
        return Verdict(Severity.SUCCESS, Message("All firm"), summary)
    summary = PluralMessage(
        "For {count:,} student of {student_count:,}, slightly different classmates could well have meant a different "
        "band: it holds in under {frequency:.0%} of {resample_count} random redraws of the class.",
        "For {count:,} students of {student_count:,}, slightly different classmates could well have meant a different "
        "band: it holds in under {frequency:.0%} of {resample_count} random redraws of the class.",
        count=unstable_count,
        student_count=student_count,
        frequency=STABLE_FREQUENCY,
        resample_count=resample_count,
    )
    return Verdict(Severity.WARNING, Message("{count:,} not firm", count=unstable_count), summary)
