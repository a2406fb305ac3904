"""The errors that abort reading. The entry points return them as the result's only problem."""

from enum import Enum

from grading.errors import GradebandsError
from grading.messages import Message
from grading.rules.gradebook import MAX_STUDENT_COUNT
from grading.spreadsheets.readers import limits
from grading.spreadsheets.readers.result import FixKind, Problem


class UnreadableFileError(GradebandsError):
    def __init__(self, cause: Message, remedy: Message, sheet: str = "", fix: FixKind | None = None) -> None:
        self.problem = Problem(cause, remedy, sheet, fix=fix)
        super().__init__(self.problem.message)


class Limit(Enum):
    FILE_SIZE = Message("The file is past the limit of {size} MB.", size=limits.MAX_FILE_BYTES // limits.MEGABYTE)
    UNPACKED_SIZE = Message(
        "The file is past the limit of {size} MB unpacked.", size=limits.MAX_UNPACKED_BYTES // limits.MEGABYTE
    )
    ROW_SIZE = Message(
        "The file is past the limit of {count:,} columns or {size} MB in one row.",
        count=limits.MAX_COLUMN_COUNT,
        size=limits.MAX_ROW_BYTES // limits.MEGABYTE,
    )
    STUDENTS = Message("The file is past the limit of {count:,} students.", count=MAX_STUDENT_COUNT)
    COLUMNS = Message("The file is past the limit of {count:,} columns.", count=limits.MAX_COLUMN_COUNT)
    CELLS = Message("The file is past the limit of {count:,} cells.", count=limits.MAX_CELL_COUNT)
    MEMORY = Message("The file is past the limit on memory for reading it.")
    TIME = Message("The file is past the limit on time for reading it.")


class LimitExceededError(UnreadableFileError):
    def __init__(self, limit: Limit, sheet: str = "") -> None:
        super().__init__(limit.value, Message("Save a copy that holds only one class and its marks."), sheet)


class DamagedFileError(UnreadableFileError):
    def __init__(self) -> None:
        super().__init__(
            Message("The file is damaged or incomplete."),
            Message("Download it again, or open it in a spreadsheet and save it as .xlsx."),
        )


class EncryptedFileError(UnreadableFileError):
    def __init__(self) -> None:
        super().__init__(
            Message("The workbook is protected by a password."), Message("Save a copy without the password.")
        )


class UnsupportedFormatError(UnreadableFileError):
    def __init__(self, cause: Message | None = None) -> None:
        super().__init__(
            cause or Message("This file is not a spreadsheet."),
            Message("Use an Excel (.xlsx, .xls), OpenDocument (.ods) or CSV file."),
        )
