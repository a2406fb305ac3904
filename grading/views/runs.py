"""A course's grade runs, and any two of them side by side."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.urls import path

from grading.forms.runs import AVERAGE_KEY, CompareRunsForm
from grading.models import Course
from grading.reports.comparison import Comparison, ScoreSet, compute_uncurved_scores
from grading.reports.formatting import list_configuration_changes
from grading.rules.results import Results
from grading.services.repository import load_snapshot
from grading.views.access import get_instructor_or_404
from grading.views.rendering import render_course_page

PAGE_SIZE = 50


def compare_runs(request: HttpRequest, course_id: int) -> HttpResponse:
    member = get_instructor_or_404(request, course_id)
    runs = list(member.course.runs.defer("packed").select_related("event__actor"))
    form = CompareRunsForm(request.GET, runs)
    keys = form.selected_keys["old"], form.selected_keys["new"]
    # The weighted average is computed from the marks of the other operand.
    old, new = (_load_results(member.course, other if key == AVERAGE_KEY else key) for key, other in (keys, keys[::-1]))
    comparison = Comparison(_build_score_set(old, keys[0]), _build_score_set(new, keys[1]))
    page = Paginator(comparison.changed.tolist(), PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "runs": runs,
        "form": form,
        "comparison": comparison,
        "page": page,
        "score_changes": comparison.list_changes(list(page)),
        "settings": list_configuration_changes(old, new),
        "old_title": form.titles[keys[0]],
        "new_title": form.titles[keys[1]],
    }
    return render_course_page(request, member, "runs/compare.html", "history", **context)


def _load_results(course: Course, key: str) -> Results:
    return course.runs.get(number=key).load_results() if key.isdecimal() else load_snapshot(course).results


def _build_score_set(results: Results, key: str) -> ScoreSet:
    return ScoreSet(
        results.gradebook, results.settings, compute_uncurved_scores(results) if key == AVERAGE_KEY else results.scores
    )


urlpatterns = [path("courses/<int:course_id>/runs/", compare_runs, name="runs")]
