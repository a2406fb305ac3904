"""Reports a service's rejection to the user, on the dashboard and the admin site alike."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpRequest

from grading.errors import OperationRejectedError


@contextmanager
def report_rejection(target: BaseForm | HttpRequest) -> Iterator[None]:
    """A rejection ends the block. It becomes an error of the form, or a message on the request's next page."""
    try:
        yield
    except OperationRejectedError as error:
        if isinstance(target, BaseForm):
            target.add_error(None, str(error))
        else:
            messages.error(target, str(error))
