"""Algorithm version 2 changes the scores of drafts. `services.upgrades` recomputes the band sizes deleted here."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def flag_drafts(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    drafts = apps.get_model("grading", "Course").objects.using(schema_editor.connection.alias).filter(state="draft")
    for key, summary in list(drafts.values_list("pk", "summary")):
        if summary.get("students"):
            counts = {name: summary[name] for name in ("students", "pending")}
            drafts.filter(pk=key).update(summary=counts | {"regraded": True})


class Migration(migrations.Migration):
    dependencies = [("grading", "0006_require_student_keys")]

    operations = [migrations.RunPython(flag_drafts)]
