import pytest

from grading.models import Member, User
from grading.services.members import set_member_role
from tests.views.forms import submit_form


def get_members_page(client, course):
    return client.get(f"/courses/{course.pk}/people/")


def get_removal_page(client, course, user):
    return client.get(f"/courses/{course.pk}/people/{course.members.get(user=user).pk}/remove/")


def test_a_role_is_given_changed_and_recorded(instructor_client, course, create_user):
    colleague, page = create_user("colleague"), get_members_page(instructor_client, course)
    assert "No account has that username" in submit_form(instructor_client, page, {"username": "nobody"}).text
    page = submit_form(instructor_client, page, {"username": "colleague", "section": "Morning"})
    submit_form(instructor_client, page, {"username": "colleague", "role": "instructor"})
    change = course.events.first().changes.get()
    assert (str(change.text.old), str(change.text.new)) == ("teaching assistant for section Morning", "instructor")
    page = get_removal_page(instructor_client, course, colleague)
    assert "Remove colleague from this course?" in page.text
    assert colleague.memberships.exists()
    submit_form(instructor_client, page, {})
    assert not colleague.memberships.exists()


@pytest.mark.parametrize("has_inactive_colleague", [False, True])
def test_the_last_active_instructor_cannot_leave(
    instructor_client, instructor, course, create_user, has_inactive_colleague
):
    if has_inactive_colleague:
        set_member_role(course, instructor, create_user("former"), Member.Role.INSTRUCTOR)
        User.objects.filter(username="former").update(is_active=False)
    page = get_removal_page(instructor_client, course, instructor)
    assert "at least one instructor" in submit_form(instructor_client, page, {}).text
    page = get_members_page(instructor_client, course)
    assert "at least one instructor" in submit_form(instructor_client, page, {"username": "instructor"}).text
    assert course.members.get(user=instructor).is_instructor
