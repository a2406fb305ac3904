import json
import re
import tomllib
from dataclasses import replace

import pytest
from django.urls import reverse

from grading.models import Course, Member
from grading.rules.gradebook import Gradebook
from grading.rules.marks import PENDING
from grading.rules.scheme import Aggregation, Assessment, Blank, Item, ItemKind, ResitCap, Scheme, Word
from grading.rules.settings import Method, Settings
from tests.courses import (
    create_course_from_gradebook,
    finalise_current_revision,
    get_scores,
    get_snapshot,
    get_student_key,
)
from tests.schemes import EXAM, HOMEWORK, SCHEME, build_scheme_gradebook
from tests.views.forms import get_differences, submit_form


@pytest.fixture
def scheme_course(instructor):
    """Its item rows are HW 1, HW 2, HW 3, Challenge, Exam, Resit and Survey."""
    return create_course_from_gradebook(instructor, build_scheme_gradebook())


@pytest.fixture
def page(instructor_client, scheme_course):
    return instructor_client.get(reverse("settings", args=[scheme_course.pk]))


def save_changes(client, page, changes):
    preview = submit_form(client, page, changes)
    assert "preview_revision" in preview.context, re.findall(r'class="errorlist.*', preview.text)
    return submit_form(client, preview, {"save": ""})


def build_row(prefix, index, **values):
    return {f"{prefix}-TOTAL_FORMS": index + 1} | {f"{prefix}-{index}-{name}": each for name, each in values.items()}


def get_scheme(course):
    return get_snapshot(course).gradebook.scheme


def get_item_names(course):
    return {each.name: [item.name for item in each.items] for each in get_scheme(course).assessments}


def parse_row(response, student_key):
    """Return each mark cell's text or value, and whether it is dropped."""
    row = response.text.split(f'<tr data-student="{student_key}"')[1].split("</tr>")[0]
    cells = re.findall(r'<td class="mark([^"]*)">(?:<input value="|<s [^>]*>)?([^"<]*)', row)
    return [(text, "dropped" in classes) for classes, text in cells]


RULE_CHANGES = {
    "blank": "excused",
    "words": "B+ = 8.5\r\n\r\n优秀=Full",
    "assessments-0-aggregation": "weights",
    "assessments-0-drop_lowest": "",
    "assessments-0-keep_highest": "1",
    "assessments-0-blank": "",
    "assessments-1-minimum_percentage": "",
    "assessments-1-resit_cap": "none",
    "items-0-weight": "3",
    "items-1-name": "Essay",
    "items-3-maximum": "5",
    "items-6-weight": "4",
}


def test_unedited_form_changes_nothing(instructor_client, scheme_course, page):
    save_changes(instructor_client, page, {})
    assert (get_scheme(scheme_course), scheme_course.runs.count()) == (SCHEME, 0)


def test_every_rule_is_saved_recorded_and_copied(instructor_client, scheme_course, page):
    save_changes(instructor_client, page, RULE_CHANGES)
    items = (Item("HW 1", 10, 3), Item("Essay", 20), Item("HW 3", 10), Item("Challenge", 5, kind=ItemKind.EXTRA_CREDIT))
    expected = Scheme(
        (
            Assessment("Homework", items=items, weight=40, aggregation=Aggregation.WEIGHTS, keep_highest=1),
            replace(EXAM, minimum_percentage=None, resit_cap=ResitCap.NONE),
        ),
        extra_credit=(Item("Survey", 1, 4, ItemKind.EXTRA_CREDIT),),
        blank=Blank.EXCUSED,
        words=(Word("B+", 8.5), Word("优秀")),
    )
    assert get_scheme(scheme_course) == expected
    assert get_snapshot(scheme_course).gradebook.marks.tolist() == build_scheme_gradebook().marks.tolist()
    history = " ".join(map(str, scheme_course.events.first().changes.all()))
    comparison = instructor_client.get(reverse("runs", args=[scheme_course.pk]), {"old": 1, "new": 2}).text
    for text in ("highest 1 kept", "a resit counts in full", "B+ = 8.5", "blanks are excused", "Essay, out of 20"):
        assert text in history
        assert text in comparison
    submit_form(instructor_client, instructor_client.get(reverse("copy", args=[scheme_course.pk])), {"term": "Spring"})
    assert get_scheme(Course.objects.get(term="Spring")) == expected


def test_items_are_added_moved_and_removed_with_their_marks(instructor_client, scheme_course, page):
    changes = build_row("assessments", 2, name="Project", maximum=100, weight=10)
    changes |= build_row("items", 7, name="HW 4", assessment=0, kind="regular", maximum=15, weight=1)
    save_changes(instructor_client, page, changes | {"items-1-assessment": 2, "items-2-DELETE": "on"})
    assert get_item_names(scheme_course) == {
        "Homework": ["HW 1", "Challenge", "HW 4"],
        "Exam": ["Exam", "Resit"],
        "Project": ["HW 2"],
    }
    gradebook = get_snapshot(scheme_course).gradebook
    assert gradebook.marks[4].tolist() == [8, 1, PENDING, 80, PENDING, 16, 1]
    assert gradebook.assessments[2].maximum == 20


def test_columns_are_grouped_and_restored(instructor_client, course):
    scheme, scores, url = get_scheme(course), get_scores(course), reverse("settings", args=[course.pk])
    page = instructor_client.get(url)
    assert 'id="scheme">' in page.text
    changes = {"assessments-0-name": "Teamwork", "items-1-assessment": 0, "items-2-kind": "course"}
    save_changes(instructor_client, page, changes | {"assessments-0-drop_lowest": 1, "words": "done = full"})
    assert get_item_names(course) == {"Teamwork": ["Final presentation", "Group chat"], "Report": ["Report"]}
    submit_form(instructor_client, instructor_client.get(url, {"run": 1}), {"save": ""})
    assert get_scores(course) == scores
    assert (sorted(get_scheme(course).items, key=repr), get_scheme(course).words) == (
        sorted(scheme.items, key=repr),
        (),
    )


def test_run_restores_every_rule(instructor_client, scheme_course, page):
    save_changes(
        instructor_client,
        page,
        RULE_CHANGES | {"items-1-name": "HW 2", "items-6-kind": "extra_credit", "items-6-assessment": 1},
    )
    submit_form(instructor_client, instructor_client.get(page.request["PATH_INFO"], {"run": 1}), {"save": ""})
    assert get_scheme(scheme_course) == SCHEME


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"assessments-0-keep_highest": 2}, "not both"),
        ({"assessments-0-maximum": 50}, "always out of 100"),
        ({"assessments-0-aggregation": "equal"}, "Challenge: maximum must be above 0"),
        ({"assessments-1-maximum": 120, "items-4-maximum": 150}, "Its item is out of 150"),
        ({"assessments-1-DELETE": "on", "items-0-assessment": 1}, "Choose an assessment"),
        ({"items-0-assessment": ""}, "Choose an assessment"),
        ({"items-0-maximum": 2}, "too far above"),
        ({"items-1-name": "hw 1"}, "used more than once"),
        ({"items-4-kind": "resit"}, "must be one column"),
        ({"words": "excellent"}, "Write “excellent” as"),
        ({"words": "A = nan"}, "must be 0 or more"),
    ],
)
def test_invalid_scheme_is_rejected(instructor_client, page, changes, message):
    response = submit_form(instructor_client, page, changes)
    assert "preview_revision" not in response.context
    assert message in response.text


def test_stale_form_keeps_moves_when_assessment_indices_change(instructor_client, course):
    page = instructor_client.get(reverse("settings", args=[course.pk]))
    save_changes(instructor_client, page, {"assessments-0-DELETE": "on", "assessments-3-drop_lowest": 1})
    changes = build_row("assessments", 4, name="Teamwork", maximum=100, weight=1)
    page = submit_form(instructor_client, page, changes | {"items-1-assessment": 4, "items-2-assessment": 3})
    assert ("Report: Drop the lowest", "empty", "1", "") in get_differences(page)
    save_changes(instructor_client, page, {})
    assert get_item_names(course) == {"Report": ["Peer evaluation", "Report"], "Teamwork": ["Group chat"]}
    assert get_scheme(course).assessments[0].drop_lowest == 1


def test_scheme_at_the_item_limit_is_editable(instructor_client, instructor):
    assessments = [Assessment(f"A{n}", items=tuple(Item(f"{n}.{m}", 10) for m in range(25))) for n in range(12)]
    course = create_course_from_gradebook(instructor, Gradebook.create(assessments, ["1"]))
    save_changes(
        instructor_client, instructor_client.get(reverse("settings", args=[course.pk])), {"items-299-assessment": 0}
    )
    assert get_item_names(course)["A0"][25:] == ["11.24"]


def test_scheme_file_is_downloaded(instructor_client, scheme_course):
    document = tomllib.loads(instructor_client.get(reverse("scheme_file", args=[scheme_course.pk])).text)
    homework, exam = document["assessment"]
    assert (homework["drop_lowest"], exam["resit_column"], document["words"]) == (1, "Resit", {"complete": "full"})


def test_frozen_settings_and_review_show_the_rules(instructor_client, instructor, create_user, scheme_course):
    finalise_current_revision(scheme_course, instructor)
    pages = [instructor_client.get(reverse("settings", args=[scheme_course.pk]))]
    instructor_client.force_login(create_user("reviewer", is_staff=True))
    pages.append(instructor_client.get(reverse("admin:grading_course_change", args=[scheme_course.pk])))
    for text in ("lowest 1 dropped", "40% needed", "the resit of Exam", "extra credit worth 2", "complete = full"):
        assert all(text in page.text for page in pages), text


@pytest.mark.parametrize(
    ("key", "row", "expected"),
    [
        ("", 3, [("100.0%", False), ("35.0%", False)]),
        ("9", 2, [("pending", False), ("70.0%", False)]),
        ("0", 3, [("10", False), ("20", False), ("absent", True), ("", False), ("100.0%", False)]),
        ("1", 1, [("20", False), ("90", False), ("90.0%", False)]),
        ("extra-credit", 4, [("1", False)]),
    ],
)
def test_table_shows_assessments_or_the_items_of_one(instructor_client, scheme_course, key, row, expected):
    response = instructor_client.get(scheme_course.get_absolute_url(), {"assessment": key})
    assert parse_row(response, get_student_key(scheme_course, row)) == expected


def test_table_sorts_by_assessment(instructor_client, scheme_course):
    table = instructor_client.get(scheme_course.get_absolute_url(), {"sort": "-assessment-0"}).context["table"]
    assert (table.rows[0], table.rows[-1]) == (1, 2)  # 120%, and pending


def test_assistant_enters_a_word_and_sees_no_grade(client, create_user, scheme_course):
    client.force_login(Member.objects.create(course=scheme_course, user=create_user("ta"), role="assistant").user)
    snapshot, student_key = get_snapshot(scheme_course), get_student_key(scheme_course, 0)
    edit = {"student": student_key, "item": snapshot.item_keys[1], "maximum": 20, "old": "10", "new": "Complete"}
    body = json.dumps({"edits": [edit], "students": [student_key]})
    payload = client.post(reverse("marks", args=[scheme_course.pk]) + "?assessment=0", body, "application/json").json()
    assert payload["savedMarks"] == ["20"]
    for html in (payload["html"], client.get(scheme_course.get_absolute_url()).text):
        assert not re.search("chip band-|number score|Under the minimum|Resit capped", html)


def test_student_page_groups_items_and_edits_the_group(instructor_client, scheme_course):
    url = reverse("edit_student", args=[scheme_course.pk, get_student_key(scheme_course, 3)])
    page = instructor_client.get(url)
    assert re.findall("<legend>(.*?)</legend>", page.text) == [HOMEWORK.name, EXAM.name, "Course extra credit"]
    assert page.text.count("Out of 10, dropped") == 1
    submit_form(instructor_client, page, {"group": "<Blue>"}, url)
    assert get_snapshot(scheme_course).gradebook.groups[2:5] == ["Team 0", "<Blue>", "Team 0"]
    assert "&lt;Blue&gt;" in instructor_client.get(scheme_course.get_absolute_url()).text


@pytest.mark.parametrize(("stored_cap", "expected_score"), [(ResitCap.SCORE, 60), (ResitCap.NONE, 83)])
def test_first_resit_of_a_finalised_course_is_an_amendment(instructor_client, instructor, stored_cap, expected_score):
    marks = [[20, 10], *([mark, mark / 2] for mark in range(50, 100, 2))]
    scheme = Scheme(
        (Assessment.from_column("Essay"), replace(Assessment.from_column("Exam", 50, 9), resit_cap=stored_cap))
    )
    course = create_course_from_gradebook(
        instructor, Gradebook.create(scheme, list(map(str, range(26))), marks), Settings(method=Method.FIXED)
    )
    finalise_current_revision(course, instructor)
    scores, url = get_scores(course), reverse("edit_student", args=[course.pk, get_student_key(course, 0)])
    page, resit = instructor_client.get(url), {"resit_assessment": "Exam", "resit_mark": "45", "reason": "August resit"}
    for invalid in ({"resit_assessment": ""}, {"resit_mark": ""}, {"resit_mark": "90"}, {"reason": ""}):
        assert "errorlist" in submit_form(instructor_client, page, resit | invalid, url).text
    assert get_scheme(course) == scheme
    submit_form(instructor_client, page, resit, url)
    assert get_scores(course) == scores | {"0": expected_score}
    assert get_snapshot(course).gradebook.marks[:2].tolist() == [[20, 10, 45], [50, 25, PENDING]]
    assert Course.objects.get(pk=course.pk).final_run.amendments.count() == 1
