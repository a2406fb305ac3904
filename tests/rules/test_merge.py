from dataclasses import replace

import numpy as np
import pytest

from grading.rules.gradebook import DEFAULT_ASSESSMENTS, Gradebook, Identifier
from grading.rules.marks import ABSENT, EXCUSED, PENDING
from grading.rules.merge.diff import GradebookDiff
from grading.rules.merge.merge import MissingStudentPolicy, merge_gradebooks
from grading.rules.merge.questions import MergeChoice, MergeTopic
from grading.rules.scheme import Assessment

ACCEPT, REJECT, REMATCH = MergeChoice.ACCEPT, MergeChoice.REJECT, MergeChoice.REMATCH
ESSAY, PEER = Assessment.from_column("Essay"), Assessment.from_column("Peer")
COURSE = Gradebook.create(
    [ESSAY, PEER], ["007", "008", "009"], [[70, PENDING], [80, 85], [90, 95]], names=["Zoë Ng", "Li Wei", "Li Wei"]
)


def create_file(marks, *, names=None, identified_by=Identifier.STUDENT_ID, assessment=PEER):
    file = Gradebook.create([assessment], list(marks), list(marks.values()), names=names)
    return replace(file, identified_by=identified_by)


def get_questions(merged):
    return {question.topic: [str(detail) for detail in question.details] for question in merged.questions}


def test_a_file_with_one_column_fills_it_by_id_in_any_order():
    merged = merge_gradebooks(COURSE, create_file({"009": ABSENT, "007": 60}), {})
    assert merged.gradebook.marks.tolist() == [[70, 60], [80, 85], [90, ABSENT]]
    assert merged.missing_rows == [1]


def test_a_blank_erases_nothing_and_a_zero_is_a_mark():
    merged = merge_gradebooks(COURSE, create_file({"008": PENDING, "009": 0}), {}).gradebook
    assert merged.marks[:, 1].tolist() == [PENDING, 85, 0]
    assert merged.names == COURSE.names


def test_new_students_and_assessments_are_added():
    merged = merge_gradebooks(
        COURSE, create_file({"007": 5, "010": 6}, assessment=Assessment.from_column("Quiz", 10)), {}
    ).gradebook
    assert merged.ids == ["007", "008", "009", "010"]
    assert merged.marks[[0, 3]].tolist() == [[70, PENDING, 5], [PENDING, PENDING, 6]]


def test_marks_out_of_another_maximum_keep_their_percentage():
    merged = merge_gradebooks(
        COURSE, create_file({"007": 8.45, "008": ABSENT}, assessment=Assessment.from_column("Peer", 10)), {}
    )
    assert merged.gradebook.marks[:2, 1].tolist() == [84.5, ABSENT]
    assert merged.gradebook.assessments == COURSE.assessments
    assert "converted" in str(merged.warnings[0])


@pytest.mark.parametrize(
    ("missing", "ids", "withdrawn"),
    [
        (MissingStudentPolicy.KEEP, ["007", "008", "009"], [False, False, False]),
        (MissingStudentPolicy.WITHDRAW, ["007", "008", "009"], [False, True, True]),
        (MissingStudentPolicy.REMOVE, ["007"], [False]),
    ],
)
def test_missing_students_change_only_by_the_policy(missing, ids, withdrawn):
    merged = merge_gradebooks(COURSE, create_file({"007": 1}), {}, missing).gradebook
    assert (merged.ids, merged.withdrawn.tolist()) == (ids, withdrawn)


def test_ids_that_lost_their_zeros_are_asked_about():
    file = create_file({"7": 60})
    assert get_questions(merge_gradebooks(COURSE, file, {})) == {"similar_id": ["7 in the file, Zoë Ng (007) here"]}
    assert merge_gradebooks(COURSE, file, {MergeTopic.SIMILAR_ID: ACCEPT}).gradebook.marks[0, 1] == 60
    assert merge_gradebooks(COURSE, file, {MergeTopic.SIMILAR_ID: REJECT}).gradebook.ids[-1] == "7"


def test_a_match_by_name_is_a_question_and_an_ambiguous_name_a_problem():
    merged = merge_gradebooks(
        COURSE, create_file({"NG, Zoe": 60}, names=["NG, Zoe"], identified_by=Identifier.NAME), {}
    )
    assert get_questions(merged) == {"name_only": ["NG, Zoe in the file, Zoë Ng (007) here"]}
    assert not merged.problems
    merged = merge_gradebooks(COURSE, create_file({"Li Wei": 60}, names=["Li Wei"], identified_by=Identifier.NAME), {})
    assert "More than one student is called “Li Wei”" in str(merged.problems[0])


CLASS = Gradebook.create([PEER], ["1", "2", "3"], [10, 20, 30], names=["Ana Ruiz", "Bo Chen", "Cy Obi"])
SHIFTED_FILE = create_file({"2": 61, "3": 62, "4": 63}, names=CLASS.names)


def test_shifted_ids_are_a_question_that_names_the_students_and_has_no_proposal():
    merged = merge_gradebooks(CLASS, SHIFTED_FILE, {})
    assert get_questions(merged) == {
        "identity_conflict": [
            "Ana Ruiz (2) in the file: the course has Ana Ruiz (1) and Bo Chen (2)",
            "Bo Chen (3) in the file: the course has Bo Chen (2) and Cy Obi (3)",
            "Cy Obi (4) in the file: a new ID, but the course has Cy Obi (3)",
        ]
    }
    assert (merged.questions[0].proposal, merged.questions[0].answer) == (None, None)


@pytest.mark.parametrize(
    ("choice", "expected_marks"), [(REJECT, [10, 20, 30]), (REMATCH, [61, 62, 63]), (ACCEPT, [10, 61, 62, 63])]
)
def test_each_answer_about_shifted_ids(choice, expected_marks):
    merged = merge_gradebooks(CLASS, SHIFTED_FILE, {MergeTopic.IDENTITY_CONFLICT: choice})
    assert merged.gradebook.marks[:, 0].tolist() == expected_marks
    assert merged.gradebook.names[:3] == CLASS.names


def test_students_of_omitted_rows_are_not_removed_as_missing():
    merged = merge_gradebooks(CLASS, SHIFTED_FILE, {MergeTopic.IDENTITY_CONFLICT: REJECT}, MissingStudentPolicy.REMOVE)
    assert (merged.gradebook.ids, merged.rejected_rows) == (["1", "2", "3"], [0, 1, 2])


def test_matching_by_name_omits_a_row_whose_student_has_a_row_already():
    file = create_file({"1": 61, "2": 62}, names=["Ana Ruiz", "Ana Ruiz"])
    merged = merge_gradebooks(CLASS, file, {MergeTopic.IDENTITY_CONFLICT: REMATCH})
    assert (merged.gradebook.marks[:, 0].tolist(), merged.rejected_rows) == ([61, 20, 30], [1])


def test_another_students_e_mail_is_a_question_and_is_never_copied():
    course = replace(CLASS, identifiers={Identifier.EMAIL: ["a@example.edu", "b@example.edu", "c@example.edu"]})
    file = replace(create_file({"2": 61}), identifiers={Identifier.EMAIL: ["A@example.edu"]})
    merged = merge_gradebooks(course, file, {MergeTopic.IDENTITY_CONFLICT: ACCEPT})
    assert list(get_questions(merged)) == ["identity_conflict"]
    assert merged.gradebook.identifiers == course.identifiers


def test_students_who_share_a_name_need_no_question():
    file = create_file({"007": 1, "009": 2, "555": 3}, names=["Zoë Ng", "Wei, Li", "Zoë Ng"])
    merged = merge_gradebooks(COURSE, file, {})
    assert not merged.questions
    assert merged.gradebook.marks[:, 1].tolist() == [1, 85, 2, 3]


def test_an_unrelated_name_is_a_question_and_a_variant_a_warning():
    file = create_file({"1": 61, "2": 62, "3": 63}, names=["Di Park", "Bo J. Chen", "OBI, Cy"])
    merged = merge_gradebooks(CLASS, file, {MergeTopic.NAME_MISMATCH: REJECT})
    assert get_questions(merged) == {"name_mismatch": ["Di Park (1) in the file, Ana Ruiz (1) here"]}
    assert (merged.gradebook.marks[:, 0].tolist(), merged.name_variants) == ([10, 62, 63], [(1, 1)])


@pytest.mark.parametrize(("choice", "expected_sections"), [(ACCEPT, ["2B", "2B", "C"]), (REJECT, ["A", "", "C"])])
def test_every_change_of_section_is_a_question(choice, expected_sections):
    course = replace(CLASS, sections=["A", "", "C"])
    file = replace(create_file({"1": 61, "2": 62, "3": 63}), sections=["2B", "2B", ""])
    merged = merge_gradebooks(course, file, {MergeTopic.SECTION: choice})
    assert get_questions(merged) == {"section": ["Ana Ruiz (1): from A to 2B", "Bo Chen (2): from no section to 2B"]}
    assert (merged.gradebook.sections, merged.questions[0].proposal) == (expected_sections, REJECT)


@pytest.mark.parametrize(("choice", "expected_withdrawn"), [(ACCEPT, True), (REJECT, False)])
def test_a_withdrawal_is_a_question(choice, expected_withdrawn):
    file = replace(create_file({"2": PENDING}), withdrawn=np.array([True]))
    merged = merge_gradebooks(CLASS, file, {MergeTopic.WITHDRAWAL: choice})
    assert get_questions(merged) == {"withdrawal": ["Bo Chen (2)"]}
    assert merged.gradebook.withdrawn.tolist() == [False, expected_withdrawn, False]


@pytest.mark.parametrize(("choice", "expected_weight"), [(ACCEPT, 3), (REJECT, 1)])
def test_another_weight_is_a_question(choice, expected_weight):
    file = create_file({"1": 61}, assessment=Assessment.from_column("Peer", weight=3))
    merged = merge_gradebooks(CLASS, file, {MergeTopic.WEIGHT: choice})
    assert get_questions(merged) == {"weight": ["Peer: from 1 to 3"]}
    assert merged.gradebook.assessments[0].weight == expected_weight


@pytest.mark.parametrize(("old", "new"), [(70, ABSENT), (70, EXCUSED), (EXCUSED, 0), (EXCUSED, ABSENT)])
def test_replacing_a_mark_with_a_status_or_an_excusal_with_zero_is_a_question(old, new):
    course, file = create_file({"1": old, "2": 20}), create_file({"1": new, "2": 62})
    assert list(get_questions(merge_gradebooks(course, file, {}))) == ["mark_status"]
    for choice, expected_mark in ((ACCEPT, new), (REJECT, old)):
        merged = merge_gradebooks(course, file, {MergeTopic.MARK_STATUS: choice})
        assert merged.gradebook.marks[:, 0].tolist() == [expected_mark, 62]


@pytest.mark.parametrize("blank_value", [0, EXCUSED])
def test_a_blank_with_a_meaning_fills_only_pending_marks(blank_value):
    file = create_file({"010": blank_value, "009": 0, "008": blank_value, "007": blank_value})
    merged = merge_gradebooks(COURSE, file, {}, blank_mask=np.array([[True], [False], [True], [True]]))
    assert merged.gradebook.marks[:, 1].tolist() == [blank_value, 85, 0, blank_value]
    assert not merged.questions


def test_row_numbers_match_nobody():
    numbered = replace(COURSE, ids=["1", "2", "3"], names=[""] * 3, identified_by=Identifier.ROW)
    merged = merge_gradebooks(numbered, create_file({"1": 60, "2": 61}, identified_by=Identifier.ROW), {})
    assert "row numbers are never used" in str(merged.problems[0])
    assert not GradebookDiff(numbered, merged.gradebook)


def test_a_file_of_e_mails_matches_by_e_mail_and_adds_no_unidentified_row():
    course = replace(COURSE, identifiers={Identifier.EMAIL: ["zoe@example.edu", "li@example.edu", ""]})
    merged = merge_gradebooks(
        course, create_file({"Zoe@Example.edu": 60, "who@example.edu": 1}, identified_by=Identifier.EMAIL), {}
    )
    assert merged.gradebook.marks[:, 1].tolist() == [60, 85, 95]
    assert merged.unidentified_rows == [1]


def test_a_course_identified_by_name_gains_ids_for_upload_back():
    course = replace(COURSE.take([0]), ids=["Zoë Ng"], identified_by=Identifier.NAME)
    merged = merge_gradebooks(
        course, create_file({"007": 60}, names=["Zoë Ng"]), {MergeTopic.NAME_ONLY: ACCEPT}
    ).gradebook
    assert merged.get_identifiers(Identifier.STUDENT_ID) == ["007"]


def test_an_import_never_reinstates():
    course = replace(COURSE, withdrawn=np.array([True, False, False]))
    assert merge_gradebooks(course, create_file({"007": 60}), {}).gradebook.withdrawn.tolist() == [True, False, False]


def test_an_unconfigured_course_takes_the_files_assessments():
    assert merge_gradebooks(Gradebook.create(DEFAULT_ASSESSMENTS, []), COURSE, {}).gradebook.assessments == (
        ESSAY,
        PEER,
    )


def test_a_course_identified_by_names_recognises_a_student_whose_name_was_edited():
    course = create_file({"Zoe Gn": 10, "Li Wei": 20}, names=["Zoë Ng", "Li Wei"], identified_by=Identifier.NAME)
    file = create_file({"Zoe Ng": 60, "Li Wei": 70}, names=["Zoe Ng", "Li Wei"], identified_by=Identifier.NAME)
    merged = merge_gradebooks(course, file, {})
    assert get_questions(merged) == {
        "name_only": ["Zoe Ng in the file, Zoë Ng (Zoe Gn) here", "Li Wei in the file, Li Wei here"]
    }
    assert merged.gradebook.marks.tolist() == [[60], [70]]


@pytest.mark.parametrize(("choice", "expected_groups"), [(ACCEPT, ["2", "2", "3"]), (REJECT, ["1", "2", "3"])])
def test_replacing_a_group_is_a_question(choice, expected_groups):
    file = replace(create_file({"1": 61, "2": 62, "3": 63}), groups=["2", "2", ""])
    merged = merge_gradebooks(replace(CLASS, groups=["1", "", "3"]), file, {MergeTopic.GROUP: choice})
    assert get_questions(merged) == {"group": ["Ana Ruiz (1): from 1 to 2"]}
    assert merged.gradebook.groups == expected_groups
