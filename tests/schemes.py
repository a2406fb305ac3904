"""A course that uses every rule of a scheme."""

import numpy as np

from grading.rules.gradebook import Gradebook
from grading.rules.marks import ABSENT, EXCUSED, PENDING, UNGRADED
from grading.rules.scheme import Assessment, Blank, Item, ItemKind, Scheme, Word
from tests.rules.factories import generate_typical_marks

RESIT = Item("Resit", kind=ItemKind.RESIT)
HOMEWORK = Assessment(
    "Homework",
    items=(Item("HW 1", 10), Item("HW 2", 20), Item("HW 3", 10), Item("Challenge", 0, kind=ItemKind.EXTRA_CREDIT)),
    weight=40,
    drop_lowest=1,
    blank=Blank.ZERO,
)
EXAM = Assessment("Exam", items=(Item("Exam"), RESIT), weight=60, minimum_percentage=40)
SCHEME = Scheme(
    (HOMEWORK, EXAM), extra_credit=(Item("Survey", 1, 2, ItemKind.EXTRA_CREDIT),), words=(Word("complete"),)
)


def build_scheme_gradebook():
    """Row 0 is under the minimum, 1 has a capped resit, 2 is pending, 3 has a drop, and 4 has extra credit."""
    marks = np.full((30, 7), PENDING)
    marks[:, [0, 1, 2, 4]] = generate_typical_marks(30) * [0.1, 0.2, 0.1, 1]
    marks[:5] = [
        [5, 10, 5, PENDING, 30, PENDING, PENDING],
        [10, PENDING, EXCUSED, 2, 20, 90, 1],
        [UNGRADED, 10, 5, PENDING, 70, PENDING, PENDING],
        [10, 20, ABSENT, PENDING, 35, PENDING, PENDING],
        [8, 16, 8, 1, 80, PENDING, 1],
    ]
    return Gradebook.create(
        SCHEME, [f"s{row}" for row in range(30)], marks, groups=[f"Team {row // 5}" for row in range(30)]
    )
