"""The forms that confirm an import and undo it."""

from typing import Any
from uuid import NIL

from django import forms
from django.http import QueryDict

from grading.forms.courses import CourseForm
from grading.forms.fields import AmendmentForm
from grading.forms.grades import create_policy_field
from grading.forms.revisions import RevisionForm
from grading.models import Course

DRAFT_FIELD_NAMES = ("name", "term", "policy", "reason")


class ConfirmForm(AmendmentForm, RevisionForm):
    """Its fields are keyword arguments of `confirm_import`. `course` is None for a new course."""

    version = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, course: Course | None, data: QueryDict | None, **options: Any) -> None:
        revision = course.revision if course else NIL
        # The same HTML form updates the preview, for which these fields may be empty.
        super().__init__(course, data, revision=revision, use_required_attribute=False, **options)
        if course is None:
            self.fields |= CourseForm().fields | {"policy": create_policy_field(required=False)}


def parse_draft_fields(data: QueryDict) -> dict[str, str]:
    """Return the unvalidated text of `ConfirmForm`, to be displayed again. PostgreSQL cannot store NUL."""
    return {name: str(data[name]).replace("\0", "") for name in DRAFT_FIELD_NAMES if name in data}


class UndoForm(AmendmentForm, RevisionForm):
    pass
