"""A submission whose form no longer exists saves nothing, and shows what was typed."""

import re

from grading.services.finalisation import reopen_course
from grading.services.students import remove_student
from tests.courses import finalise_current_revision, get_snapshot, get_student_key, reload_course
from tests.department import dump_database
from tests.views.forms import submit_form


def get_unsaved_values(page):
    assert page.status_code == 200 and "Nothing was saved" in page.text
    return re.findall(r'<th scope="row">(.*?)</th><td>(.*?)</td>', page.text)


def test_the_input_for_a_removed_student_is_shown_and_not_saved(instructor_client, instructor, course):
    student_key, mark_name = get_student_key(course, 0), f"mark-{get_snapshot(course).item_keys[3]}"
    edit_url, override_url, id_url = (
        f"/courses/{course.pk}/students/{student_key}/{suffix}/" for suffix in ("edit", "override", "id")
    )
    page = instructor_client.get(edit_url)
    remove_student(course, instructor, student_key)
    database = dump_database()
    for url, changes, expected in [
        (edit_url, {"name": "<b>", mark_name: "12.5"}, [("Name", "&lt;b&gt;"), ("Report", "12.5")]),
        (override_url, {"override-score": "71", "override-reason": "Ill"}, [("Score", "71"), ("Reason", "Ill")]),
        (id_url, {"id-id_number": "X9"}, [("ID", "X9")]),
    ]:
        assert get_unsaved_values(submit_form(instructor_client, page, changes, url)) == expected
    assert dump_database() == database
    assert instructor_client.get(edit_url).status_code == 404


def test_the_reason_is_shown_if_the_course_was_already_reopened(instructor_client, instructor, course):
    finalise_current_revision(course, instructor)
    page = instructor_client.get(f"/courses/{course.pk}/reopen/")
    reopen_course(course, instructor, "First", expected_revision=reload_course(course).revision)
    assert get_unsaved_values(submit_form(instructor_client, page, {"reason": "Second"})) == [("Reason", "Second")]
