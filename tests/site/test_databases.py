import sys

import psycopg
import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db import connection

from grading.site.databases import build_postgresql_settings
from tests.installations import create_postgresql_installation


def test_database_url_is_parsed():
    database = build_postgresql_settings("postgresql://grades:p%40ss%2F@db.test:6543/grades?sslmode=require")
    parts = [database[part] for part in ("USER", "PASSWORD", "HOST", "PORT", "NAME")]
    assert parts == ["grades", "p@ss/", "db.test", 6543, "grades"]
    assert database["OPTIONS"]["sslmode"] == "require"


@pytest.mark.parametrize(
    "url", ["mysql://me:hush@db/grades", "postgres://me:hush@db", "postgres://me:hush/x@db/grades"]
)
def test_invalid_database_url_error_omits_the_password(url):
    with pytest.raises(ImproperlyConfigured, match="must look like") as raised:
        build_postgresql_settings(url)
    assert "hush" not in str(raised.value)


def test_missing_driver_is_reported(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(ImproperlyConfigured, match="--extra postgres"):
        build_postgresql_settings("postgres://db.test/grades")


def test_commits_are_synchronous(db):
    query, expected = {"sqlite": ("PRAGMA synchronous", 2), "postgresql": ("SHOW synchronous_commit", "on")}[
        connection.vendor
    ]
    with connection.cursor() as cursor:
        cursor.execute(query)
        assert cursor.fetchone() == (expected,)


def test_missing_postgresql_database_is_reported(tmp_path):
    installation = create_postgresql_installation(tmp_path / "data")
    installation.environment["DATABASE_URL"] += "_mistyped"
    assert 'mistyped" does not exist' in installation.run_command("serve", "--port=0", succeeds=False)


def test_postgresql_processes_share_all_state_and_reconnect(tmp_path):
    installation = create_postgresql_installation(
        tmp_path / "data",
        GRADEBANDS_SECRET_KEY="the same in every process, and long enough",
        GRADEBANDS_DAILY_BACKUPS="0",
    )
    with installation.start_server() as first_server, installation.start_server() as second_server:
        client = first_server.create_first_account()
        preview = client.upload_file(b"Student ID,Report\nS1,71\nS2,82\n")
        course = client.clone_for(second_server.url).confirm_import(preview)
        assert list(client.get(course).parse_marks().values()) == ["71", "82"]

        # Simulate a PostgreSQL restart, which closes the servers' persistent connections.
        with psycopg.connect(installation.environment["DATABASE_URL"]) as database:
            database.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
                "WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )
        assert {client.get(course).status for _ in range(10)} == {200}
    assert list(installation.data_directory.iterdir()) == []
