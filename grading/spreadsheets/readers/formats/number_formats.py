"""Apply the Excel number formats that change a cell's value: percentages and padded IDs."""

import re
from functools import lru_cache

from grading.spreadsheets.readers.cells import Cell, FormattedNumber

_TOKEN = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|General|.', re.IGNORECASE)
_DIGITS = ("0", "#")


@lru_cache(maxsize=256)
def _tokenise_format(code: str) -> tuple[str, ...]:
    """Tokenise the section of `code` for positive numbers, without its colours and padding."""
    tokens = [*_TOKEN.findall(code), ";"]
    return tuple(token for token in tokens[: tokens.index(";")] if token[0] not in "_*[")


def _get_literal(token: str) -> str:
    return token.strip('"').removeprefix("\\")


@lru_cache(maxsize=256)
def _get_percent_scale(code: str) -> int:
    """Return 100 for a percentage, 1 if the percent sign is a literal, and otherwise 0."""
    tokens = _tokenise_format(code)
    return 100 if "%" in tokens else int(any(_get_literal(token).strip() == "%" for token in tokens))


@lru_cache(maxsize=256)
def _is_id_format(code: str) -> bool:
    tokens = _tokenise_format(code)
    if "0" not in tokens or {".", ",", "?", "/", "E", "e"} & set(tokens):
        return False
    return "".join(map(_get_literal, tokens)).strip().lstrip("#") != "0"


def changes_value(code: str) -> bool:
    return bool(_get_percent_scale(code)) or _is_id_format(code)


def apply_number_format(number: float, code: str) -> Cell:
    if scale := _get_percent_scale(code):
        return f"{number * scale:.15g}%"
    if not (_is_id_format(code) and number.is_integer() and 0 <= number < 1e15):
        return number
    tokens = _tokenise_format(code)
    first = min(index for index, token in enumerate(tokens) if token in _DIGITS)
    digits, text = f"{number:.0f}", ""
    for index in reversed(range(len(tokens))):
        if tokens[index] in _DIGITS:
            consumed = digits if index == first else digits[-1:]
            digits, text = digits[:-1], (consumed or tokens[index].strip("#")) + text
        else:
            text = _get_literal(tokens[index]) + text
    return create_formatted_number(number, text)


def create_formatted_number(number: float, text: str) -> FormattedNumber:
    cell = FormattedNumber(number)
    cell.text = text.strip()
    return cell
