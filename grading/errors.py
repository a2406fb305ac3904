"""The exceptions that Gradebands raises on purpose."""

from grading.messages import Message


class GradebandsError(Exception):
    """The base class. `str(error)` renders `message`, which is addressed to the user."""

    def __init__(self, message: Message) -> None:
        super().__init__(message)
        self.message = message


class InvalidInputError(GradebandsError, ValueError):
    """An argument is invalid. The message names the parameter and its value."""


class OperationRejectedError(GradebandsError):
    """A change to stored data was rejected, and nothing was written."""


class ExportError(GradebandsError):
    """The requested file cannot be produced from these results."""
