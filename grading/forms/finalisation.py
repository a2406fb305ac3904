from uuid import UUID

from django import forms
from django.http import QueryDict

from grading.forms.fields import create_reason_field
from grading.forms.revisions import RevisionForm
from grading.messages import Message, PluralMessage
from grading.reports.comparison import LARGE_MOVE_POINTS


class FinaliseForm(RevisionForm):
    """Offers the checkboxes that apply. The service decides whether they are required."""

    def __init__(self, data: QueryDict | None, pending_count: int, large_move_count: int, *, revision: UUID) -> None:
        super().__init__(data, revision=revision)
        if pending_count:
            label = PluralMessage(
                "Defer the {count:,} student with pending marks, to be scored later as amendments",
                "Defer the {count:,} students with pending marks, to be scored later as amendments",
                count=pending_count,
            )
            self.fields["defer"] = forms.BooleanField(label=str(label), required=False)
        if large_move_count:
            label = PluralMessage(
                "I have seen that the curve moves {count:,} student by more than {points} points",
                "I have seen that the curve moves {count:,} students by more than {points} points",
                count=large_move_count,
                points=LARGE_MOVE_POINTS,
            )
            self.fields["acknowledged"] = forms.BooleanField(label=str(label), required=False)


class ReopenForm(RevisionForm):
    reason = create_reason_field(Message("It goes into the history, where the reviewer sees it."))
