"""The course page: the results, and the table in which marks are edited."""

from django.urls import path

from grading.views.grades.marks import save_marks
from grading.views.grades.page import show_grades
from grading.views.grades.policies import edit_policy

urlpatterns = [
    path("courses/<int:course_id>/", show_grades, name="course"),
    path("courses/<int:course_id>/marks/", save_marks, name="marks"),
    path("courses/<int:course_id>/policy/", edit_policy, name="policy"),
]
