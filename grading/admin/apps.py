from django.contrib.admin.apps import SimpleAdminConfig


class DepartmentConfig(SimpleAdminConfig):
    """Without autodiscovery, so that no other app adds pages, such as Django's groups or the log of login attempts."""

    default_site = "grading.admin.site.DepartmentSite"
