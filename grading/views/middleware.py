"""Middleware that applies to the views of every feature."""

from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin
from django.views.defaults import page_not_found

from grading.models import Course


class DeletedCourseMiddleware(MiddlewareMixin):
    """Respond with 404 if a course is deleted after a view has looked it up."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return page_not_found(request, exception) if isinstance(exception, Course.DoesNotExist) else None
