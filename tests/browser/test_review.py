from playwright.sync_api import expect

from grading.services.finalisation import reopen_course
from tests.browser.quality import assert_usable
from tests.courses import (
    amend_mark,
    finalise_current_revision,
    get_scores,
    get_snapshot,
    get_student_key,
    reload_course,
)
from tests.department import ADMINISTRATOR, REVIEWER, get_admin_url, override_row

APPEALING = 5


def finalise_in(page, course):
    page.goto(course.get_absolute_url())
    page.get_by_role("link", name="Finalise", exact=True).click()
    page.get_by_label("Defer the 1 student").check()
    assert_usable(page)
    page.get_by_role("button", name="Finalise the grades").click()
    expect(page.locator("#state")).to_have_text("Finalised")


def open_from_the_queue(page):
    page.goto("/")
    page.get_by_role("link", name="Department").click()
    page.get_by_role("link", name="Review Sample course").click()


def submit_decision(page, button):
    page.get_by_role("button", name=button).click()
    expect(page.get_by_role("heading", name="Nothing awaits review")).to_be_visible()


def test_from_finalising_to_an_approved_appeal(page, open_page_as, create_user, course):
    reviewer, before = open_page_as(create_user("reviewer", **REVIEWER)), get_scores(course)
    gradebook = get_snapshot(course).gradebook
    finalise_in(page, course)

    open_from_the_queue(reviewer)
    reviewer.get_by_role("button", name="Return with the note").click()
    expect(reviewer.get_by_text("Say what the instructor should look at.")).to_be_in_viewport()
    reviewer.get_by_label("Note").fill("Why is one report missing?")
    submit_decision(reviewer, "Return with the note")
    assert_usable(reviewer)

    page.reload()
    expect(page.get_by_text("Why is one report missing?")).to_be_visible()
    finalise_in(page, course)
    open_from_the_queue(reviewer)
    submit_decision(reviewer, "Approve the grades")
    page.reload()
    expect(page.locator("#state")).to_have_text("Approved")
    assert get_scores(course) == before

    page.get_by_role("link", name="Reopen").click()
    expect(page.get_by_role("heading", name="Who would move")).to_be_visible()
    assert_usable(page)
    page.goto(f"{course.get_absolute_url()}students/{get_student_key(course, APPEALING)}/edit/")
    assert_usable(page)
    page.get_by_label("Report", exact=True).fill("99")
    page.locator("[name=reason]").fill("The appendix was not marked")
    page.get_by_role("button", name="Save the amendment").click()
    expect(page.locator("#state")).to_have_text("Finalised")

    open_from_the_queue(reviewer)
    changed, student = reviewer.locator("#since-approval"), gradebook.ids[APPEALING]
    after = get_scores(course)[student]
    expect(changed).to_contain_text("The appendix was not marked")
    expect(changed.locator("tbody tr")).to_have_count(1)
    expect(changed.locator("tbody td")).to_contain_text([student, str(before[student]), str(after)])
    assert_usable(reviewer)
    submit_decision(reviewer, "Approve the grades")

    page.reload()
    expect(page.locator("#state")).to_have_text("Approved")
    assert after > before[student]
    assert get_scores(course) == before | {student: after}


def test_every_page_of_the_departments_site_is_usable(open_page_as, create_user, course, instructor):
    finalise_current_revision(course, instructor)
    reopen_course(course, instructor, "Unbroken" * 30, expected_revision=reload_course(course).revision)
    override_row(course, instructor, 0, 80)
    finalise_current_revision(course, instructor)
    amend_mark(course, instructor, APPEALING, 3, 99.0)
    page = open_page_as(create_user("administrator", **ADMINISTRATOR))
    for url in [
        "/admin/",
        *(get_admin_url(f"{name}_changelist") for name in ("course", "student", "graderun", "event", "user")),
        *(get_admin_url(f"course_{name}", course.pk) for name in ("change", "instructor", "delete")),
        get_admin_url("course_exceptions", course.pk, "overrides"),
        get_admin_url("student_change", get_student_key(course, APPEALING)),
        get_admin_url("graderun_change", reload_course(course).final_run_id),
        get_admin_url("event_change", course.events.get(action="imported").pk),
        get_admin_url("user_add"),
        *(get_admin_url(f"user_{name}", instructor.pk) for name in ("change", "password")),
    ]:
        assert page.goto(url).ok, url
        assert_usable(page)

    page.goto(get_admin_url("course_change", course.pk))
    page.get_by_role("link", name="Every grade").click()
    page.get_by_role("searchbox").fill("0002701")
    page.get_by_role("button", name="Search").click()
    expect(page.locator(".field-score")).to_have_text(["80.0"])
    page.get_by_role("link", name="Back to your courses").click()
    page.wait_for_url("/")
