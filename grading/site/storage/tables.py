"""Copies every table between SQLite and PostgreSQL without `Model.save`, so that no value or timestamp changes."""

from itertools import batched
from pathlib import Path
from typing import Any

from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import BinaryField, Field, JSONField, Model

from grading.models import bulk
from grading.site.storage.schema import ModelClasses, copy_schema
from grading.site.storage.sqlite_files import attach_sqlite

BATCH_SIZE = 10_000
BINARY_BATCH_SIZE = 20  # a binary field can hold a whole gradebook


def export_postgresql(models: ModelClasses, path: Path) -> None:
    """Copy the default database into the empty SQLite file `path`. Call it in a snapshot or exclusive transaction."""
    with attach_sqlite(path) as target:
        copy_schema(connection, target)
        with transaction.atomic(target.alias):
            copy_tables(models, connection, target)
        with target.cursor() as cursor:
            cursor.execute("PRAGMA journal_mode=DELETE")


def copy_tables(models: ModelClasses, source: BaseDatabaseWrapper, target: BaseDatabaseWrapper) -> None:
    """Replace the rows of `target`. Call it in a transaction, which defers foreign keys, so order does not matter."""
    with target.cursor() as cursor:
        for statement in target.ops.sql_flush(no_style(), [model._meta.db_table for model in models]):
            cursor.execute(statement)
    for model in models:
        _copy_rows(model, source, target)
    target.check_constraints()
    for model in models:
        if model._meta.auto_field:
            _copy_sequence(model._meta.db_table, model._meta.auto_field.get_attname(), source, target)


def _copy_rows(model: type[Model], source: BaseDatabaseWrapper, target: BaseDatabaseWrapper) -> None:
    fields = model._meta.local_concrete_fields
    columns = [str(field.column) for field in fields]
    batch_size = BINARY_BATCH_SIZE if any(isinstance(field, BinaryField) for field in fields) else BATCH_SIZE
    query = model._base_manager.using(source.alias).order_by("pk").values_list(*(field.attname for field in fields))
    rows = (
        [_adapt_value(field, value, target) for field, value in zip(fields, row, strict=True)]
        for row in query.iterator(batch_size)
    )
    if target.vendor == "postgresql":
        bulk.insert_rows(model, columns, rows)
        return
    column_names, placeholders = ", ".join(map(target.ops.quote_name, columns)), ", ".join(["%s"] * len(columns))
    with target.cursor() as cursor:
        for batch in batched(rows, batch_size, strict=False):
            cursor.executemany(f"INSERT INTO {model._meta.db_table} ({column_names}) VALUES ({placeholders})", batch)


def _adapt_value(field: Field[Any, Any], value: Any, target: BaseDatabaseWrapper) -> Any:
    is_primitive = isinstance(value, int | float | str | bytes) and not isinstance(field, JSONField)
    return value if is_primitive or value is None else field.get_db_prep_save(value, target)


def _copy_sequence(table: str, column: str, source: BaseDatabaseWrapper, target: BaseDatabaseWrapper) -> None:
    """Copy the last value, not the largest key: a deleted course's URL must never identify a new course."""
    with source.cursor() as source_cursor, target.cursor() as target_cursor:
        if source.vendor == "sqlite":
            source_cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table])
            # Never decrease the sequence, because a rollback does not undo setval.
            target_cursor.execute(
                "SELECT setval(name, %s) FROM pg_get_serial_sequence(%s, %s) AS name "
                "WHERE %s > coalesce(pg_sequence_last_value(name), 0)",
                [last_value := source_cursor.fetchone()[0] or 0, table, column, last_value],
            )
        else:
            source_cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", [table, column])
            last_value = source_cursor.fetchone()[0] or 0
            target_cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            target_cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last_value])
