"""Gives every course, run and undo record one item for each assessment, and every outcome its two new fields."""

import io
import json
import struct
import zipfile
from typing import Any

import numpy as np
from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

# Of "computed" in an outcome record, after a status, an average, a cluster, a distance and a cluster score.
COMPUTED_OFFSET = struct.calcsize("<bdbdd")
DEFAULT_RULES = {
    "aggregation": "points",
    "drop_lowest": 0,
    "keep_highest": None,
    "blank": None,
    "minimum_percentage": None,
    "resit_cap": "score",
}


def convert_text(text: dict[str, Any]) -> dict[str, Any]:
    assessments = [
        {"name": each["name"], "weight": each["weight"], "items": [each | {"weight": 1.0, "kind": "regular"}]}
        | DEFAULT_RULES
        for each in text.pop("assessments")
    ]
    item_keys = text.pop("assessment_keys", None)
    scheme = {"assessments": assessments, "extra_credit": [], "blank": "pending", "words": []}
    return text | {"scheme": scheme, "groups": [""] * len(text["ids"]), "item_keys": item_keys}


def convert_outcomes(old: Any) -> Any:
    new = np.zeros(len(old), [*old.dtype.descr, ("curved", "<f8"), ("scheme_rules", "i1")])
    for name in old.dtype.names:
        new[name] = old[name]
    new["curved"] = old["computed"]
    return new


def convert_archive(packed: bytes) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(packed)) as source, zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            content = source.read(name)
            with target.open(name, "w") as member:
                if name == "text.json":
                    member.write(json.dumps(convert_text(json.loads(content))).encode())
                elif name == "outcomes.npy":
                    np.save(member, convert_outcomes(np.load(io.BytesIO(content))))
                else:
                    member.write(content)
    return buffer.getvalue()


def convert_courses(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    def get_rows(model_name: str) -> Any:
        return apps.get_model("grading", model_name).objects.using(schema_editor.connection.alias)

    for item in list(get_rows("Item")):
        assessment = get_rows("Assessment").create(
            course_id=item.course_id, name=item.name, weight=item.weight, position=item.position
        )
        get_rows("Item").filter(pk=item.pk).update(assessment=assessment, weight=1)
    for model_name in ("GradeRun", "LatestImport", "Upload"):
        for key in list(get_rows(model_name).values_list("pk", flat=True)):
            row = get_rows(model_name).filter(pk=key)
            if packed := row.values_list("packed", flat=True).get():
                row.update(packed=convert_archive(packed))
    outcomes = [
        (bytes(outcome) + bytes(outcome[COMPUTED_OFFSET : COMPUTED_OFFSET + 8]) + b"\0", key)
        for key, outcome in get_rows("Amendment").values_list("pk", "outcome")
    ]
    with schema_editor.connection.cursor() as cursor:
        cursor.executemany("UPDATE grading_amendment SET outcome = %s WHERE id = %s", outcomes)


class Migration(migrations.Migration):
    dependencies = [("grading", "0009_add_items")]

    operations = [migrations.RunPython(convert_courses)]
