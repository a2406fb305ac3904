"""The whole course page, and the fragments of it that htmx requests."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from grading.services.repository import load_snapshot
from grading.services.reviews import format_course_state, get_return_note
from grading.services.upgrades import refresh_summary
from grading.views.access import get_member_or_404
from grading.views.grades.overview import build_scatter_plot, render_overview
from grading.views.grades.table import build_table, get_page_mode
from grading.views.rendering import render_course_page


def show_grades(request: HttpRequest, course_id: int) -> HttpResponse:
    member = get_member_or_404(request, course_id)
    course, snapshot, target_id = member.course, load_snapshot(member.course), request.headers.get("HX-Target")
    if target_id == "scatter" and member.is_instructor and snapshot.results.graded.any():
        chart = build_scatter_plot(request.GET, course, snapshot)
        return render_course_page(request, member, "charts/scatter.html", chart=chart)
    context: dict[str, Any] = {"table": build_table(request.GET, member, snapshot)}
    if target_id == "table":
        return render_course_page(request, member, "grades/table.html", **context)
    context |= {"page_mode": get_page_mode(member), "csrf_cookie_name": settings.CSRF_COOKIE_NAME}
    if member.is_instructor:
        context["is_regraded"] = refresh_summary(course, clear_notice=True)
        context |= render_overview(request.GET, course, snapshot)
        context |= {"state_text": format_course_state(course), "review_note": get_return_note(course)}
    return render_course_page(request, member, "grades/page.html", "grades", **context)
