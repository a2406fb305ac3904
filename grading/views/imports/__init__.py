"""The import preview, its confirmation, and undoing an import."""

from django.urls import path

from grading.views.imports.pages import preview_upload, undo_latest_import

urlpatterns = [
    path("uploads/<uuid:upload_id>/", preview_upload, name="preview"),
    path("courses/<int:course_id>/import/undo/", undo_latest_import, name="undo"),
]
