"""Receives a gradebook file, which then waits for its import preview."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path

from grading.errors import OperationRejectedError
from grading.forms.fields import normalise_line
from grading.forms.uploads import UploadForm
from grading.models import Course, LatestImport
from grading.services.imports import create_upload
from grading.views.access import get_current_user, get_instructor_or_404
from grading.views.home import show_home
from grading.views.rendering import get_post_data, render_course_page


def upload_new_course(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return redirect("home")
    form = UploadForm(request.POST, request.FILES)
    return _save_upload(request, None, form) if form.is_valid() else show_home(request, form)


def upload_into_course(request: HttpRequest, course_id: int) -> HttpResponse:
    member = get_instructor_or_404(request, course_id)
    form = UploadForm(get_post_data(request), request.FILES or None)
    if form.is_valid():
        return _save_upload(request, member.course, form)
    latest_import = LatestImport.objects.filter(course=member.course).defer("packed").first()
    return render_course_page(request, member, "uploads/upload.html", upload_form=form, latest_import=latest_import)


def _save_upload(request: HttpRequest, course: Course | None, form: UploadForm) -> HttpResponse:
    file = form.cleaned_data["file"]
    try:
        return redirect(create_upload(get_current_user(request), course, normalise_line(file.name), file.read()))
    except OperationRejectedError as error:
        messages.error(request, str(error))
        return redirect("home")


urlpatterns = [
    path("uploads/", upload_new_course, name="upload"),
    path("courses/<int:course_id>/import/", upload_into_course, name="import"),
]
