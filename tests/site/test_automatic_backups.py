import shutil
import sqlite3
from contextlib import closing

import pytest

from grading.site.data_directory import ensure_backup_directory
from grading.site.storage.backups import create_backup, create_daily_backup
from tests.installations import (
    create_postgresql_installation,
    create_seeded_installation,
    execute_sql,
)
from tests.servers import REPOSITORY_ROOT, Installation

RELEASE_DUMP = REPOSITORY_ROOT / "tests" / "releases" / "0.1.0.sql"
MIGRATIONS_QUERY = "SELECT app, name FROM django_migrations ORDER BY app, name"
LOAD_WITHOUT_MIGRATING_SCRIPT = """
from pathlib import Path
from django.db import connection, transaction
from grading.site.storage import schema, sqlite_files, tables

with sqlite_files.attach_sqlite(Path("release.sqlite3")) as source:
    schema.copy_schema(source, connection)
    with transaction.atomic():
        tables.copy_tables(schema.load_historical_models(source), source, connection)
"""
# Upgrades from six schemas. Migration is skipped, as if it had failed, and the last upgrade is attempted three times.
REPEAT_UPGRADES_SCRIPT = """
from unittest.mock import patch
from django.db import connection
from grading.site.storage import backups

for attempt_count in (1, 1, 1, 1, 1, 3):
    connection.cursor().execute("DELETE FROM django_migrations WHERE id = (SELECT max(id) FROM django_migrations)")
    with patch.object(backups, "call_command"):
        for _ in range(attempt_count):
            latest_path = backups.upgrade_database()
print(latest_path)
"""


@pytest.fixture
def backup_directory(transactional_db, tmp_path, monkeypatch):
    monkeypatch.setenv("GRADEBANDS_DATA_DIR", str(tmp_path))
    return ensure_backup_directory()


def test_daily_backup_is_made_once_and_only_if_there_is_an_account(backup_directory, create_user):
    create_daily_backup()
    assert list(backup_directory.iterdir()) == []
    create_user("instructor")
    create_daily_backup()
    create_user("assistant")
    create_daily_backup()
    (path,) = backup_directory.iterdir()
    assert execute_sql(path, "SELECT username FROM grading_user") == [("instructor",)]


def test_retention_removes_the_oldest_daily_backups_and_no_file_of_the_user(backup_directory, instructor, settings):
    settings.DAILY_BACKUP_COUNT = 2
    oldest, newer, manual, copy, text = (
        backup_directory / f"2020-01-0{day}-120000-daily.sqlite3" for day in (4, 5, 1, 2, 3)
    )
    create_backup(oldest, is_automatic=True)
    create_backup(newer, is_automatic=True)
    create_backup(manual)
    shutil.copy(oldest, copy)
    text.write_text("notes")
    create_daily_backup()
    (latest,) = set(backup_directory.iterdir()) - {newer, manual, copy, text}
    assert latest != oldest and all(path.exists() for path in (newer, manual, copy, text))


def test_retention_keeps_one_upgrade_backup_for_each_of_five_schemas(tmp_path):
    installation = create_seeded_installation(tmp_path / "data")
    migration_count = len(execute_sql(installation.database_path, MIGRATIONS_QUERY))
    latest_path = installation.run_python(REPEAT_UPGRADES_SCRIPT)
    paths = list(installation.data_directory.glob("backups/*"))
    assert sorted(migration_count - len(execute_sql(path, MIGRATIONS_QUERY)) for path in paths) == [2, 3, 4, 5, 6]
    assert latest_path in map(str, paths)


def test_postgresql_backup_before_an_upgrade_has_the_old_schema_and_restores_on_both_databases(tmp_path):
    with closing(sqlite3.connect(release_path := tmp_path / "release.sqlite3")) as database:
        database.executescript(RELEASE_DUMP.read_text())
    upgraded = create_postgresql_installation(
        tmp_path / "data", PYTHONPATH=str(REPOSITORY_ROOT), GRADEBANDS_DAILY_BACKUPS="0"
    )
    upgraded.run_python(LOAD_WITHOUT_MIGRATING_SCRIPT)
    with upgraded.start_server() as server:
        (backup,) = upgraded.data_directory.glob("backups/*-before-upgrade.sqlite3")
        assert str(backup) in server.output
    for query in (MIGRATIONS_QUERY, "SELECT id, set_aside FROM grading_student ORDER BY id"):
        assert execute_sql(backup, query) == execute_sql(release_path, query)

    for installation in (upgraded, Installation(tmp_path / "sqlite", PYTHONPATH=str(REPOSITORY_ROOT))):
        installation.run_command("restore", backup)
        contents = installation.run_python("from tests.releases.contents import print_contents; print_contents()")
        assert contents.splitlines() == RELEASE_DUMP.with_suffix(".txt").read_text().splitlines()
