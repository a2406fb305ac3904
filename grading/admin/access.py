"""Read permissions of reviewers and administrators."""

from typing import cast

from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from grading.models import Course, User


def get_reviewer(request: HttpRequest) -> User:
    """`DepartmentSite.admin_view` guarantees a reviewer."""
    return cast(User, request.user)


def get_administrator_or_403(request: HttpRequest) -> User:
    if not get_reviewer(request).is_administrator:
        raise PermissionDenied
    return get_reviewer(request)


def get_visible_courses(request: HttpRequest) -> QuerySet[Course]:
    """Only an administrator can read a draft here."""
    courses = Course.objects.all()
    return courses if get_reviewer(request).is_administrator else courses.exclude(state=Course.State.DRAFT)


def filter_by_visible_courses[Row: Model](request: HttpRequest, rows: QuerySet[Row]) -> QuerySet[Row]:
    """An administrator also sees the history that has no course: of deleted ones, and of accounts."""
    return rows if get_reviewer(request).is_administrator else rows.filter(course__in=get_visible_courses(request))
