"""A new user's first minutes, on the real server."""

import openpyxl
from playwright.sync_api import expect

from grading.rules.sample import create_sample_gradebook
from tests.courses import build_rows, build_workbook
from tests.servers import PASSWORD, Installation


def test_from_the_first_start_to_the_downloaded_grades(tmp_path, new_page):
    students = create_sample_gradebook().take(list(range(40)))
    (tmp_path / "Design studio.xlsx").write_bytes(build_workbook(build_rows(students)))
    with Installation(tmp_path / "data").start_server() as server:
        page = new_page(server.url)
        page.goto(server.first_account_url)
        page.get_by_label("Username").fill("instructor")
        for field in page.locator("[type=password]").all():
            field.fill(PASSWORD)
        page.get_by_role("button", name="Create the account").click()

        page.get_by_label("Drop a gradebook here").set_input_files(tmp_path / "Design studio.xlsx")
        expect(page.locator("#contents")).to_contain_text(students.names[0], timeout=60_000)
        page.get_by_role("button", name="Confirm and see the grades").click()

        rows = page.locator("tr[data-student]")
        expect(rows).to_have_count(len(students), timeout=60_000)
        displayed_scores = dict(
            rows.evaluate_all("rows => rows.map(r => [r.cells[1].textContent, r.querySelector('.score').textContent])")
        )
        page.get_by_role("link", name="Export", exact=True).click()
        with page.expect_download() as downloading:
            page.get_by_role("button", name="Download Excel workbook").click()
        downloading.value.save_as(tmp_path / "grades.xlsx")
        assert server.output.endswith("Press Ctrl+C to stop.\n")

    header, *lines = openpyxl.load_workbook(tmp_path / "grades.xlsx")["Grades"].values
    saved = {line[0]: line[header.index("Final score")] for line in lines}
    assert saved == {student: float(score) if score else None for student, score in displayed_scores.items()}
    assert saved.keys() == set(students.ids) and len(set(saved.values())) > 20
