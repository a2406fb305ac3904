"""Real server processes lose no data through a kill, concurrent edits, or a backup and restore."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import batched

import psycopg
import pytest

from tests.installations import build_marks_csv, create_seeded_installation, download_exports
from tests.servers import wait_until
from tests.views.forms import FormFieldParser

both_databases = pytest.mark.parametrize("database", ["sqlite", "postgresql"])
SAMPLE_COURSE = "/courses/1/"
EDITOR_COUNT, PROCESS_COUNT, EDITS_PER_EDITOR = 8, 2, 8


def is_writing_marks(installation):
    """Return whether a transaction is open that has already written part of an import."""
    if url := installation.environment.get("DATABASE_URL"):
        with psycopg.connect(url) as connection:
            query = "SELECT count(*) FROM pg_locks WHERE relation = 'grading_mark'::regclass AND mode = %s"
            query += " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
            return connection.execute(query, ["RowExclusiveLock"]).fetchone()[0] > 0
    if installation.database_path.with_suffix(".sqlite3-wal").stat().st_size < 500_000:
        return False
    with closing(sqlite3.connect(installation.database_path, timeout=0)) as connection:
        try:
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            return True
    return False


@both_databases
def test_kill_during_an_import_leaves_one_complete_gradebook(tmp_path, database):
    installation = create_seeded_installation(tmp_path / "data", database)
    old_file, new_file = build_marks_csv(10_000, seed=1), build_marks_csv(10_000, seed=2)
    with installation.start_server() as server, ThreadPoolExecutor() as executor:
        client = server.log_in()
        course = client.confirm_import(client.upload_file(old_file))
        original_export, preview = client.download_export(course), client.upload_file(new_file, course)
        if database == "sqlite":
            with closing(sqlite3.connect(installation.database_path)) as connection:
                # After this checkpoint, the write-ahead log holds only the import's pages.
                assert connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0
        import_future = executor.submit(client.confirm_import, preview)
        wait_until(lambda: is_writing_marks(installation) or import_future.done(), interval_seconds=0.005)
        server.suspend()
        assert is_writing_marks(installation), "The import finished before the kill."
        server.stop(kill=True)
        assert isinstance(import_future.exception(), OSError)

    with installation.start_server() as server:
        client = client.clone_for(server.url)
        assert client.download_export(course) == original_export
        client.confirm_import(preview)  # the upload is still pending
        server.stop(kill=True)

    with installation.start_server() as server:
        client = client.clone_for(server.url)
        assert (
            client.download_export(course)
            == client.download_export(client.confirm_import(client.upload_file(new_file)))
            != original_export
        )
    installation.run_command("backup", tmp_path / "checked.sqlite3")  # runs the integrity check


@both_databases
def test_concurrent_editors_on_two_processes_lose_no_acknowledged_edit(tmp_path, database):
    installation = create_seeded_installation(tmp_path / "data", database)
    with ExitStack() as stack:
        servers = [stack.enter_context(installation.start_server()) for _ in range(PROCESS_COUNT)]
        client = servers[0].log_in()
        original_marks = client.get(SAMPLE_COURSE).parse_marks()
        contended_cell, *other_cells = original_marks
        client.edit_mark(SAMPLE_COURSE, contended_cell, original_marks[contended_cell], "0").assert_status(200)

        def run_editor(editor):
            """Edit this editor's own cells, and compete with the other editors for the contended cell."""
            acknowledged, accepted_edits = {}, []
            for edit_index, cell in enumerate(other_cells[editor::EDITOR_COUNT][:EDITS_PER_EDITOR]):
                editor_client = client.clone_for(servers[(editor + edit_index) % PROCESS_COUNT].url)
                mark = f"{10 + editor}.{edit_index + 1:02}5"
                editor_client.edit_mark(SAMPLE_COURSE, cell, original_marks[cell], mark).assert_status(200)
                acknowledged[cell] = mark
                current_marks = (
                    client.clone_for(servers[(editor + edit_index + 1) % PROCESS_COUNT].url)
                    .get(SAMPLE_COURSE)
                    .assert_status(200)
                    .parse_marks()
                )
                assert current_marks[cell] == mark
                status = editor_client.edit_mark(
                    SAMPLE_COURSE, contended_cell, current_marks[contended_cell], mark
                ).status
                assert status in (200, 409)
                if status == 200:
                    accepted_edits.append((current_marks[contended_cell], mark))
            return acknowledged, accepted_edits

        with ThreadPoolExecutor(EDITOR_COUNT) as executor:
            results = list(executor.map(run_editor, range(EDITOR_COUNT)))
        for server in servers:
            server.stop(kill=True)
            assert server.output.endswith("Press Ctrl+C to stop.\n")

    acknowledged = {cell: mark for edits, _ in results for cell, mark in edits.items()}
    accepted_edits = [step for _, steps in results for step in steps]
    replaced_by, last_mark = dict(accepted_edits), "0"
    for _ in accepted_edits:  # the edits form one chain, so none overwrote a mark that its editor had not read
        last_mark = replaced_by.pop(last_mark)
    assert len(acknowledged) == EDITOR_COUNT * EDITS_PER_EDITOR and accepted_edits
    with installation.start_server() as server:
        assert client.clone_for(server.url).get(SAMPLE_COURSE).parse_marks() == original_marks | acknowledged | {
            contended_cell: last_mark
        }
    history = installation.run_python("print(Event.objects.filter(action='marks').count())")
    assert int(history) == 1 + len(acknowledged) + len(accepted_edits)


@both_databases
def test_an_edit_racing_a_change_of_maximum_is_never_stored_after_it(tmp_path, database):
    installation = create_seeded_installation(tmp_path / "data", database)
    with installation.start_server() as server, ThreadPoolExecutor(EDITOR_COUNT) as executor:
        client = server.log_in()
        original_marks = client.get(SAMPLE_COURSE).parse_marks()
        cells = [cell for cell in original_marks if cell[1] == next(iter(original_marks))[1]]
        client.edit_mark(SAMPLE_COURSE, cells[0], original_marks[cells[0]], "1").assert_status(200)
        settings_path = f"{SAMPLE_COURSE}settings/"

        def submit_settings(page, changes):
            values = FormFieldParser(page).values
            return client.post(settings_path, **values | changes)

        def edit_mark(cell, delay_seconds):
            time.sleep(delay_seconds)
            return client.clone_for(server.url).edit_mark(SAMPLE_COURSE, cell, original_marks[cell], "7.25").status

        # An edit that commits first makes the preview stale, so the race is repeated until the change wins it.
        page, statuses = submit_settings(client.get(settings_path), {"assessments-0-maximum": "200"}), {}
        for round_index, round_cells in enumerate([*batched(cells[1:41], EDITOR_COUNT, strict=True), ()]):
            futures = {cell: executor.submit(edit_mark, cell, round_index * 0.005) for cell in round_cells}
            page = submit_settings(page, {"save": ""})
            statuses |= {cell: future.result() for cell, future in futures.items()}
            if page.status == 200:
                page = submit_settings(page, {})
            else:
                break
        page.assert_status(302)
        assert set(statuses.values()) <= {200, 409}
        assert edit_mark(cells[-1], 0) == 409
        stored_edits = {cell: "7.25" for cell, status in statuses.items() if status == 200}
        assert client.get(SAMPLE_COURSE).parse_marks() == original_marks | {cells[0]: "1"} | stored_edits
    actions = installation.run_python("print(*Event.objects.order_by('pk').values_list('action', flat=True))").split()
    assert actions[actions.index("marks") :] == ["marks"] * (1 + len(stored_edits)) + ["settings"]


@both_databases
def test_restored_backup_gives_identical_exports(tmp_path, database):
    installation, backup = create_seeded_installation(tmp_path / "data", database), tmp_path / "backup.sqlite3"
    with installation.start_server() as server:
        client = server.log_in()
        finalised = client.confirm_import(client.upload_file(build_marks_csv(300, seed=3)))
        client.submit_form(client.get(f"{finalised}finalise/"), acknowledged="on").assert_status(302)
        expected_exports = [download_exports(client, course) for course in (SAMPLE_COURSE, finalised)]
        installation.run_command("backup", backup)
        cell, mark = next(iter(client.get(SAMPLE_COURSE).parse_marks().items()))
        client.edit_mark(SAMPLE_COURSE, cell, mark, "1.5").assert_status(200)
        edited = download_exports(client, SAMPLE_COURSE)
        assert edited != expected_exports[0]

        undo_backup = installation.run_command("restore", backup).split("kept in ")[1].strip()
        assert client.get(SAMPLE_COURSE).location.startswith("/login/")
        client = server.log_in()
        assert [download_exports(client, course) for course in (SAMPLE_COURSE, finalised)] == expected_exports

        installation.run_command("restore", undo_backup)
        assert download_exports(server.log_in(), SAMPLE_COURSE) == edited


@both_databases
def test_edit_acknowledged_during_a_restore_is_in_the_undo_backup(tmp_path, database):
    installation, backup = create_seeded_installation(tmp_path / "data", database), tmp_path / "backup.sqlite3"
    with installation.start_server() as server, ThreadPoolExecutor() as executor:
        client = server.log_in()
        original_marks = client.get(SAMPLE_COURSE).parse_marks()
        cell = next(iter(original_marks))
        client.edit_mark(SAMPLE_COURSE, cell, original_marks[cell], "1").assert_status(200)

        def edit_until_rejected():
            marks, deadline = ["1"], time.monotonic() + 120
            while time.monotonic() < deadline:
                response = client.edit_mark(SAMPLE_COURSE, cell, marks[-1], mark := f"2.{len(marks):04}1")
                if response.status != 200:
                    assert response.status in (302, 409)
                    break
                marks.append(mark)
            return marks

        edits_future = executor.submit(edit_until_rejected)
        installation.run_command("backup", backup)
        undo_backup = installation.run_command("restore", backup).split("kept in ")[1].strip()
        marks = edits_future.result()
        assert server.log_in().get(SAMPLE_COURSE).parse_marks()[cell] in marks[:-1]
        installation.run_command("restore", undo_backup)
        assert server.log_in().get(SAMPLE_COURSE).parse_marks() == original_marks | {cell: marks[-1]}
