"""Invented courses with items and rules."""

import numpy as np
from hypothesis import strategies as st

from grading.rules.gradebook import Gradebook
from grading.rules.marks import ABSENT, EXCUSED, PENDING, UNGRADED
from grading.rules.scheme import Aggregation, Assessment, Blank, Item, ItemKind, ResitCap, Scheme, Word

HOMEWORK_MARKS = [8, 9, 2, 0]


def build_course_scheme(**exam_rules):
    """The columns are Homework 1 to 3 and Challenge, Exam and Resit, and Survey."""
    homework = (*(Item(f"Homework {n}", 10) for n in (1, 2, 3)), Item("Challenge", 0, kind=ItemKind.EXTRA_CREDIT))
    exam = (Item("Exam"), Item("Resit", kind=ItemKind.RESIT))
    return Scheme(
        (Assessment("Homework", items=homework, drop_lowest=1), Assessment("Exam", items=exam, **exam_rules)),
        extra_credit=(Item("Survey", 4, 2, ItemKind.EXTRA_CREDIT),),
        blank=Blank.ZERO,
        words=(Word("B+", 8.8), Word("done")),
    )


def build_scheme_gradebook(scheme, student_count=24, seed=0):
    """About one mark in twelve is a status, and half of the resits and the extra credit are blank."""
    random, shape = np.random.default_rng(seed), (student_count, len(scheme.items))
    fractions = (random.normal(0.65, 0.18, (student_count, 1)) + random.normal(0, 0.12, shape)).clip(0, 1)
    marks = fractions * [item.maximum or 3 for item in scheme.items]
    marks = np.where(random.random(shape) < 0.9, marks.round(1), marks)
    has_status = random.random(shape) < 0.08
    marks[has_status] = random.choice([ABSENT, EXCUSED, PENDING, UNGRADED], has_status.sum(), p=[0.4, 0.4, 0.15, 0.05])
    marks[(random.random(shape) < 0.5) & [item.kind != ItemKind.REGULAR for item in scheme.items]] = PENDING
    ids = [f"s{row:04}" for row in range(student_count)]
    return Gradebook.create(scheme, ids, marks, groups=[f"Team {row % 5}" for row in range(student_count)])


@st.composite
def assessments(draw, name):
    maxima = draw(st.lists(st.sampled_from([10, 100, 7.5, 30]), min_size=1, max_size=4))
    if draw(st.integers(0, 4)) == 4:
        return Assessment.from_column(name, maxima[0], 2)
    aggregation = draw(st.sampled_from(Aggregation))
    weights = st.sampled_from([1, 3, 0.1] if aggregation == Aggregation.WEIGHTS else [1])
    items = [Item(f"{name} {n}" if n else name, maximum, draw(weights)) for n, maximum in enumerate(maxima)]
    if draw(st.booleans()):
        maximum = 0 if aggregation == Aggregation.POINTS else 5
        items.insert(0, Item(f"{name} bonus", maximum, draw(weights), ItemKind.EXTRA_CREDIT))
    if draw(st.booleans()):
        items.append(Item(f"{name} again", maxima[0] if len(maxima) == 1 else 100, kind=ItemKind.RESIT))
    return Assessment(
        name,
        items=tuple(items),
        weight=draw(st.sampled_from([1, 40, 100 / 3] + ([] if name == "Exam" else [0]))),
        aggregation=aggregation,
        blank=draw(st.sampled_from([None, *Blank])),
        minimum_percentage=draw(st.sampled_from([None, 55.5])),
        resit_cap=draw(st.sampled_from(ResitCap)),
        **draw(st.sampled_from([{}, {"drop_lowest": 1}, {"keep_highest": 2}])),
    )


@st.composite
def schemes(draw):
    names = ["Exam", *draw(st.lists(st.sampled_from(["=作业, (1)", "Total", "Lab 20%", "Group"]), unique=True))]
    return Scheme(
        tuple(draw(assessments(name)) for name in names),
        extra_credit=draw(st.sampled_from([(), (Item("Survey", 3, 2.5, ItemKind.EXTRA_CREDIT),)])),
        blank=draw(st.sampled_from(Blank)),
        words=draw(st.sampled_from([(), (Word("优秀", 9.5), Word('all "done"'))])),
    )


scheme_gradebooks = st.builds(build_scheme_gradebook, schemes(), seed=st.integers(0, 10**6))
