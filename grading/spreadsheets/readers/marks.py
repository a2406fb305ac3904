"""Parse one cell as a number or a mark."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from grading.errors import InvalidInputError
from grading.messages import Message
from grading.rules.marks import ABSENT, EXCUSED, MAX_BONUS_RATIO, PENDING, exceeds_bonus_limit, format_number
from grading.spreadsheets.readers.cells import (
    Cell,
    DateText,
    UncalculatedFormula,
    fold_text,
    is_error,
    normalise_width,
    truncate_cell,
)
from grading.spreadsheets.readers.keywords.statuses import get_word_meaning
from grading.spreadsheets.readers.options import WordMeaning
from grading.spreadsheets.readers.result import FixKind

type Words = Mapping[str, WordMeaning | float]  # keyed by `normalise_word`

STATUS_CODES = {
    WordMeaning.PENDING: PENDING,
    WordMeaning.ABSENT: ABSENT,
    WordMeaning.EXCUSED: EXCUSED,
    WordMeaning.WITHDRAWN: None,
}
UNCALCULATED_FORMULA = (
    Message("A formula was saved without its value."),
    Message("Open the file in a spreadsheet, recalculate it and save it."),
)

_MAX_MAGNITUDE = 1e100  # so that no sum overflows
_COMMON_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]{1,2})?")  # needs no normalisation
_PLAIN_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d{1,3})?")
_GROUPED_NUMBER = re.compile(r"[-+]?[1-9]\d{0,2}([., '’])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_AMBIGUOUS_NUMBER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_DATE = re.compile(
    r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}(?:[ T].*)?|\d{1,2}:\d\d.*|.*\d月\d+日"
    r"|\d{1,2}[-. ]+(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mrz|mai|okt|dez)\w*.*",
    re.IGNORECASE,
)
_FRACTION = re.compile(r"\d{1,3}(?:[.,]\d+)? ?/ ?\d{1,3}")


class InvalidMarkError(InvalidInputError):
    def __init__(self, cause: Message, remedy: Message, fix: FixKind | None = None) -> None:
        super().__init__(Message("{cause} {remedy}", cause=cause, remedy=remedy))
        self.cause, self.remedy, self.fix = cause, remedy, fix


class ParsedNumber(NamedTuple):
    value: float
    is_percentage: bool = False
    has_ambiguous_separator: bool = False  # 1,250 is either 1.25 or 1250

    def __str__(self) -> str:
        return format_number(self.value) + ("%" if self.is_percentage else "")


def parse_number(cell: Cell) -> ParsedNumber | None:
    if not isinstance(cell, str):
        return ParsedNumber(cell) if abs(cell) < _MAX_MAGNITUDE else None
    return None if len(cell) > 60 or isinstance(cell, DateText) else _parse_text(cell)


@lru_cache(maxsize=4096)
def _parse_text(cell: str) -> ParsedNumber | None:
    if _COMMON_NUMBER.fullmatch(cell):
        return ParsedNumber(float(cell))
    if not cell.isascii() and any(each.isnumeric() and not each.isdecimal() for each in cell):
        return None  # NFKC would turn a footnoted 4² into 42
    text = normalise_width(cell).replace("−", "-").replace("。", ".").replace("٫", ".").lstrip("'")
    is_percentage = text.endswith("%")
    text = re.sub(r" *\. *(?=\d)", ".", text.removesuffix("%").strip())
    if _PLAIN_NUMBER.fullmatch(text):
        value = float(text.replace(",", "."))
        return (
            ParsedNumber(value, is_percentage, not is_percentage and bool(_AMBIGUOUS_NUMBER.fullmatch(text)))
            if abs(value) < _MAX_MAGNITUDE
            else None
        )
    if grouped := _GROUPED_NUMBER.fullmatch(text):
        return ParsedNumber(float(text.replace(grouped[1], "").replace(",", ".")), is_percentage)
    return None


def parse_quantity(cell: Cell) -> float | None:
    """Parse a maximum or a weight, in which 1,000 is a thousand but 50.000 is fifty."""
    number = parse_number(cell)
    if number is None:
        return None
    return number.value * 1000 if number.has_ambiguous_separator and number.value in (1, 2) else number.value


def is_date(cell: Cell) -> bool:
    return isinstance(cell, DateText) or (isinstance(cell, str) and bool(_DATE.fullmatch(normalise_width(cell[:60]))))


def is_fraction(text: str) -> bool:
    return bool(_FRACTION.fullmatch(text))


def is_mark(cell: Cell) -> bool:
    """Whether `cell` is a number or a status other than pending."""
    if isinstance(cell, UncalculatedFormula) or parse_number(cell) is not None:
        return True
    return get_word_meaning(normalise_width(cell)) not in (None, WordMeaning.PENDING)


def normalise_word(text: str) -> str:
    """Return the key of `text` in `ReadOptions.words` and `ReadResult.words`."""
    return " ".join(normalise_width(text).casefold().split())


def parse_mark_cell(cell: Cell, words: Words) -> ParsedNumber | WordMeaning:
    """Parse `cell` without knowing its maximum. A WordMeaning that it returns is a status."""
    if isinstance(cell, UncalculatedFormula):
        raise InvalidMarkError(*UNCALCULATED_FORMULA)
    if (number := parse_number(cell)) is not None:
        return number
    text = normalise_width(cell)
    displayed = truncate_cell(text)
    if is_error(text):
        raise InvalidMarkError(
            Message("The spreadsheet shows the error {text}.", text=displayed),
            Message("Correct the formula, or type the mark."),
        )
    if is_date(cell):
        raise InvalidMarkError(
            Message(
                "{text} is a date or a time, not a mark; a spreadsheet makes one of an entry such as 8/10.",
                text=displayed,
            ),
            Message("Format the cell as a number and type the mark again."),
        )
    meaning = words.get(normalise_word(text), get_word_meaning(text))
    if meaning == WordMeaning.FULL_MARKS:
        return ParsedNumber(100, is_percentage=True)
    if meaning is not None:
        return meaning if isinstance(meaning, WordMeaning) else ParsedNumber(meaning)
    if is_fraction(text):
        raise InvalidMarkError(
            Message("“{text}” could be a fraction or a date.", text=displayed),
            Message("Type the points alone, or a percentage."),
        )
    if text.startswith("=") and fold_text(text):
        raise InvalidMarkError(
            Message("“{text}” is a formula without its value.", text=displayed), Message("Type the mark itself.")
        )
    raise InvalidMarkError(
        Message("“{text}” is not a mark.", text=displayed),
        Message("Type a number, or one of absent, excused, pending and withdrawn."),
        FixKind.WORD,
    )


def convert_to_points(number: ParsedNumber, maximum: float) -> float:
    points = float(format_number(number.value * maximum / 100)) if number.is_percentage else number.value
    if points < 0:
        raise InvalidMarkError(
            Message("The mark {number} is negative.", number=str(number)), Message("Type a mark of 0 or more.")
        )
    if number.has_ambiguous_separator and not exceeds_bonus_limit(points * 1000, maximum):
        raise InvalidMarkError(
            Message("The mark could be {number} or {other}.", number=str(number), other=format_number(points * 1000)),
            Message("Type it without a thousands separator, or with two or four decimals."),
        )
    if maximum and exceeds_bonus_limit(points, maximum):  # extra credit out of 0 has no limit
        raise InvalidMarkError(
            Message(
                "The mark {number} is more than {bonus:.0%} above the maximum of {maximum}.",
                number=str(number),
                bonus=MAX_BONUS_RATIO - 1,
                maximum=format_number(maximum),
            ),
            Message("Correct the mark or the maximum."),
            FixKind.MAXIMUM,
        )
    return points + 0.0  # never -0


def parse_mark(text: str, maximum: float) -> float | None:
    """Return points or a status code, or None for "withdrawn". Raise InvalidMarkError for anything else."""
    value = parse_mark_cell(text, {})
    return STATUS_CODES[value] if isinstance(value, WordMeaning) else convert_to_points(value, maximum)
