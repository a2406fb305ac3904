"""The locks that maintenance takes while servers may be running."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import OperationalError, connection, transaction
lazy from filelock import FileLock

from grading.errors import OperationRejectedError
from grading.messages import Message
from grading.site.data_directory import LOCK_FILE_NAME, get_data_directory
from grading.site.databases import LOCK_TIMEOUT_SECONDS
from grading.site.storage.schema import ModelClasses

ADVISORY_LOCK_KEY = int.from_bytes(b"gradebnd")


@contextmanager
def lock_maintenance() -> Iterator[None]:
    """Serialise upgrades, daily backups and SQLite restores among the processes that use this database."""
    if connection.vendor == "sqlite":
        with FileLock(get_data_directory() / LOCK_FILE_NAME, mode=0o600):
            yield
    else:
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [ADVISORY_LOCK_KEY])
        try:
            yield
        finally:
            connection.close()  # releases the lock


@contextmanager
def begin_snapshot_transaction(models: ModelClasses) -> Iterator[None]:
    """Read one consistent state of PostgreSQL without blocking edits."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        # TRUNCATE ignores snapshots, so without this lock a restore could empty a table before it is read.
        cursor.execute(f"LOCK TABLE {_join_table_names(models)} IN ACCESS SHARE MODE")
        yield


@contextmanager
def begin_exclusive_transaction(models: ModelClasses) -> Iterator[None]:
    """Block every other reader and writer of PostgreSQL."""
    with transaction.atomic(), connection.cursor() as cursor:
        deadline = time.monotonic() + LOCK_TIMEOUT_SECONDS
        while True:
            try:
                with transaction.atomic():
                    # NOWAIT, because waiting while holding some of the tables could deadlock with an edit.
                    cursor.execute(f"LOCK TABLE {_join_table_names(models)} IN ACCESS EXCLUSIVE MODE NOWAIT")
                break
            except OperationalError:
                if time.monotonic() > deadline:
                    raise OperationRejectedError(
                        Message("The database stayed busy, so nothing was changed. Stop the servers first.")
                    ) from None
                time.sleep(0.01)
        yield


def _join_table_names(models: ModelClasses) -> str:
    return ", ".join(model._meta.db_table for model in models)
