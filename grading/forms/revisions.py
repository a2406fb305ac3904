"""The form side of `services.revisions`: carry the revision, and merge a stale submission with the stored values."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple, override
from uuid import NIL, UUID

from django import forms
from django.http import QueryDict

from grading.messages import Message, Text
from grading.models import Course
from grading.services.revisions import STALE_REVISION_MESSAGE

CHECKED = "on"


class StoredValue(NamedTuple):
    label: str
    value: str  # as a browser submits it


class Difference(NamedTuple):
    label: str
    original: Text
    stored: Text
    submitted: Text  # empty if the user did not edit the field


def parse_revision(data: Mapping[str, Any], name: str = "revision") -> UUID:
    """A missing or malformed revision is `NIL`, which is never current."""
    try:
        return UUID(data.get(name, ""))
    except ValueError:
        return NIL


def get_stored_value(field: forms.BoundField, python_value: object) -> StoredValue:
    value = field.field.prepare_value(python_value)
    if isinstance(value, bool):
        return StoredValue(str(field.label), CHECKED if value else "")
    return StoredValue(str(field.label), "" if value is None else str(value))


def describe_course_state(course: Course) -> dict[str, StoredValue]:
    return {"state": StoredValue(str(Message("Course")), course.get_state_display())}


class RevisionForm(forms.Form):
    """The base class of every form that changes stored data. `parts/revision.html` renders its hidden inputs.

    `revision` is the current revision of the form's scope, and `initial` holds the stored values. Pass
    `expected_revision` to the service, which checks it under the lock.

    A stale submission is invalid. It is redisplayed under the current revision, with the submitted values in the fields
    that the user edited and the stored values in the others, so that submitting it again reverts nothing.
    """

    stale_message = STALE_REVISION_MESSAGE

    def __init__(self, data: QueryDict | None, *, revision: UUID, **options: Any) -> None:
        super().__init__(data, **options)
        self.revision = revision
        self.expected_revision = parse_revision(self.data, self.add_prefix("revision"))
        self.is_stale = self.is_bound and self.expected_revision != revision
        self.differences: list[Difference] = []
        self.read_only_values: dict[str, StoredValue] = {}  # without a field, but listed in `differences`

    def get_stored_values(self) -> dict[str, StoredValue]:
        """Keyed by input name."""
        field_values = {
            field.html_name: get_stored_value(field, field.initial) for field in self if field.name in self.initial
        }
        return self.read_only_values | field_values

    def get_hidden_inputs(self) -> dict[str, str]:
        inputs = {self.add_prefix("revision"): str(self.revision)}
        if stored_values := self.get_stored_values():
            inputs[self.add_prefix("original")] = json.dumps(stored_values)
        return inputs

    @cached_property
    def original_values(self) -> dict[str, StoredValue]:
        """The stored values at the time when the submitted page was rendered."""
        try:
            values = json.loads(self.data[self.add_prefix("original")])
            return {name: StoredValue(str(label), str(value)) for name, (label, value) in values.items()}
        except AttributeError, KeyError, RecursionError, TypeError, ValueError:
            return {}

    def get_submitted_value(self, name: str) -> str:
        """A browser omits an unchecked checkbox. Any other absent input is read-only, and so has its original value."""
        if name in self.data:
            return str(self.data[name])
        original = self.original_values.get(name, StoredValue("", ""))
        return "" if original.value == CHECKED else original.value

    def is_edited(self, name: str) -> bool:
        return name in self.original_values and self.get_submitted_value(name) != self.original_values[name].value

    def merge_stored_values(self) -> dict[str, Any]:
        """Return the form data for redisplay, and fill `differences`."""
        stored_values, data = self.get_stored_values(), dict(self.data.items())
        for name, (label, _) in (self.original_values | stored_values).items():
            original, stored = self.original_values.get(name), stored_values.get(name)
            if stored and name not in self.read_only_values and not self.is_edited(name):
                data[name] = stored.value
            if original != stored:
                submitted = _format_value(self.get_submitted_value(name)) if self.is_edited(name) else ""
                original_text, stored_text = (_format_value(each and each.value) for each in (original, stored))
                self.differences.append(Difference(label, original_text, stored_text, submitted))
        return data

    @override
    def full_clean(self) -> None:
        if self.is_stale:
            self.data = self.merge_stored_values()
        super().full_clean()
        if self.is_stale:
            self.add_error(None, str(self.stale_message))


def list_edited_values(data: QueryDict, prefix: str | None = None) -> list[tuple[Text, Text]]:
    """Return the label and the submitted value of each edited input, for a form that can no longer be constructed."""
    form = RevisionForm(data, revision=NIL, prefix=prefix)
    values: list[tuple[Text, Text]] = [
        (label, _format_value(form.get_submitted_value(name)))
        for name, (label, _) in form.original_values.items()
        if form.is_edited(name)
    ]
    if reason := data.get(form.add_prefix("reason")):
        values.append((Message("Reason"), reason))
    return values


def _format_value(value: str | None) -> Text:
    if value is None:
        return Message("not there")
    return {"": Message("empty"), CHECKED: Message("ticked")}.get(value, value)
