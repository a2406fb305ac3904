import pytest
from django.db import IntegrityError

from grading.models import Course, Mark, Student


def filter_first_mark(course):
    return Mark.objects.filter(pk=Mark.objects.filter(student__course=course, status="").first().pk)


@pytest.mark.parametrize(
    "violation",
    [
        lambda course: filter_first_mark(course).update(points=-1),
        lambda course: filter_first_mark(course).update(points=None),
        lambda course: filter_first_mark(course).update(status="absent"),
        lambda course: filter_first_mark(course).update(points=None, status="sick"),
        lambda course: Mark.objects.create(**filter_first_mark(course).values("student_id", "item_id", "points")[0]),
        lambda course: Student.objects.create(course=course, id_number=course.students.first().id_number),
        lambda course: Student.objects.create(course=course, id_number=""),
        lambda course: course.items.update(maximum=0),
        lambda course: course.items.update(name="Same"),
        lambda course: course.assessments.update(weight=-1),
        lambda course: course.assessments.update(name="Same"),
        lambda course: course.members.update(section="Morning"),
        lambda course: course.events.update(actor=None),
        lambda course: Course.objects.update(state="approved"),
        lambda course: course.overrides.create(event=course.events.first(), student=course.students.first(), score=101),
    ],
)
def test_the_database_rejects_invalid_rows(course, violation):
    with pytest.raises(IntegrityError):
        violation(course)


def test_runs_and_history_cannot_be_edited_or_deleted(course):
    for record in (course.runs.get(), course.events.first()):
        with pytest.raises(TypeError):
            record.save()
        with pytest.raises(TypeError):
            record.delete()
