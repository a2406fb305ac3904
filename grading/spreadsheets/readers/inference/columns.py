"""A column that could hold marks. The inference works on these, so that it can span several files."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from grading.messages import JoinedMessage, Message
from grading.rules.scheme import Item, ItemKind
from grading.spreadsheets.readers.detection.detected_table import DetectedTable
from grading.spreadsheets.readers.detection.titles import Title
from grading.spreadsheets.readers.inference.mark_cells import MarkCells
from grading.spreadsheets.readers.marks import Words
from grading.spreadsheets.readers.options import ColumnRole, ReadOptions
from grading.spreadsheets.readers.result import Question, Topic


@dataclass(eq=False)
class Column:
    detected: DetectedTable
    index: int
    words: Words
    role: ColumnRole | None  # as the options give it
    name: str = ""  # of the item that it would fill
    is_known: bool = False  # `name` is an item of the course or, for a new course, a default assessment
    maximum: float = 100.0  # set by `estimate_maxima`; it can be a mere proposal

    @property
    def title(self) -> Title:
        return self.detected.table.titles[self.index]

    @property
    def letter(self) -> str:
        return self.detected.table.letters[self.index]

    @property
    def description(self) -> str:
        return self.detected.table.describe_column(self.index)

    @property
    def is_total(self) -> bool:
        return self.index in self.detected.candidates.totals

    @property
    def is_empty(self) -> bool:
        return self.index in self.detected.candidates.empty

    @cached_property
    def is_numeric(self) -> bool:
        """Whether it holds numbers, or only words that have a meaning."""
        detected = self.detected
        if self.index not in detected.candidates.textual:
            return self.index in detected.candidates.numeric
        cells = MarkCells(detected.table, self.index, detected.students[:200], self.words)
        return bool((self.words or self.title.is_item) and cells.numbers and not cells.errors)

    @property
    def is_textual(self) -> bool:
        return self.index in self.detected.candidates.textual and not self.is_numeric

    @cached_property
    def cells(self) -> MarkCells:
        return MarkCells(self.detected.table, self.index, self.detected.students, self.words)

    @property
    def best_rating(self) -> tuple[float, str] | None:
        """For a column of mean ratings: the highest single rating, and its address."""
        ratings = self.detected.ratings
        return ratings.best_ratings.get(self.detected.table.blocks[0][self.index]) if ratings else None

    def create_item(self, kind: ItemKind = ItemKind.REGULAR, weight: float = 1.0) -> Item:
        """A column that is out of 0 is always extra credit."""
        return Item(self.name, self.maximum, weight, kind if self.maximum else ItemKind.EXTRA_CREDIT)


def describe_columns(columns: Iterable[Column]) -> Message:
    return JoinedMessage(column.description for column in columns)


def group_by_file(columns: Iterable[Column]) -> dict[DetectedTable, list[Column]]:
    groups: dict[DetectedTable, list[Column]] = {}
    for column in columns:
        groups.setdefault(column.detected, []).append(column)
    return groups


def add_question(topic: Topic, text: Message, columns: Sequence[Column], proposal: ReadOptions | None = None) -> None:
    letters = tuple(column.letter for column in columns)
    columns[0].detected.diagnostics.questions.append(Question(topic, text, letters, proposal))
