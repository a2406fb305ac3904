"""Adding, changing and removing a course's members."""

from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet

from grading.errors import OperationRejectedError
from grading.messages import Message
from grading.models import Course, Member, User
from grading.models.change_types import encode_value
from grading.models.course import MemberRole
from grading.models.event_types import EventType
from grading.services.audit_log import ChangeEntry, record_event
from grading.services.revisions import compute_members_revision
from grading.services.transactions import lock_accounts, lock_course


def get_solely_taught_courses(user: User) -> QuerySet[Course]:
    """The courses that `user` instructs and that have no other active instructor."""
    instructors = Member.objects.filter(role=MemberRole.INSTRUCTOR)
    other_instructors = instructors.filter(course=OuterRef("pk"), user__is_active=True).exclude(user=user)
    return Course.objects.filter(~Exists(other_instructors), pk__in=instructors.filter(user=user).values("course"))


def set_member_role(
    course: Course,
    actor: User,
    user: User,
    role: MemberRole | None,
    section: str = "",
    *,
    expected_revision: UUID | None = None,
) -> None:
    """A role of None removes the user from the course."""
    with (
        lock_accounts(),
        lock_course(course, expected_revision=expected_revision, get_revision=compute_members_revision) as course,
    ):
        old = course.members.filter(user=user).values("role", "section").first()
        if role != MemberRole.INSTRUCTOR and get_solely_taught_courses(user).filter(pk=course.pk).exists():
            raise OperationRejectedError(
                Message("A course needs at least one instructor who can log in. Add another first.")
            )
        new = {"role": role, "section": section} if role else None
        if old == new:
            return
        entries = [ChangeEntry("membership", encode_value(old), encode_value(new), user.username)]
        if new:
            course.members.update_or_create(user=user, defaults=new)
            record_event(course, actor, EventType.MEMBER_SET, entries=entries, user=str(user), membership=new)
        else:
            course.members.filter(user=user).delete()
            record_event(course, actor, EventType.MEMBER_REMOVED, entries=entries, user=str(user))
