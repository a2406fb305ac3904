"""Parse the cells of a mark column, each distinct value once."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from grading.rules.gradebook import Floats
from grading.rules.marks import PENDING, UNGRADED
from grading.rules.scheme import Scheme, Word
from grading.spreadsheets.readers.cells import Cell, format_cell, is_blank, truncate_cell
from grading.spreadsheets.readers.detection.table import Table
from grading.spreadsheets.readers.keywords.statuses import is_ungraded
from grading.spreadsheets.readers.keywords.systems import SourceSystem
from grading.spreadsheets.readers.marks import (
    STATUS_CODES,
    InvalidMarkError,
    ParsedNumber,
    Words,
    convert_to_points,
    normalise_word,
    parse_mark_cell,
)
from grading.spreadsheets.readers.options import ReadOptions, WordMeaning
from grading.spreadsheets.readers.result import FixKind, WordReport

# These codes never leave the reader.
WITHDRAWN, BLANK = -99.0, -98.0
_MAX_WORD_COUNT = 50
_DEFAULT_WORDS: Words = {"complete": WordMeaning.FULL_MARKS}
# Canvas writes N/A for work that was not assigned to the student.
_CANVAS_WORDS: Words = {**_DEFAULT_WORDS, "incomplete": 0.0, "n/a": WordMeaning.EXCUSED}


class MarkCells:
    """Each distinct cell is in one of `blanks`, `numbers`, `meanings` and `errors`."""

    def __init__(self, table: Table, column: int, students: list[int], words: Words) -> None:
        self.column, self.students = column, students
        self.cells = table.get_merged_cells(column, students)
        self.counts = Counter(self.cells)
        self.blanks: list[Cell] = []
        self.numbers: dict[Cell, ParsedNumber] = {}
        self.meanings: dict[Cell, WordMeaning] = {}
        self.errors: dict[Cell, InvalidMarkError] = {}
        self.words = words = {**(_CANVAS_WORDS if table.system == SourceSystem.CANVAS else _DEFAULT_WORDS), **words}
        self._conversions: dict[float | None, tuple[Floats, dict[Cell, InvalidMarkError]]] = {}
        for cell in self.counts:
            if is_blank(cell) or (cell == "-" and table.system == SourceSystem.MOODLE and "-" not in words):
                self.blanks.append(cell)
                continue
            try:
                value = parse_mark_cell(cell, words)
            except InvalidMarkError as error:
                self.errors[cell] = error.with_traceback(None)
                continue
            if isinstance(value, WordMeaning):
                self.meanings[cell] = value
            elif value.has_ambiguous_separator and table.system == SourceSystem.GRADEBANDS:
                self.numbers[cell] = value._replace(has_ambiguous_separator=False)
            else:
                self.numbers[cell] = value
        self.best = max((number.value for number in self.numbers.values() if not number.is_percentage), default=None)

    @property
    def total(self) -> float:
        return sum(number.value * self.counts[cell] for cell, number in self.numbers.items())

    def convert_to_points(self, maximum: float | None) -> tuple[Floats, dict[Cell, InvalidMarkError]]:
        """Return points or a code for each student, and the errors. Without `maximum`, every number is pending."""
        if maximum not in self._conversions:
            errors = dict(self.errors)
            values = {
                cell: UNGRADED
                if is_ungraded(format_cell(cell)) and meaning == WordMeaning.PENDING
                else STATUS_CODES[meaning] or WITHDRAWN
                for cell, meaning in self.meanings.items()
            }
            for cell, number in self.numbers.items():
                try:
                    is_convertible = maximum is not None or number.value < 0
                    values[cell] = convert_to_points(number, maximum or 0) if is_convertible else PENDING
                except InvalidMarkError as error:
                    errors[cell] = error.with_traceback(None)
            values |= dict.fromkeys(errors, PENDING) | dict.fromkeys(self.blanks, BLANK)
            self._conversions[maximum] = (
                np.fromiter(map(values.__getitem__, self.cells), float, len(self.cells)),
                errors,
            )
        return self._conversions[maximum]

    def find_best_record(self) -> int:
        cell = next(cell for cell, each in self.numbers.items() if each.value == self.best and not each.is_percentage)
        return self.students[self.cells.index(cell)]

    def compute_fraction_above(self, limit: float) -> float:
        above = (cell for cell, number in self.numbers.items() if number.value > limit and not number.is_percentage)
        return sum(self.counts[cell] for cell in above) / max(sum(self.counts[cell] for cell in self.numbers), 1)


def collect_words(options: ReadOptions, course: Scheme | None) -> dict[str, WordMeaning | float]:
    words: dict[str, WordMeaning | float] = {
        normalise_word(word.text): WordMeaning.FULL_MARKS if word.points is None else word.points
        for word in list_scheme_words(options, course)
    }
    return words | {normalise_word(n): WordMeaning(each) for n, each in options.words.items() if isinstance(each, str)}


def list_scheme_words(options: ReadOptions, course: Scheme | None) -> tuple[Word, ...]:
    """Return the words that stand for points. The options override the schemes."""
    words = [word for scheme in (course, options.scheme) if scheme for word in scheme.words]
    words += options.scheme_file.list_words() if options.scheme_file else ()
    for text, meaning in options.words.items():
        if meaning == WordMeaning.FULL_MARKS or not isinstance(meaning, str):
            words.append(Word(text.strip(), None if isinstance(meaning, str) else meaning))
    return tuple({normalise_word(word.text): word for word in words}.values())


def report_words(columns: Iterable[MarkCells]) -> dict[str, WordReport]:
    reports: dict[str, WordReport] = {}
    for column in columns:
        unknown = {cell: None for cell, error in column.errors.items() if error.fix == FixKind.WORD}
        texts = (cell for cell in column.numbers if isinstance(cell, str) and not cell[0].isdigit())
        points = {cell: column.words[key] for cell in texts if (key := normalise_word(cell)) in column.words}
        for cell, meaning in (unknown | column.meanings | points).items():
            key = normalise_word(format_cell(cell))
            if key in reports or len(reports) < _MAX_WORD_COUNT:
                previous = reports.get(key, WordReport(truncate_cell(cell), 0, meaning))
                reports[key] = WordReport(previous.text, previous.count + column.counts[cell], meaning)
    return reports
