import logging

import pytest

from grading.site.logs import RedactingFormatter
from tests.http_client import HttpClient
from tests.installations import create_seeded_installation

# Each statement makes the database reject a mark, with a message that quotes it.
REJECTING_CONSTRAINTS = {
    "sqlite": "CREATE TRIGGER reject_mark BEFORE INSERT ON grading_mark "
    "BEGIN SELECT RAISE(ABORT, 'Zebedee has 61.375'); END",
    "postgresql": "ALTER TABLE grading_mark ADD CONSTRAINT reject_mark CHECK (points <> 61.375)",
}
EXPECTED_ERROR_CODES = {"sqlite": "SQLITE_CONSTRAINT_TRIGGER", "postgresql": "CheckViolation: 23514, reject_mark"}


@pytest.mark.parametrize("database", REJECTING_CONSTRAINTS)
def test_server_log_locates_the_error_and_omits_names_and_marks(tmp_path, database):
    installation = create_seeded_installation(tmp_path / "data", database)
    installation.run_python(
        f"from django.db import connection; connection.cursor().execute({REJECTING_CONSTRAINTS[database]!r})"
    )
    with installation.start_server() as server:
        anonymous_client, client = HttpClient(server.url), server.log_in()
        anonymous_client.submit_form(
            anonymous_client.get("/login/"), username="Zebedee", password="incorrect"
        ).assert_status(200)
        client.get("/Zebedee/").assert_status(404)
        client.upload_file(b"Student ID,Name,Report\nS1,Zebedee,61.375 or so\n").assert_status(200)
        client.get("/courses/1/", q="Zebedee").assert_status(200)
        cell, mark = next(iter(client.get("/courses/1/").parse_marks().items()))
        client.edit_mark("/courses/1/", cell, mark, "61.375").assert_status(500)
        log = server.output
    assert "zebedee" not in log.lower() and "61.375" not in log
    assert (
        "Internal Server Error: /courses/1/marks/" in log
        and "in edit_marks" in log
        and EXPECTED_ERROR_CODES[database] in log
    )


def test_formatter_redacts_chained_exceptions_and_query_strings():
    name = "Zebedee"
    with pytest.raises(ValueError) as raised:
        try:
            {}[name]
        except KeyError:
            float(name)
    exception_info = raised.type, raised.value, raised.tb
    record = logging.LogRecord("any", logging.ERROR, "", 0, "GET %s", (f"/courses/1/?q={name}",), exception_info)
    assert logging.Formatter().format(record).count(name) == 3
    text = RedactingFormatter().format(record)
    assert name not in text
    assert "GET /courses/1/" in text and text.index("KeyError") < text.index("float(name)") < text.index("ValueError")
