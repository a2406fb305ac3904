"""Inspects and reproduces the schema of a database, which may be that of an earlier release."""

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from grading.errors import OperationRejectedError
from grading.messages import Message

type ModelClasses = list[type[models.Model]]


def has_pending_migrations(database: BaseDatabaseWrapper, name: object = None) -> bool:
    """Reject a database of a newer release or of another program. `name` identifies it in the error message."""
    loader = MigrationLoader(database)
    applied, name = set(loader.applied_migrations), name or database.settings_dict["NAME"]
    if any(app in loader.migrated_apps for app, _ in applied - set(loader.disk_migrations)):
        raise OperationRejectedError(
            Message("{name} was written by a newer release of Gradebands. Upgrade Gradebands to use it.", name=name)
        )
    if any(app not in loader.migrated_apps for app, _ in applied) and not has_gradebands_tables(database):
        raise OperationRejectedError(Message("{name} belongs to another program, so it was not changed.", name=name))
    return not set(loader.graph.nodes) <= applied


def has_gradebands_tables(database: BaseDatabaseWrapper) -> bool:
    return "grading_course" in database.introspection.table_names()


def load_historical_models(database: BaseDatabaseWrapper) -> ModelClasses:
    """Return one model for each table, as the migrations applied to `database` define it."""
    loader = MigrationLoader(database)
    state = loader.project_state([key for key in loader.applied_migrations if key in loader.graph.nodes])
    return [model for model in state.apps.get_models(include_auto_created=True) if not model._meta.proxy]


def copy_schema(source: BaseDatabaseWrapper, target: BaseDatabaseWrapper) -> None:
    """Apply to the empty `target` exactly the migrations that `source` has applied."""
    applied, executor = MigrationLoader(source).applied_migrations, MigrationExecutor(target)
    leaf_nodes = executor.loader.graph.leaf_nodes()
    plan = [step for step in executor.migration_plan(leaf_nodes) if (step[0].app_label, step[0].name) in applied]
    executor.migrate(leaf_nodes, plan)
