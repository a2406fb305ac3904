"""The Analysis page: a frame that renders at once, and parts that it then requests one by one."""

from django.http import Http404, HttpRequest, HttpResponse
from django.urls import path

from grading.services.repository import load_snapshot
from grading.views.access import get_reader_or_404
from grading.views.analysis_parts import PARTS, Context, PartRequest
from grading.views.rendering import render_course_page


def show_analysis(request: HttpRequest, course_id: int) -> HttpResponse:
    member = get_reader_or_404(request, course_id)
    results = load_snapshot(member.course).results
    context: Context = {
        "results": results,
        "graded_count": int(results.graded.sum()),
        "main_parts": {key: part for key, part in PARTS.items() if part.summary_label},
        "technical_parts": {key: part for key, part in PARTS.items() if not part.summary_label},
    }
    return render_course_page(request, member, "analysis/page.html", "analysis", **context)


def show_analysis_part(request: HttpRequest, course_id: int, key: str) -> HttpResponse:
    """The `revision` parameter is that of the page, so that a page never mixes two revisions."""
    member = get_reader_or_404(request, course_id)
    if key not in PARTS:
        raise Http404
    part, snapshot, revision = PARTS[key], load_snapshot(member.course), str(member.course.revision)
    context: Context = {"key": key, "part": part, "url": f"{request.path}?revision={revision}"}
    if request.GET.get("revision", revision) != revision or not snapshot.results.graded.any():
        response = render_course_page(request, member, "analysis/outdated.html", **context)
        response["HX-Retarget"] = f"#{key}-body"
        return response
    context |= part.build_context(PartRequest(member.course, snapshot, request.GET))
    # Searching, paging and stepping replace only the details, so that their controls keep the focus.
    is_details_request = part.has_details and request.headers.get("HX-Target") == f"{key}-details"
    template = f"analysis/{key}_details.html" if is_details_request else f"analysis/{key}.html"
    return render_course_page(request, member, template, **context)


urlpatterns = [
    path("courses/<int:course_id>/analysis/", show_analysis, name="analysis"),
    path("courses/<int:course_id>/analysis/<slug:key>/", show_analysis_part, name="analysis_part"),
]
