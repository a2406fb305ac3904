"""Renames columns, settings keys and packed arrays. No value changes."""

import io
import zipfile

import numpy as np
from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from numpy.lib.recfunctions import rename_fields

SETTINGS_KEYS = {"largest_rise": "max_rise", "largest_drop": "max_drop"}


def rename_packed_arrays(packed: bytes) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(packed)) as source, zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            with source.open(name) as old, target.open(name.replace("set_aside", "excluded"), "w") as new:
                if name == "outcomes.npy":
                    np.save(new, rename_fields(np.load(old), {"left_out": "exclusion_reason"}))
                else:
                    new.write(old.read())
    return buffer.getvalue()


def rename_stored_keys(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    alias = schema_editor.connection.alias
    for model_name in ("Course", "GradeRun"):
        rows = apps.get_model("grading", model_name).objects.using(alias)
        for key, settings in list(rows.values_list("pk", "stored_settings")):
            renamed = {SETTINGS_KEYS.get(name, name): value for name, value in settings.items()}
            rows.filter(pk=key).update(stored_settings=renamed)
    for model_name in ("GradeRun", "Upload", "LatestImport"):
        rows = apps.get_model("grading", model_name).objects.using(alias)
        for key in list(rows.values_list("pk", flat=True)):
            if packed := rows.values_list("packed", flat=True).get(pk=key):
                rows.filter(pk=key).update(packed=rename_packed_arrays(packed))


class Migration(migrations.Migration):
    dependencies = [("grading", "0001_initial")]

    operations = [
        migrations.RenameField("student", "set_aside", "excluded"),
        migrations.RunPython(rename_stored_keys),
    ]
