"""Trying other marks for a student, and choosing whose sheets to print."""

from typing import NamedTuple

import numpy as np
from django import forms
from django.http import QueryDict

from grading.forms.revisions import RevisionForm
from grading.forms.students import add_mark_fields, describe_maxima
from grading.messages import Message, Text
from grading.models import Course
from grading.rules.gradebook import Gradebook
from grading.rules.results import Indices
from grading.rules.scheme import Blank, ItemKind
from grading.services.repository import CourseSnapshot
from grading.services.revisions import compute_revision, compute_structure_revision

MAX_UNGROUPED_ITEM_COUNT = 2
_PLACEHOLDER_BY_BLANK_RULE: dict[Blank, Text] = {
    Blank.PENDING: Message("pending"),
    Blank.ZERO: "0",
    Blank.EXCUSED: Message("excused"),
}


class FieldGroup(NamedTuple):
    title: Text  # empty for fields that are always visible
    fields: list[forms.BoundField]
    is_open: bool = False


class WhatIfForm(RevisionForm):
    """Writes nothing, but a mark entered against another maximum would give a misleading score."""

    stale_message = Message("The course changed while this page was open. Check the marks below, and try again.")

    def __init__(self, course: Course, data: QueryDict | None, snapshot: CourseSnapshot, row: int) -> None:
        self.stored_marks: list[float] = snapshot.gradebook.marks[row].tolist()
        structure_revision = compute_structure_revision(course, snapshot)
        super().__init__(data, revision=compute_revision(structure_revision, self.stored_marks))
        self.field_names = add_mark_fields(self, snapshot, row, snapshot.gradebook.scheme.scored_columns)
        self.read_only_values = describe_maxima(snapshot)
        self.scheme = scheme = snapshot.gradebook.scheme
        for column, name in self.field_names.items():
            placeholder: Text = Message("none")
            if scheme.items[column].kind == ItemKind.REGULAR and (assessment := scheme.find_assessment(column)):
                placeholder = _PLACEHOLDER_BY_BLANK_RULE[scheme.get_blank_rule(assessment)]
            self.fields[name].widget.attrs["placeholder"] = placeholder

    def list_field_groups(self) -> list[FieldGroup]:
        """Return the ungrouped fields, then a collapsible group for each assessment that has many items."""
        ungrouped_names, groups = dict(self.field_names), []
        for index in self.scheme.required_assessments:
            if len(columns := self.scheme.assessment_columns[index]) > MAX_UNGROUPED_ITEM_COUNT:
                fields = [self[ungrouped_names.pop(column)] for column in columns]
                is_open = self.is_bound and any(
                    self.cleaned_data.get(self.field_names[column]) != self.stored_marks[column] for column in columns
                )
                groups.append(FieldGroup(self.scheme.assessments[index].name, fields, is_open))
        return [FieldGroup("", [self[name] for name in ungrouped_names.values()]), *groups]

    def get_marks(self) -> list[float]:
        marks = {column: self.cleaned_data[name] for column, name in self.field_names.items()}
        return [marks.get(column, stored_mark) for column, stored_mark in enumerate(self.stored_marks)]


class PrintForm(forms.Form):
    def __init__(self, query: QueryDict, gradebook: Gradebook) -> None:
        super().__init__(query)
        self.gradebook, self.sections = gradebook, gradebook.section_names
        self.fields["section"] = forms.ChoiceField(
            choices=[("", Message("All sections")), *((name, name) for name in self.sections)],
            required=False,
            widget=forms.Select({"aria-label": Message("Section")}),
            error_messages={"invalid_choice": str(Message("This course has no such section. Choose another."))},
        )

    def get_rows(self) -> Indices:
        """An unknown section selects no rows, so that the whole class is not printed by accident."""
        if not self.is_valid():
            return np.arange(0)
        section = self.cleaned_data["section"]
        rows = self.gradebook.find_section_rows(section) if section else np.arange(len(self.gradebook))
        return rows[~self.gradebook.withdrawn[rows]]
