"""Fields that several forms share."""

import re
from typing import TYPE_CHECKING, Any

from django import forms
from django.utils.functional import lazy

from grading.messages import Message
from grading.models import Course
from grading.rules.gradebook import MAX_TEXT_LENGTH

if TYPE_CHECKING:
    from django.utils.functional import _StrOrPromise


def normalise_line(text: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())


class LineField(forms.CharField):
    """Single-line text. Control characters and runs of whitespace become one space."""

    def __init__(self, *, max_length: int = MAX_TEXT_LENGTH, **options: Any) -> None:
        super().__init__(max_length=max_length, **options)

    def to_python(self, value: Any) -> str:
        return normalise_line(super().to_python(value) or "")


def to_lazy_string(message: Message) -> _StrOrPromise:
    """For a label or help text that is declared at import time, and rendered in each request's language."""
    return lazy(str, str)(message)


def create_reason_field(help_text: Message, *, required: bool = True) -> forms.CharField:
    return forms.CharField(
        label=to_lazy_string(Message("Reason")),
        max_length=2000,
        required=required,
        help_text=to_lazy_string(help_text),
        widget=forms.Textarea({"rows": 2}),
    )


class AmendmentForm(forms.Form):
    """Requires a reason if the course is finalised. A reason submitted after the course was reopened is kept."""

    def __init__(self, course: Course | None, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if course and course.frozen:
            help_text = Message("The course is finalised, so this is an amendment for review.")
            self.fields["reason"] = create_reason_field(help_text)
        elif course and self.data.get("reason"):
            help_text = Message("The course is a draft now, so saving grades the whole class again.")
            self.fields["reason"] = create_reason_field(help_text, required=False)

    @property
    def reason(self) -> str:
        return str(self.cleaned_data.get("reason", ""))
