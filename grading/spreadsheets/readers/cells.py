"""A cell's value in any format: a number, or the text that the spreadsheet displays ("" for a blank)."""

import re
import unicodedata
from functools import lru_cache

Cell = str | float


class DateText(str):
    """A cell that the spreadsheet holds as a date or a time."""


class UncalculatedFormula(str):
    """A formula that was saved without its value."""


class FormattedNumber(float):
    """A whole number that its format shows with leading zeros or letters, as IDs often are."""

    text: str


_CONTROL_CHARACTERS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]+")
_INVISIBLE_CHARACTERS = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff\ufffe\uffff\ud800-\udfff]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_NON_WORD_CHARACTERS = re.compile(r"[\W_]+")
_SPACE_BETWEEN_HANZI = re.compile(r"(?<=[\u3400-\u9fff]) (?=[\u3400-\u9fff])")
_ERROR_VALUE = re.compile(r"#[^\W\d_][\w/¡¿ ]*[!?]|#[¡¿].+[!?]|#N/?[ADVB]|#{3,}|Err:\d{3}|#GETTING_DATA", re.IGNORECASE)


def format_cell(cell: Cell) -> str:
    """Format `cell` as one line of text: 10001, never 10001.0."""
    if not isinstance(cell, str):
        return cell.text if isinstance(cell, FormattedNumber) else f"{cell:.15g}"
    if not cell.isprintable():
        cell = _CONTROL_CHARACTERS.sub(" ", _INVISIBLE_CHARACTERS.sub("", cell))
    return cell.strip()


def is_blank(cell: Cell) -> bool:
    return isinstance(cell, str) and not cell[:1].isalnum() and not (cell and format_cell(cell))


def truncate_cell(cell: Cell, length: int = 40) -> str:
    text = format_cell(cell)
    return text if len(text) <= length else text[: length - 1] + "…"


def normalise_width(cell: Cell) -> str:
    """Convert full-width characters and unusual spaces to their plain forms (NFKC)."""
    return unicodedata.normalize("NFKC", format_cell(cell))


@lru_cache(maxsize=4096)
def fold_text(text: str) -> str:
    """Remove case, accents and punctuation from `text`, for comparison with keywords."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", format_cell(text[:400]).casefold()))
    return _SPACE_BETWEEN_HANZI.sub("", _NON_WORD_CHARACTERS.sub(" ", plain).strip())


def is_error(text: str) -> bool:
    """Whether `text` is a spreadsheet error value, in any language. A CSV holds one as plain text."""
    return bool(_ERROR_VALUE.fullmatch(text))


def format_column_letter(column: int) -> str:
    """Return "A" for column 0."""
    quotient, remainder = divmod(column, 26)
    return (format_column_letter(quotient - 1) if quotient else "") + chr(ord("A") + remainder)


@lru_cache(maxsize=1024)
def parse_column_letter(letters: str) -> int:
    """Return 0 for "A"."""
    return sum((ord(each) - ord("A") + 1) * 26**index for index, each in enumerate(reversed(letters))) - 1
