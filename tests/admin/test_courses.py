from grading.models import Course, Student
from tests.courses import amend_mark
from tests.department import approve_course, dump_database, get_admin_url
from tests.views.forms import submit_form


def test_an_administrator_gives_a_course_a_new_instructor(administrator, finalised, create_user):
    url, successor = get_admin_url("course_instructor", finalised.pk), create_user("successor")
    create_user("gone", is_active=False)
    for username in ("nobody", "gone"):
        assert (
            "No account has that username"
            in submit_form(administrator, administrator.get(url), {"username": username}).text
        )
    submit_form(administrator, administrator.get(url), {"username": "successor"})
    assert finalised.members.get(user=successor).is_instructor
    assert finalised.events.first().actor == administrator.user


def test_deleting_needs_the_name_and_keeps_the_history_for_administrators(
    administrator, reviewer, finalised, instructor
):
    amend_mark(finalised, instructor, 0, 0, 1.0)
    approve_course(finalised, reviewer.user)
    url, events, before = get_admin_url("course_delete", finalised.pk), list(finalised.events.all()), dump_database()
    for changes in ({"name": "Another course"}, {"post": "yes"}):
        assert submit_form(administrator, administrator.get(url), changes).context["form"].errors
    assert dump_database() == before

    submit_form(administrator, administrator.get(url), {"name": "Sample course"})
    assert not Course.objects.exists()
    assert not Student.objects.exists()
    history = get_admin_url("event_changelist")
    assert list(administrator.get(history, {"kind": "of-deleted"}).context["cl"].result_list)[1:] == events
    page = administrator.get(get_admin_url("event_change", events[1].pk)).text
    assert "Amended an erased student" in page
    assert "Appeal upheld" not in page
    assert reviewer.get(history).context["cl"].result_count == 0
    assert reviewer.get(get_admin_url("event_change", events[1].pk)).status_code == 404
