import io
import json
import re

import numpy as np
import openpyxl
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from grading.models import Member
from grading.rules.gradebook import DEFAULT_ASSESSMENTS, Gradebook
from grading.rules.marks import PENDING, format_mark
from grading.rules.scheme import Assessment
from grading.services.finalisation import reopen_course
from grading.services.overrides import override_score
from tests.courses import (
    PASSWORD,
    amend_mark,
    create_course_from_gradebook,
    edit_student_details,
    finalise_current_revision,
    get_scores,
    get_snapshot,
    get_student_key,
    reload_course,
)
from tests.views.forms import FormFieldParser

PAGES = ["", "settings/", "runs/", "history/", "export/", "finalise/", "students/pending/", "download/", "people/"]


def create_marked_course(instructor, marks, assessments=DEFAULT_ASSESSMENTS, name="Student"):
    texts = {"names": [name] * len(marks), "sections": [name] * len(marks)}
    gradebook = Gradebook.create(assessments, [f"{name}{n}" for n in range(len(marks))], marks, **texts)
    return create_course_from_gradebook(instructor, gradebook, name=name)


def get_table_rows(client, course, query):
    return client.get(f"/courses/{course.pk}/?{query}").context["table"].rows


def build_edit_body(course, **overrides):
    snapshot, student_key = get_snapshot(course), get_student_key(course, 0)
    edit = {"student": student_key, "item": snapshot.item_keys[0], "maximum": 100}
    edit |= {"old": format_mark(snapshot.gradebook.marks[0, 0]), "new": "50"}
    return json.dumps({"edits": [edit | overrides], "students": [student_key]})


def test_the_sample_course_shows_all_five_bands(instructor_client):
    cards = instructor_client.post("/courses/sample/", follow=True).context["band_cards"]
    assert [(card.label, card.anchor) for card in cards if card.size] == list(
        zip("ABCDF", ["95", "85", "75", "65", "55"], strict=True)
    )


def test_the_table_filters_and_sorts(instructor_client, course):
    results = get_snapshot(course).results
    expected = [row for row in np.argsort(-results.scores, kind="stable") if results.bands[row] == 1 and row >= 30]
    assert get_table_rows(instructor_client, course, "band=1&section=Afternoon&sort=-score") == expected
    assert get_table_rows(instructor_client, course, "status=pending") == [43]
    assert 26 in get_table_rows(instructor_client, course, "status=excluded")
    assert get_table_rows(instructor_client, course, "q=0002712") == [11]
    assert get_table_rows(instructor_client, course, "band=99&sort=7&page=x&status=%00&size=3") == list(range(60))


def test_a_large_class_is_paged_and_sampled_in_as_many_queries_as_a_small_one(instructor_client, instructor):
    counts = []
    for size in (20, 1500):
        course = create_marked_course(instructor, np.random.default_rng(size).uniform(40, 100, (size, 4)))
        body = build_edit_body(course)
        with CaptureQueriesContext(connection) as queries:
            assert instructor_client.post(f"/courses/{course.pk}/marks/", body, "application/json").status_code == 200
            page = instructor_client.get(f"/courses/{course.pk}/?page=2")
            instructor_client.get(f"/courses/{course.pk}/?q=1")
            instructor_client.get(f"/courses/{course.pk}/students/{get_student_key(course, 0)}/")
        counts.append(len(queries))
    assert counts[0] == counts[1]
    assert page.context["table"].rows == list(range(100, 200))
    assert "A sample of 600 of the 1,500 students" in page.text


@pytest.mark.parametrize(
    "marks",
    [[], [[80]], [[PENDING]] * 3, [[0]] * 20, [[120]] * 20, [[n * 6] for n in range(20)]],
    ids=["empty", "one", "all pending", "zeros", "bonus", "spread"],
)
@pytest.mark.parametrize("assessment_count", [1, 12])
def test_every_page_renders_a_degenerate_class(instructor_client, instructor, marks, assessment_count):
    course = create_marked_course(
        instructor,
        [row * assessment_count for row in marks],
        [Assessment.from_column(f"Task {n}") for n in range(assessment_count)],
    )
    assert {instructor_client.get(f"/courses/{course.pk}/{page}").status_code for page in PAGES} == {200}


def test_users_text_stays_text(instructor_client, instructor):
    text = '"><i>=1+1'
    course = create_marked_course(instructor, [[n * 5] for n in range(20)], [Assessment.from_column(text)], name=text)
    student = f"students/{get_student_key(course, 0)}/"
    for page in [*PAGES, student, f"{student}edit/", "../../"]:
        response = instructor_client.get(f"/courses/{course.pk}/{page}".replace(f"courses/{course.pk}/../../", ""))
        assert (response.status_code, b"<i>" in response.content) == (200, False), page
    assert (
        instructor_client.get(f"/courses/{course.pk}/download/")["Content-Disposition"]
        == 'attachment; filename="i =1+1 Autumn draft grades.xlsx"'
    )


def test_a_malformed_edit_is_a_bad_request(instructor_client, course):
    bodies = ["", "[]", '{"edits": 1}', "[" * 500_000, '{"edits": [{}], "students": []}', b"\xff"]
    bodies += [f'{{"edits": [], "students": [{key}]}}' for key in ['"x"', "[1]", "1e999", "9" * 30, "9" * 5000]]
    bodies += [build_edit_body(course, student=key) for key in [10**30, -1, 1.5, float("inf"), True, None]]
    bodies += [build_edit_body(course, maximum=10**400), build_edit_body(course, new=["5"])]
    for body in bodies:
        response = instructor_client.post(f"/courses/{course.pk}/marks/", body, "application/json")
        assert response.status_code == 400, body[:200]


def test_an_unusable_mark_is_rejected(instructor_client, course):
    for text in ["9" * 5000, "1e999", "nan", "-1", "x\ud800", "{text}"]:
        body = build_edit_body(course, new=text)
        response = instructor_client.post(f"/courses/{course.pk}/marks/", body, "application/json")
        assert (response.status_code, response.json()["rejectedIndices"]) == (409, [0]), text[:20]


def test_a_student_in_two_sections_is_listed_in_both(instructor_client, course, instructor, create_user):
    edit_student_details(course, instructor, 59, sections="Afternoon and morning")
    assert get_table_rows(instructor_client, course, "section=Morning") == [*range(30), 59]
    assert get_table_rows(instructor_client, course, "section=Afternoon") == list(range(30, 60))
    member = Member.objects.create(course=course, user=create_user("ta"), role="assistant", section="MORNING")
    instructor_client.force_login(member.user)
    assert get_table_rows(instructor_client, course, "section=Afternoon") == [*range(30), 59]


def test_logging_in_from_a_download_url_leads_to_a_page(client, course, instructor):
    url = course.get_absolute_url()
    for requested, expected in [(f"{url}download/?format=csv", f"{url}export/"), ("/template/", "/"), (url, url)]:
        client.logout()
        response = client.post(client.get(requested).url, {"username": instructor.username, "password": PASSWORD})
        assert response.url == expected


def test_an_assistant_sees_who_has_withdrawn_and_no_other_note(client, course, instructor, create_user):
    edit_student_details(course, instructor, 1, withdrawn=True)
    client.force_login(Member.objects.create(course=course, user=create_user("ta"), role="assistant").user)
    notes = re.findall(r'<td class="note">(.*?)</td>', client.get(course.get_absolute_url()).text)
    assert notes == ["", "Withdrawn", *[""] * 58]


def test_exports_carry_overrides_and_the_state_and_only_the_workbook_has_reasons(instructor_client, course, instructor):
    finalise_current_revision(course, instructor)
    override_score(course, instructor, get_student_key(course, 0), 91.5, "Private reason")
    amend_mark(course, instructor, 1, 0, 99.0)
    url = f"/courses/{course.pk}/download/"
    workbook = openpyxl.load_workbook(io.BytesIO(instructor_client.get(url, {"reasons": "on"}).content))
    assert "Private reason" in list(workbook["Grades"].values)[1][-1]
    assert any("Finalised by instructor" in str(row) for row in workbook["Method"].values)
    for kind in (
        "csv",
        "canvas",
        "moodle",
        "brightspace",
        "registrar&csv=on&columns=id&columns=final_score&columns=note",
    ):
        text = instructor_client.get(f"{url}?changes=on&format={kind}").text
        assert ("91.5" in text, "0002702" in text, "0002703" in text, "Private" in text) == (True, True, False, False)
    assert "username" in instructor_client.get(f"{url}?format=blackboard", follow=True).text.lower()
    assert "0002731" not in instructor_client.get(f"{url}?format=csv&section=Morning").text


def test_a_large_class_gets_the_check_sheet_from_the_export_page(instructor_client, instructor, course):
    def has_check(course, query):
        content = instructor_client.get(f"/courses/{course.pk}/download/", query).content
        return "Check" in openpyxl.load_workbook(io.BytesIO(content), read_only=True).sheetnames

    large = create_marked_course(instructor, np.random.default_rng(0).uniform(40, 100, (501, 4)))
    as_offered = FormFieldParser(instructor_client.get(f"/courses/{large.pk}/export/")).values | {"format": "xlsx"}
    assert (has_check(course, {}), has_check(course, {"format": "xlsx"})) == (True, False)
    assert (has_check(large, {}), has_check(large, as_offered)) == (False, True)


def test_the_changes_include_everyone_whom_reopening_moved(instructor_client, course, instructor):
    finalise_current_revision(course, instructor)
    before = get_scores(course)
    amend_mark(course, instructor, 1, 0, 5.0)
    reopen_course(course, instructor, "A fresh clustering", expected_revision=reload_course(course).revision)
    finalise_current_revision(course, instructor)
    moved = {student_id for student_id, score in get_scores(course).items() if score != before[student_id]}
    lines = instructor_client.get(f"/courses/{course.pk}/download/?changes=on&format=csv").text.splitlines()[1:]
    assert 1 < len(moved) < 60
    assert {line.split(",")[0] for line in lines} == moved
