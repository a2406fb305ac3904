"""The comparison of the curve policies, which the course page loads separately, and the choice of one."""

from threading import Lock
from typing import Any

from cachetools import LRUCache, cached
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from grading.forms.grades import PolicyForm
from grading.forms.rejections import report_rejection
from grading.messages import Message
from grading.models import Course
from grading.reports.policy_cards import PolicyCards, build_policy_cards
from grading.reports.syllabus import build_syllabus_paragraph
from grading.rules.policies import find_policy
from grading.services.policies import choose_policy, has_default_policy
from grading.services.repository import CourseSnapshot, load_snapshot
from grading.services.revisions import compute_settings_revision
from grading.views.access import get_instructor_or_404
from grading.views.rendering import render_course_page

# An entry holds four scores for each student.
MAX_CACHED_COMPARISON_COUNT = 32


def edit_policy(request: HttpRequest, course_id: int) -> HttpResponse:
    member = get_instructor_or_404(request, course_id)
    course, snapshot = member.course, load_snapshot(member.course)
    if request.method != "POST":
        context = {} if course.frozen else build_policy_context(course, snapshot)
        syllabus = build_syllabus_paragraph(snapshot.results)
        return render_course_page(request, member, "policies/section.html", syllabus=syllabus, **context)
    form = PolicyForm(request.POST, revision=compute_settings_revision(course))
    if form.is_valid():
        with report_rejection(request):
            policy = form.cleaned_data["policy"]
            choose_policy(course, member.user, policy, expected_revision=form.expected_revision)
            messages.success(request, str(Message("The policy is “{policy}”.", policy=policy.label)))
    for errors in form.errors.values():
        messages.error(request, str(errors[0]))
    return redirect("finalise" if "finalising" in request.POST else "course", course.pk)


def build_policy_context(course: Course, snapshot: CourseSnapshot) -> dict[str, Any]:
    """The context of policies/form.html."""
    policies = _load_policy_cards(course, snapshot)
    needs_choice = has_default_policy(course) and policies.comparison is not None and policies.comparison.needs_choice
    return {
        "policies": policies,
        "needs_choice": needs_choice,
        "selected_policy": None if needs_choice else find_policy(course.settings),
        "form": PolicyForm(None, revision=compute_settings_revision(course)),
    }


@cached(LRUCache(MAX_CACHED_COMPARISON_COUNT), lambda course, snapshot: (course.pk, course.revision), Lock())
def _load_policy_cards(course: Course, snapshot: CourseSnapshot) -> PolicyCards:
    return build_policy_cards(snapshot.results)
