"""What the rules within the assessments did to each student's marks."""

from collections import defaultdict
from itertools import compress

import numpy as np

from grading.messages import JoinedMessage, Message
from grading.rules.gradebook import Mask
from grading.rules.marks import EXCUSED, PENDING
from grading.rules.method.aggregation import Percentages, convert_to_percentages
from grading.rules.method.scheme_adjustments import find_unmet_minima
from grading.rules.results import Results


def compute_counted_percentages(results: Results) -> Percentages:
    """Return the attempts that are scored. `compute_percentages` returns the first ones, which train the curve."""
    return convert_to_percentages(results.gradebook.aggregation, results.assessment_marks, results.outcomes["status"])


def find_counted_resits(results: Results) -> Mask:
    """Return, by student and assessment, where a resit replaces a lower first attempt."""
    return np.asarray(results.assessment_marks != results.gradebook.aggregation.first_attempts)


def list_unmet_minima(results: Results, row: int) -> list[str]:
    """Return the names of the assessments in which the student is under `minimum_percentage`."""
    is_unmet = find_unmet_minima(results.gradebook.aggregation.take(np.array([row])))[0]
    return [assessment.name for assessment in compress(results.gradebook.assessments, is_unmet)]


def collect_applied_rules(results: Results) -> dict[int, list[Message]]:
    """Return, by row, a message for each rule that applied, with the names of its items or assessments."""
    gradebook, aggregation = results.gradebook, results.gradebook.aggregation
    items, assessments = [item.name for item in gradebook.items], [each.name for each in gradebook.assessments]
    is_blank = gradebook.marks == PENDING
    rules = [
        (Message("Blank, counted as 0"), is_blank & (aggregation.item_marks == 0), items),
        (Message("Blank, excused"), is_blank & (aggregation.item_marks == EXCUSED), items),
        (Message("Dropped"), aggregation.dropped, items),
        (Message("Extra credit added"), aggregation.extra_credit > 0, assessments),
        (Message("Resit counted"), find_counted_resits(results), assessments),
        (Message("Resit taken as the first attempt"), aggregation.resit_is_first_attempt, assessments),
        (Message("Under the minimum"), find_unmet_minima(aggregation), assessments),
    ]
    messages: defaultdict[int, list[Message]] = defaultdict(list)
    for label, mask, names in rules:
        rows = np.flatnonzero(mask.any(axis=1))
        for row, row_mask in zip(rows.tolist(), mask[rows].tolist(), strict=True):
            messages[row].append(Message("{rule}: {names}", rule=label, names=JoinedMessage(compress(names, row_mask))))
    return dict(messages)
