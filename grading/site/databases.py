"""Django's connection settings for the two supported databases, and the classification of SQLite's errors."""

import sqlite3
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured

from grading.messages import Message

LOCK_TIMEOUT_SECONDS = 60
SQLITE_PRAGMAS = {
    "journal_mode": "WAL",  # readers and backups never wait for a writer
    "synchronous": "FULL",  # an edit is on the disk before it is acknowledged
    "fullfsync": "ON",  # on macOS, fsync alone does not flush the drive's cache
    "journal_size_limit": 64 * 1024 * 1024,
}
PERSISTENT_CONNECTION_SETTINGS = {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}


def build_sqlite_settings(path: Path) -> dict[str, Any]:
    # SQLite ignores select_for_update, so each transaction acquires the write lock when it begins.
    options = {"transaction_mode": "IMMEDIATE", "timeout": LOCK_TIMEOUT_SECONDS}
    options["init_command"] = ";".join(f"PRAGMA {name}={value}" for name, value in SQLITE_PRAGMAS.items())
    return {"ENGINE": "django.db.backends.sqlite3", "NAME": path, "OPTIONS": options, **PERSISTENT_CONNECTION_SETTINGS}


def build_postgresql_settings(url: str) -> dict[str, Any]:
    """Error messages omit `url`, which may contain a password."""
    try:
        database = environ.Env.db_url_config(url) if url.startswith(("postgres://", "postgresql://")) else {}
    except ValueError:
        database = {}
    if not database.get("NAME"):
        raise ImproperlyConfigured(
            Message(
                "DATABASE_URL must look like postgres://user:password@host:5432/name, with any / # or ? in the "
                "password percent-encoded. Unset it to use SQLite."
            )
        )
    if not find_spec("psycopg"):
        raise ImproperlyConfigured(
            Message(
                "DATABASE_URL is set, but the PostgreSQL driver is not installed. In the Gradebands directory, "
                'use "uv run --extra postgres gradebands ..." or run: pip install ".[postgres]"'
            )
        )
    return (
        database | PERSISTENT_CONNECTION_SETTINGS | {"OPTIONS": {"connect_timeout": 10} | database.get("OPTIONS", {})}
    )


def is_corruption_error(error: Exception) -> bool:
    return _get_sqlite_result_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def is_io_error(error: Exception) -> bool:
    io_codes = (
        sqlite3.SQLITE_FULL,
        sqlite3.SQLITE_IOERR,
        sqlite3.SQLITE_CANTOPEN,
        sqlite3.SQLITE_READONLY,
        sqlite3.SQLITE_PERM,
    )
    return _get_sqlite_result_code(error) in io_codes


def _get_sqlite_result_code(error: Exception) -> int:
    """Return the primary result code, which is the low byte of the extended one. Django wraps the driver's error."""
    driver_error = error if isinstance(error, sqlite3.Error) else error.__cause__
    return getattr(driver_error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
