"""Classify a row by the label in its first text cell."""

import re
from enum import Enum
from functools import lru_cache

from grading.messages import Message
from grading.spreadsheets.readers.cells import Cell, fold_text, format_cell
from grading.spreadsheets.readers.keywords import rows
from grading.spreadsheets.readers.marks import parse_number

_NUMBERS_AND_INITIALS = re.compile(r"\b(?:\d\w*|[a-z]\d*)\b")  # as in "Section B average (n = 30)"
_GRADE = re.compile(r"[A-F][-+]?|[<>≤≥]=? ?\d+|\d+ ?[-–~] ?\d+|\d+ ?(?:\+|分?以[上下])|优秀?|良好?|中等?|不?及格")
_ORDINAL = re.compile(r"[a-z]|[ivx]+|\d+[a-z]?|第?[一二三四五六七八九十\d]+")


class RowLabel(Enum):
    """Each value is the reason reported for skipping the row."""

    MAXIMA = Message("the maxima")
    MAXIMA_OR_BEST = Message("the maxima, or the best marks")
    WEIGHTS = Message("the weights")
    SUMMARY = Message("a summary")


@lru_cache(maxsize=1024)
def parse_label(text: str) -> RowLabel | None:
    """Return a label only if every word of `text` belongs to it, so that Max Weber and Min Li stay students."""
    if text in rows.MAXIMA:
        return RowLabel.MAXIMA
    if text in rows.MAXIMA_OR_BEST:
        return RowLabel.MAXIMA_OR_BEST
    for label, phrases in (
        (RowLabel.MAXIMA, rows.MAXIMA),
        (RowLabel.WEIGHTS, rows.WEIGHTS),
        (RowLabel.SUMMARY, rows.STATISTICS),
    ):
        rest = phrases.remove_from(text)
        if (
            rest != fold_text(text)
            and not _NUMBERS_AND_INITIALS.sub("", rows.LABEL_MODIFIERS.remove_from(rest)).strip()
        ):
            return None if _is_personal_name(text) else label
    return None


def find_row_label(cells: list[Cell]) -> RowLabel | None:
    texts = (
        text for cell in cells if isinstance(cell, str) and (text := format_cell(cell)) and parse_number(text) is None
    )
    return parse_label(next(texts, ""))


def has_percentage_label(cells: list[Cell]) -> bool:
    return any(format_cell(cell) == "%" or format_cell(cell) in rows.PERCENTAGES for cell in cells)


def mentions_statistic(text: str) -> bool:
    """Whether `text` is like "Last year's average". Name-like words and three-character names do not count."""
    return len(text) > 3 and rows.STATISTICS.occurs_in(
        rows.NAME_LIKE_STATISTICS.remove_from(rows.NAME_LIKE_LABELS.remove_from(text))
    )


def is_grade(text: str) -> bool:
    """Whether `text` is a letter grade or a range of marks."""
    return bool(_GRADE.fullmatch(text))


def is_heading(text: str) -> bool:
    """Whether `text` is a heading such as "Section B" or "Group 2"."""
    text = re.sub(r"(?=[0-9]+$)", " ", text, count=1)
    return rows.HEADINGS.occurs_in(text) and bool(_ORDINAL.fullmatch(rows.HEADINGS.remove_from(text)))


def is_signature(text: str) -> bool:
    return rows.SIGNATURES.occurs_in(text) or text in rows.FOOTERS


def _is_personal_name(text: str) -> bool:
    """Whether `text` is like Max B., Du Min, Mark Low or min2. "Min" by itself is decided by its row's values."""
    words = rows.NAME_PARTICLES.remove_from(_NUMBERS_AND_INITIALS.sub("", fold_text(text).removeprefix("mark ")))
    return not rows.NAME_LIKE_LABELS.remove_from(words) and text not in rows.NAME_LIKE_LABELS
