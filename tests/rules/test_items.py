from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grading.errors import InvalidInputError
from grading.rules.marks import ABSENT, EXCUSED, PENDING, UNGRADED
from grading.rules.method.items import aggregate_items
from grading.rules.scheme import Aggregation, Assessment, Blank, Item, ItemKind, ResitCap, Scheme, Word
from grading.rules.scheme_validation import validate_scheme


def build_scheme(maxima, *other_items, course_blank=Blank.PENDING, **rules):
    items = [Item(f"Item {index}", maximum, weight=index + 1) for index, maximum in enumerate(maxima)]
    return Scheme((Assessment("Work", items=(*items, *other_items), **rules),), blank=course_blank)


def aggregate_row(scheme, marks):
    return aggregate_items(scheme, np.array([marks], dtype=float))


def create_extra_credit(maximum):
    return Item("Challenge", maximum, kind=ItemKind.EXTRA_CREDIT)


@pytest.mark.parametrize(
    ("rules", "marks", "expected"),
    [
        ({}, [5, 40, 50], 95 / 1.6),
        ({"aggregation": Aggregation.EQUAL}, [5, 40, 50], 60),
        ({"aggregation": Aggregation.WEIGHTS}, [5, 40, 50], (50 + 2 * 80 + 3 * 50) / 6),
        ({}, [ABSENT, 40, EXCUSED], 40 / 0.6),
        ({}, [ABSENT, ABSENT, EXCUSED], ABSENT),
        ({}, [EXCUSED] * 3, EXCUSED),
        ({"drop_lowest": 1}, [5, 40, PENDING], PENDING),
        ({"course_blank": Blank.ZERO}, [10, 30, PENDING], 25),
        ({"course_blank": Blank.ZERO}, [10, 30, UNGRADED], PENDING),
        ({"course_blank": Blank.ZERO, "blank": Blank.EXCUSED}, [10, 20, PENDING], 50),
        ({"course_blank": Blank.ZERO, "blank": Blank.PENDING}, [10, 20, PENDING], PENDING),
        ({"drop_lowest": 9}, [5, 40, 50], 80),
        ({"drop_lowest": 1}, [EXCUSED, EXCUSED, 50], 50),
        ({"keep_highest": 2}, [EXCUSED, 40, 50], 60),
        ({"keep_highest": 1}, [EXCUSED, 40, 50], 80),
    ],
)
def test_aggregation_rules(rules, marks, expected):
    assert aggregate_row(build_scheme([10, 50, 100], **rules), marks).first_attempts[0, 0] == pytest.approx(expected)


def test_dropped_item_need_not_have_the_lowest_percentage():
    aggregation = aggregate_row(build_scheme([10, 50, 100], drop_lowest=1), [2, 50, 50])
    assert aggregation.dropped.tolist() == [[False, False, True]]
    assert aggregation.first_attempts[0, 0] == pytest.approx(52 / 0.6)


def test_earliest_of_equal_items_is_dropped():
    aggregation = aggregate_row(build_scheme([10] * 4, drop_lowest=2), [5, 5, 5, 0])
    assert aggregation.dropped.tolist() == [[True, False, False, True]]


@pytest.mark.parametrize(("mark", "expected"), [(30, 150), (PENDING, 0), (EXCUSED, 0), (ABSENT, 0)])
def test_extra_credit_adds_to_the_numerator_only(mark, expected):
    aggregation = aggregate_row(build_scheme([10, 10], create_extra_credit(0)), [5, 10, mark])
    assert (aggregation.first_attempts[0, 0], aggregation.extra_credit[0, 0]) == (75 + expected, expected)


@pytest.mark.parametrize(
    ("marks", "cap", "first_attempt", "counted"),
    [
        ([20, 72], ResitCap.SCORE, 20, 72),
        ([20, 72], ResitCap.MARK, 20, 48),
        ([56, 72], ResitCap.MARK, 56, 56),
        ([56, 30], ResitCap.NONE, 56, 56),
        ([ABSENT, PENDING], ResitCap.NONE, ABSENT, ABSENT),
        ([PENDING, 72], ResitCap.MARK, 72, 72),
        ([EXCUSED, 72], ResitCap.MARK, 72, 72),
        ([PENDING, PENDING], ResitCap.NONE, PENDING, PENDING),
    ],
)
def test_higher_attempt_counts(marks, cap, first_attempt, counted):
    scheme = build_scheme([80], Item("Resit", 80, kind=ItemKind.RESIT), resit_cap=cap)
    aggregation = aggregate_row(scheme, marks)
    assert (aggregation.first_attempts[0, 0], aggregation.compute_counted_marks(60)[0, 0]) == (first_attempt, counted)


@given(
    st.lists(st.sampled_from([1, 10, 10, 25, 1000]), min_size=2, max_size=7),
    st.sampled_from(Aggregation),
    st.integers(1, 5),
    st.booleans(),
    st.integers(0, 1000),
)
def test_drops_equal_brute_force(maxima, aggregation, count, is_keep_rule, seed):
    rules = {"keep_highest" if is_keep_rule else "drop_lowest": count}
    scheme = build_scheme(maxima, create_extra_credit(20), aggregation=aggregation, **rules)
    random = np.random.default_rng(seed)
    marks = random.integers(0, 7, (8, len(maxima) + 1)) * np.array([*maxima, 20]) // 5
    marks = np.where(random.random(marks.shape) < 0.2, random.choice([ABSENT, EXCUSED], marks.shape), marks)
    weights = {"points": [*maxima, 20], "equal": [1] * marks.shape[1], "weights": [*range(1, len(maxima) + 1), 1]}
    weights = weights[aggregation]

    def compute_percentage(row_marks, kept):
        values = [
            Fraction(max(int(mark), 0) * weight, maximum)
            for mark, weight, maximum in zip(row_marks, weights, [*maxima, 20], strict=True)
        ]
        return 100 * (values[-1] + sum(values[each] for each in kept)) / sum(weights[each] for each in kept)

    result = aggregate_items(scheme, marks)
    for row_marks, dropped, (actual,) in zip(marks, result.dropped, result.first_attempts, strict=True):
        if not (included := np.flatnonzero(row_marks[:-1] != EXCUSED).tolist()):
            assert actual == EXCUSED
            continue
        keep_count = min(count, len(included)) if is_keep_rule else max(len(included) - count, 1)
        expected = max(compute_percentage(row_marks, kept) for kept in combinations(included, keep_count))
        assert max(actual, 0) == pytest.approx(float(expected), abs=1e-9)
        assert dropped.sum() == len(included) - keep_count
        assert compute_percentage(row_marks, [each for each in included if not dropped[each]]) == expected


def test_word_is_points_or_the_maximum():
    scheme = Scheme((), words=(Word("优秀", 95), Word("Complete")))
    assert [scheme.find_word_points(text, Item("Lab", 7)) for text in ("优秀", " complete", "B")] == [95, 7, None]


@pytest.mark.parametrize(
    ("scheme", "expected"),
    [
        (build_scheme([10], drop_lowest=-1), "Work: drop_lowest must be a whole number from 0 to 300, not -1"),
        (build_scheme([10], keep_highest=0), "Work: keep_highest must be a whole number from 1 to 300, not 0"),
        (build_scheme([10], keep_highest=2, drop_lowest=1), "drop_lowest = 1 or keep_highest = 2, not both"),
        (build_scheme([10], minimum_percentage=101), "minimum_percentage must be from 0 to 100, not 101"),
        (build_scheme([10], weight=float("nan")), "weight must be 0 or more, not nan"),
        (build_scheme([10], weight=0), "Every assessment has weight = 0"),
        (build_scheme([0]), "Item 0: maximum must be above 0, not 0"),
        (build_scheme([10], create_extra_credit(0), aggregation=Aggregation.EQUAL), "Challenge: maximum must be"),
        (build_scheme([], create_extra_credit(5)), "Work: columns needs an item"),
        (build_scheme([10], Item("item 0")), "“item 0” is used more than once"),
        (build_scheme([10] * 301), "at most 300 items, not 301"),
        (Scheme.from_columns((str(index), 10, 1) for index in range(13)), "1 to 12 assessments, not 13"),
    ],
)
def test_validation_names_the_key_and_value(scheme, expected):
    with pytest.raises(InvalidInputError, match=expected):
        validate_scheme(scheme)
