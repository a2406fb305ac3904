from playwright.sync_api import expect

from tests.browser.quality import assert_usable
from tests.courses import create_course_from_gradebook, get_snapshot
from tests.schemes import build_scheme_gradebook


def test_items_are_edited_in_the_table_and_in_settings(page, instructor):
    course = create_course_from_gradebook(instructor, build_scheme_gradebook())
    page.goto(course.get_absolute_url())
    page.get_by_role("link", name="4 items").click()
    cell = page.get_by_label("s3, HW 3, dropped")
    cell.fill("complete")
    cell.press("Enter")
    expect(page.locator("#save-status")).to_have_text("Saved")
    page.get_by_label("s3, HW 1").fill("1")
    page.keyboard.press("Enter")
    expect(page.locator(".dropped").get_by_label("s3, HW 1, dropped")).to_have_value("1")
    assert_usable(page)
    page.get_by_label("Marks to show").select_option("Course extra credit")
    expect(page.get_by_label("s4, Survey")).to_have_value("1")

    page.goto(f"{course.get_absolute_url()}settings/")
    page.get_by_role("button", name="Add an assessment").click()
    page.keyboard.type("Labs")
    page.get_by_role("group", name="Labs").get_by_label("Drop the lowest").fill("1")
    page.locator("[name=items-1-assessment]").select_option("Labs")
    page.get_by_role("button", name="Add an item").click()
    page.keyboard.type("Lab 2")
    page.locator("[name=items-7-assessment]").select_option("Labs")
    page.locator("[name=items-7-maximum]").fill("5")
    page.get_by_role("button", name="Preview the changes").click()
    assert_usable(page)
    page.get_by_role("button", name="Save these settings").click()
    expect(page.get_by_text("The settings are saved.")).to_be_visible()
    gradebook = get_snapshot(course).gradebook
    labs = gradebook.assessments[2]
    assert (labs.name, labs.drop_lowest, [item.name for item in labs.items]) == ("Labs", 1, ["HW 2", "Lab 2"])
    assert gradebook.marks[3, :2].tolist() == [1, 10]
