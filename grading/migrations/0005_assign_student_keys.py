"""Gives each row that identified a student by ID, or an assessment by name, its key.

IDs could be corrected and reused, and assessments renamed, so each course's history is replayed from its current state
backwards, tracking which key had each ID and name.
"""

import io
import json
import re
import zipfile
from collections import defaultdict
from typing import Any

import numpy as np
from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

NO_KEY = 0
# The summaries that name a student or a file: action, event code and pattern.
PERSONAL_SUMMARIES = [
    ("imported", "FILE_IMPORTED", "Imported “(?P<file>.*)”"),
    ("undone", "IMPORT_UNDONE", "Undid the import of “(?P<file>.*)”"),
    ("students", "STUDENT_EDITED", "Edited (?P<student>.*)"),
    ("students", "STUDENT_AMENDED", "Amended (?P<student>.*)"),
    ("students", "STUDENT_WITHDRAWN", "Withdrew (?P<student>.*)"),
    ("students", "STUDENT_REINSTATED", "Reinstated (?P<student>.*)"),
    ("students", "STUDENT_EXCLUDED", "Left (?P<student>.*) out of the centres"),
    ("students", "STUDENT_INCLUDED", "Counted (?P<student>.*) in the centres again"),
    ("students", "STUDENT_REMOVED", "Removed (?P<student>.*)"),
    ("id", "ID_CORRECTED", "Corrected the ID of (?P<student>.*)"),
    ("override", "OVERRIDE_SET", "Overrode the score of (?P<student>.*)"),
    ("override", "OVERRIDE_CLEARED", "Took away the override of (?P<student>.*)"),
]


def group_by_event(rows: Any) -> dict[int, list[Any]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.event_id].append(row)
    return groups


class CourseReplay:
    def __init__(self, apps: Apps, connection: Any, course: Any) -> None:
        self.apps, self.connection, self.course = apps, connection, course
        self.student_keys = dict(self.get_rows("Student").filter(course=course).values_list("id_number", "pk"))
        self.assessment_keys = dict(self.get_rows("Assessment").filter(course=course).values_list("name", "pk"))
        self.restored_keys: dict[str, int] = {}  # added by an undo whose import has not been reached yet

    def get_rows(self, model_name: str) -> Any:
        return self.apps.get_model("grading", model_name).objects.using(self.connection.alias)

    def assign_keys(self) -> None:
        settings = self.course.stored_settings
        examples = [self.student_keys.get(each, NO_KEY) for each in settings["examples"]]
        self.get_rows("Course").filter(pk=self.course.pk).update(stored_settings=settings | {"examples": examples})
        runs = group_by_event(self.get_rows("GradeRun").filter(course=self.course).only("event"))
        amendments = group_by_event(self.get_rows("Amendment").filter(run__course=self.course))
        overrides = group_by_event(self.get_rows("Override").filter(course=self.course).order_by("pk"))
        for event, action in list(
            self.get_rows("Event").filter(course=self.course).order_by("-pk").values_list("pk", "action")
        ):
            # Later overrides of an event are copies for a new ID. Those of other actions cancelled one for an old ID.
            originals = overrides[event][:1] if action == "override" else []
            self.get_rows("Override").filter(pk__in=[each.pk for each in overrides[event][len(originals) :]]).delete()
            self.set_students("override", [(each.pk, each.id_number) for each in originals])
            self.set_students("amendment", [(each.pk, each.id_number) for each in amendments[event]])
            for run in runs[event]:
                self.repack(self.get_rows("GradeRun").filter(pk=run.pk))
            self.revert_event(event, action)
            for run in runs[event]:
                self.repack(self.get_rows("LatestImport").filter(run=run.pk))

    def revert_event(self, event: int, action: str) -> None:
        """Link the event's changes, and move the keys to their state before it."""
        rows = self.get_rows("Change").filter(event=event)
        changes = list(rows.exclude(id_number="").values_list("pk", "id_number", "subject", "old", "new", named=True))
        # An assessment can be named "Added" too, but only a student's line has ": ".
        added = [each.id_number for each in changes if each.subject == "Added" and ": " in each.new]
        removed = {
            each.id_number: each.old.rpartition(": ")[0]
            for each in changes
            if each.subject == "Removed" and ": " in each.old
        }
        if action == "imported":
            self.student_keys |= {each: key for each, key in self.restored_keys.items() if each in removed}
            self.restored_keys = {}
        self.create_removed_students(removed)
        self.set_students("change", [(each.pk, each.id_number) for each in changes])
        added_keys = {each: self.student_keys.pop(each) for each in added}
        if action == "undone":
            self.restored_keys = added_keys
        if action == "id":
            self.student_keys[changes[0].old] = self.student_keys.pop(changes[0].new)
        texts = rows.filter(id_number="", subject="Assessment").values_list("old", "new")
        names = [[text.rpartition(", out of ")[0] for text in pair] for pair in texts]
        moved_keys = [(old, self.assessment_keys.pop(new, NO_KEY)) for old, new in names]
        self.assessment_keys |= {old: key for old, key in moved_keys if old}

    def create_removed_students(self, name_by_id: dict[str, str]) -> None:
        """Create a student for each ID that nobody has at this point."""
        model = self.apps.get_model("grading", "Student")
        students = self.get_rows("Student").bulk_create(
            model(course_id=self.course.pk, id_number=each, name="" if name == each else name, removed=True)
            for each, name in name_by_id.items()
            if each not in self.student_keys
        )
        self.student_keys |= {student.id_number: student.pk for student in students}

    def find_keys(self, ids: list[str]) -> list[int]:
        self.create_removed_students({each: "" for each in ids if each not in self.student_keys})
        return [self.student_keys[each] for each in ids]

    def set_students(self, table: str, rows: list[tuple[int, str]]) -> None:
        """`rows` are primary keys with IDs."""
        values = zip(self.find_keys([id_number for _, id_number in rows]), (key for key, _ in rows), strict=True)
        with self.connection.cursor() as cursor:
            cursor.executemany(f"UPDATE grading_{table} SET student_id = %s WHERE id = %s", list(values))

    def repack(self, rows: Any) -> None:
        for packed in list(rows.values_list("packed", flat=True)):
            buffer = io.BytesIO()
            with (
                zipfile.ZipFile(io.BytesIO(packed)) as source,
                zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as target,
            ):
                text = json.loads(source.read("text.json"))
                text["assessment_keys"] = [
                    self.assessment_keys.get(each["name"], NO_KEY) for each in text["assessments"]
                ]
                for name in source.namelist():
                    target.writestr(name, json.dumps(text) if name == "text.json" else source.read(name))
                with target.open("student_keys.npy", "w") as member:
                    np.save(member, np.array(self.find_keys(text["ids"]), dtype=np.int64))
            rows.update(packed=buffer.getvalue())


def assign_keys(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    for course in list(apps.get_model("grading", "Course").objects.using(schema_editor.connection.alias)):
        CourseReplay(apps, schema_editor.connection, course).assign_keys()


def parse_personal_summaries(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """The text is kept. Erasure replaces it with the code's own."""
    events = apps.get_model("grading", "Event").objects.using(schema_editor.connection.alias)
    for action, code, pattern in PERSONAL_SUMMARIES:
        for key, summary in list(events.filter(action=action).values_list("pk", "legacy_summary")):
            if match := re.fullmatch(pattern, summary, re.DOTALL):
                events.filter(pk=key).update(code=code, parameters=match.groupdict())


class Migration(migrations.Migration):
    dependencies = [("grading", "0004_add_student_keys")]

    operations = [migrations.RunPython(assign_keys), migrations.RunPython(parse_personal_summaries)]
