"""Collect the problems, questions, notes and skipped rows that the stages report about one table."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from grading.messages import Message, PluralMessage
from grading.spreadsheets.readers.cells import truncate_cell
from grading.spreadsheets.readers.detection.table import Table
from grading.spreadsheets.readers.options import ReadOptions
from grading.spreadsheets.readers.result import FixKind, Problem, Question, SkippedRow, Topic

_MAX_LISTED_CELL_COUNT = 8
_MAX_PROBLEM_COUNT = 100


@dataclass
class _Occurrences:
    cells: list[tuple[int, int]] = field(default_factory=list)
    count: int = 0


class Diagnostics:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.questions: list[Question] = []
        self.notes: list[Message] = []
        self._skip_reasons: dict[int, Message] = {}
        self._problems: dict[tuple[Message, Message, FixKind | None], _Occurrences] = {}
        self._unlisted_problem_count = 0

    def add_problem(
        self, cause: Message, remedy: Message, records: Sequence[int] = (), column: int = 0, fix: FixKind | None = None
    ) -> None:
        """Record a problem. Equal problems are reported once, with all their cells."""
        if len(self._problems) >= _MAX_PROBLEM_COUNT:
            self._unlisted_problem_count += 1
            return
        occurrences = self._problems.setdefault((cause, remedy, fix), _Occurrences())
        occurrences.cells += [(record, column) for record in records[: _MAX_LISTED_CELL_COUNT - len(occurrences.cells)]]
        occurrences.count += len(records)

    def add_question(
        self, topic: Topic, text: Message, columns: Sequence[int], proposal: ReadOptions | None = None
    ) -> None:
        self.questions.append(Question(topic, text, tuple(self.table.letters[column] for column in columns), proposal))

    def has_question(self, *topics: Topic) -> bool:
        return any(question.topic in topics for question in self.questions)

    def skip_row(self, record: int, reason: Message) -> None:
        self._skip_reasons[record] = reason

    @property
    def problems(self) -> tuple[Problem, ...]:
        table = self.table
        problems = [
            Problem(
                cause,
                remedy,
                table.sheet.name if occurrences.count else "",
                tuple(table.get_address(*cell) for cell in occurrences.cells),
                occurrences.count - len(occurrences.cells),
                fix,
                tuple(table.get_row_number(record) for record, _ in occurrences.cells if fix == FixKind.ROWS),
            )
            for (cause, remedy, fix), occurrences in self._problems.items()
        ]
        if count := self._unlisted_problem_count:
            cause = PluralMessage("There is {count:,} more problem.", "There are {count:,} more problems.", count=count)
            problems.append(Problem(cause, Message("Correct these first.")))
        return tuple(problems)

    @property
    def skipped_rows(self) -> tuple[SkippedRow, ...]:
        table, sheet = self.table, self.table.sheet
        rows = [(table.row_indices[n], table.records[n], reason) for n, reason in self._skip_reasons.items()]
        if len(table.blocks) > 1:
            outside = set(range(len(sheet.rows))).difference(table.row_indices, table.header.rows)
            rows += [(index, sheet.rows[index], Message("outside the table")) for index in outside]
        return tuple(
            SkippedRow(
                sheet.row_numbers[index],
                truncate_cell(" · ".join(filter(None, map(truncate_cell, cells))), 100),
                reason,
            )
            for index, cells, reason in sorted(rows, key=lambda row: row[0])
        )
