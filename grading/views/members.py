"""A course's instructors and teaching assistants."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import path

from grading.forms.members import MemberForm, MembershipForm
from grading.forms.rejections import report_rejection
from grading.services.members import set_member_role
from grading.views.access import get_instructor_or_404
from grading.views.rendering import get_post_data, render_course_page


def manage_members(request: HttpRequest, course_id: int) -> HttpResponse:
    member = get_instructor_or_404(request, course_id)
    form = MemberForm(member.course, get_post_data(request))
    if form.is_valid():
        with report_rejection(form):
            user, role, section = (form.cleaned_data[name] for name in ("username", "role", "section"))
            set_member_role(member.course, member.user, user, role, section, expected_revision=form.expected_revision)
            return redirect("home") if user == member.user else redirect("people", course_id)
    members = member.course.members.select_related("user").order_by("-role", "user__username")
    return render_course_page(request, member, "members/list.html", "people", form=form, members=members)


def remove_member(request: HttpRequest, course_id: int, member_id: int) -> HttpResponse:
    member = get_instructor_or_404(request, course_id)
    target = get_object_or_404(member.course.members, pk=member_id)
    form = MembershipForm(member.course, get_post_data(request))
    if form.is_valid():
        with report_rejection(form):
            set_member_role(member.course, member.user, target.user, None, expected_revision=form.expected_revision)
            return redirect("home") if target == member else redirect("people", course_id)
    return render_course_page(request, member, "members/remove.html", "people", form=form, target=target)


urlpatterns = [
    path("courses/<int:course_id>/people/", manage_members, name="people"),
    path("courses/<int:course_id>/people/<int:member_id>/remove/", remove_member, name="remove_member"),
]
