from playwright.sync_api import expect

from tests.browser.quality import assert_usable
from tests.courses import create_course_from_gradebook, get_snapshot, type_mark
from tests.rules.factories import build_gradebook, generate_typical_marks
from tests.rules.worst_case import build_worst_case_gradebook, build_worst_case_settings


def open_analysis(page, course):
    page.goto(f"{course.get_absolute_url()}analysis/")
    expect(page.locator(".analysis-part")).to_have_count(8)
    expect(page.locator(".spinner")).to_have_count(0, timeout=60_000)


def test_the_controls_of_the_page(page, instructor):
    course = create_course_from_gradebook(instructor, build_gradebook([(84, 88, 8.5, 83), *generate_typical_marks(40)]))
    open_analysis(page, course)
    iterations, stability = page.locator("#iterations"), page.locator("#stability")
    iterations.get_by_role("button", name="Next round").click()
    expect(iterations.get_by_role("status")).to_contain_text("Round 1:")
    iterations.get_by_role("slider").press("End")
    expect(iterations.get_by_role("button", name="Next round")).to_be_disabled()

    stability.get_by_role("button", name="Next").click()
    expect(stability.get_by_text("11 to 20 of 41")).to_be_visible()
    expect(stability.get_by_role("button", name="Next")).to_be_focused()

    type_mark(course, instructor, 1, 0, "72")
    stability.get_by_label("Find a student").fill("s1")
    expect(page.locator("#stability-verdict")).to_have_text("Out of date")
    stability.get_by_role("link", name="Analyse it again").click()

    page.get_by_role("link", name="Leave out of the centres").click()
    expect(page.get_by_role("heading", name="Who would move")).to_be_visible()
    assert not get_snapshot(course).gradebook.excluded.any()
    page.get_by_role("button", name="Leave out").click()
    expect(page.locator("#unusual_marks").get_by_text("Left out of the centres")).to_be_visible()


def test_a_failed_request_clears_its_part_and_offers_a_retry(page, course):
    page.route("**/analysis/fairness/**", lambda route: route.fulfill(status=500), times=1)
    open_analysis(page, course)
    page.route("**/analysis/stability/**", lambda route: route.abort(), times=1)
    page.locator("#stability").get_by_role("button", name="Next").click()
    for key in ("fairness", "stability"):
        part, headline = page.locator(f"#{key}"), page.locator(f"#{key}-verdict")
        expect(headline).to_have_text("Not loaded")
        expect(part.get_by_role("table")).to_have_count(0)
        part.get_by_role("button", name="Try again").click()
        expect(part.get_by_role("table")).to_be_visible()
        expect(part.get_by_role("alert")).to_be_hidden()
        expect(headline).not_to_have_text("Not loaded")
    page.errors[:] = [error for error in page.errors if not any(word in error for word in ("500", "FAILED", "htmx:"))]


def test_the_widest_course_is_usable(page, instructor):
    gradebook, settings = build_worst_case_gradebook(size=40), build_worst_case_settings(12)
    open_analysis(page, create_course_from_gradebook(instructor, gradebook, settings))
    page.evaluate("document.querySelectorAll('main details').forEach((details) => { details.open = true; })")
    assert_usable(page)
