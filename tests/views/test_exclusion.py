import pytest

from grading.rules.settings import Settings
from tests.courses import (
    create_course_from_gradebook,
    finalise_current_revision,
    get_scores,
    get_snapshot,
    get_student_key,
    type_mark,
)
from tests.department import dump_database
from tests.rules.factories import build_gradebook, generate_typical_marks
from tests.views.forms import FormFieldParser

MARKS = [(80, 84, 70, 78), *generate_typical_marks(30)]


@pytest.fixture
def course(instructor):
    return create_course_from_gradebook(instructor, build_gradebook(MARKS), Settings())


@pytest.fixture
def url(course):
    return f"/courses/{course.pk}/students/{get_student_key(course, 0)}/exclusion/"


def test_the_preview_lists_exactly_the_changes_that_are_applied(instructor_client, instructor, course, url):
    old_scores, database = get_scores(course), dump_database()
    preview = instructor_client.get(url)
    assert dump_database() == database

    response = instructor_client.post(url + "?from=analysis", FormFieldParser(preview).values)
    assert response.url == f"/courses/{course.pk}/analysis/"
    new_scores = get_scores(course)
    without_student = create_course_from_gradebook(instructor, build_gradebook(MARKS[1:]))
    assert list(new_scores.values())[1:] == list(get_scores(without_student).values())
    expected = {id_: (score, new_scores[id_]) for id_, score in old_scores.items() if score != new_scores[id_]}
    assert len(expected) > 3
    assert {
        change.id: (float(change.old_score), float(change.new_score)) for change in preview.context["score_changes"]
    } == expected

    response = instructor_client.post(url, FormFieldParser(instructor_client.get(url)).values)
    assert response.url == url.replace("exclusion", "edit")
    assert get_scores(course) == old_scores


def test_a_classmates_new_mark_requires_a_new_preview(instructor_client, instructor, course, url):
    values = FormFieldParser(instructor_client.get(url)).values
    type_mark(course, instructor, 5, 0, "12")
    response = instructor_client.post(url, values)
    assert "nothing was saved" in response.text
    assert not get_snapshot(course).gradebook.excluded.any()
    instructor_client.post(url, FormFieldParser(response).values)
    assert get_snapshot(course).gradebook.excluded.nonzero()[0].tolist() == [0]


def test_a_finalised_course_has_no_preview(instructor_client, instructor, course, url):
    finalise_current_revision(course, instructor)
    assert "Reopen it to change who shapes the centres" in instructor_client.get(url, follow=True).text
