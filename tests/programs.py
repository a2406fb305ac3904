"""Locates the external executables that some tests require."""

import os
import shutil

import pytest


def skip_outside_ci(reason):
    if os.environ.get("CI"):
        pytest.fail(f"{reason}, and CI must run every test")
    pytest.skip(reason)


def find_program(*names):
    for name in names:
        if path := shutil.which(name):
            return path
    skip_outside_ci(f"{names[0]} is not installed")
