"""Delegates `manage.py test` to pytest. Django's own runner would find no tests and report success."""

import subprocess
import sys

from django.conf import settings


class PytestRunner:
    def __init__(self, **options: object) -> None:
        pass

    def run_tests(self, labels: list[str]) -> int:
        # A new process, because this one has loaded the settings of the user's own installation.
        return subprocess.call([sys.executable, "-m", "pytest", "--ds=tests.settings", *labels], cwd=settings.BASE_DIR)
