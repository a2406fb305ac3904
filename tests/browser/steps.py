from tests.courses import PASSWORD


def log_in(page, user):
    page.goto("/login/")
    page.get_by_label("Username").fill(user.username)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.wait_for_url("/")
    return page


def get_cell(page, row, column):
    return page.locator(".grid tbody tr").nth(row).locator("input").nth(column)


def assert_conflict_logged(page):
    """The browser logs every 409, which here is the expected answer."""
    assert "409" in page.errors.pop()


def paste_text(cell, text):
    cell.evaluate(
        """(input, text) => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text/plain", text);
            input.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
        }""",
        text,
    )
