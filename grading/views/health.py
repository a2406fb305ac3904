"""The health check for a proxy or a monitor: HTTP 200 if a database query succeeds."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.urls import path

from grading.models import Course


@login_not_required
def check_health(request: HttpRequest) -> HttpResponse:
    Course.objects.exists()
    return HttpResponse("ok", content_type="text/plain")


urlpatterns = [path("health/", check_health, name="health")]
