from playwright.sync_api import expect


def test_back_after_saving_a_preview_opens_the_settings(page, course):
    page.goto(f"/courses/{course.pk}/settings/")
    page.get_by_label("Decimals").select_option("0")
    page.get_by_role("button", name="Preview the changes").click()
    page.wait_for_load_state()
    page.get_by_role("button", name="Save these settings").click()
    expect(page.get_by_text("The settings are saved.")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Decimals")).to_have_value("0")
