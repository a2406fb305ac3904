"""Overrides: scores that an instructor sets to replace the computed ones."""

from dataclasses import replace
from uuid import UUID

import numpy as np

from grading.errors import OperationRejectedError
from grading.messages import Message
from grading.models import Course, Override, User
from grading.models.event_types import EventType
from grading.rules.results import Results
from grading.rules.rounding import round_half_up
from grading.services.audit_log import build_student_entry, record_event
from grading.services.regrading import list_score_entries, save_amendments
from grading.services.repository import get_amendments
from grading.services.transactions import lock_student, publish_revision


def format_override(results: Results, row: int) -> str:
    return "" if np.isnan(results.overrides[row]) else results.settings.format_score(results.overrides[row])


def override_score(
    course: Course,
    actor: User,
    student_key: int,
    score: float | None,
    reason: str,
    *,
    expected_revision: UUID | None = None,
) -> None:
    """A score of None removes the override."""
    with lock_student(course, student_key, expected_revision) as (course, snapshot, row):
        before = snapshot.results
        old = format_override(before, row)
        if not reason.strip():
            raise OperationRejectedError(Message("An override needs a reason."))
        if score is None and not old:
            raise OperationRejectedError(Message("There is no override to take away. Enter a score."))
        if score is not None and not before.graded[row]:
            raise OperationRejectedError(Message("Only a student who has a score can have it overridden."))
        new = "" if score is None else before.settings.format_score(score)
        if new == old:
            raise OperationRejectedError(Message("The override is already {score}, so nothing was saved.", score=old))
        overrides, rows = before.overrides.copy(), np.array([row])
        overrides[rows] = round_half_up(np.array([score], dtype=float), before.settings.decimals)
        after = replace(before, overrides=overrides)
        entries = [build_student_entry(before.gradebook, row, "override", old or "none", new or "none")]
        if course.frozen:
            entries += list_score_entries(after, rows, before.scores[rows])
        event_type = EventType.OVERRIDE_SET if new else EventType.OVERRIDE_CLEARED
        name = before.gradebook.get_display_name(row)
        event = record_event(course, actor, event_type, reason=reason, entries=entries, student=name)
        Override.objects.create(course=course, event=event, student_id=student_key, score=score)
        if course.frozen:
            save_amendments(course, event, after, rows, before.scores[rows])
        publish_revision(course, replace(snapshot, results=after))


def get_reasons_by_student(course: Course) -> dict[str, str]:
    """Return the reasons for overrides and amendments, by current ID. Only instructors and reviewers may see them."""
    overrides = course.overrides.filter(student__removed=False).order_by("pk")
    latest = {row[0]: row for row in overrides.values_list("student__id_number", "score", "event__reason")}
    reasons = {id_number: [reason] for id_number, score, reason in latest.values() if score is not None}
    for id_number, reason in get_amendments(course).values_list("student__id_number", "event__reason"):
        reasons.setdefault(id_number, []).append(reason)
    return {id_number: "; ".join(dict.fromkeys(each)) for id_number, each in reasons.items()}
