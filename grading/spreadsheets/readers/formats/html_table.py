"""Parse HTML tables, which many campus systems export with the extension .xls."""

import re
from html.parser import HTMLParser

from grading.messages import Message
from grading.spreadsheets.readers import limits
from grading.spreadsheets.readers.cells import Cell
from grading.spreadsheets.readers.errors import DamagedFileError, Limit, LimitExceededError, UnsupportedFormatError
from grading.spreadsheets.readers.formats.sheet import MergedRange, Sheet, Workbook


def open_html(text: str) -> Workbook:
    """Put all tables on one sheet, as Excel does: a page often has separate ones for its header and its rows."""
    if len(re.findall("<table", text, re.IGNORECASE)) > len(re.findall("</table", text, re.IGNORECASE)):
        raise DamagedFileError()
    return Workbook(Message("HTML table"), [""], [], lambda _: _parse_sheet(text))


def _parse_sheet(text: str) -> Sheet:
    parser = _TableParser()
    parser.feed(text)
    parser.close()
    if not parser.sheet.rows:
        raise UnsupportedFormatError(Message("This file is a web page without a table."))
    return parser.sheet


class _TableParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.sheet = Sheet()
        self.row_number = 0
        self.row: list[Cell] = []
        self.text: list[str] | None = None
        self.column_span = 1
        self.last_spanned_row: dict[int, int] = {}  # for each column, the last row that a cell above covers
        self.in_script = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("td", "th"):
            self._start_cell(dict(attrs))
        elif tag == "tr":
            self._end_row()
            self.row_number += 1
        elif tag in ("br", "p", "div", "sup"):  # a footnote's digit must not join the mark before it
            self.handle_data("^" if tag == "sup" else " ")
        elif tag in ("script", "style"):
            self.in_script = True

    def handle_endtag(self, tag: str) -> None:
        if tag in ("td", "th"):
            self._end_cell()
        elif tag in ("tr", "table"):
            self._end_row()
            if tag == "table":
                self.last_spanned_row.clear()
        elif tag in ("script", "style"):
            self.in_script = False

    def handle_data(self, data: str) -> None:
        if self.text is not None and not self.in_script:
            self.text.append(data)

    def _start_cell(self, attributes: dict[str, str | None]) -> None:
        self._end_cell()
        while self.last_spanned_row.get(len(self.row), -1) >= self.row_number:
            self.row.append("")
        left, self.text = len(self.row), []
        if left > 16 * limits.MAX_COLUMN_COUNT:
            raise LimitExceededError(Limit.COLUMNS)
        self.column_span, row_span = _parse_span(attributes.get("colspan")), _parse_span(attributes.get("rowspan"))
        if self.column_span > 1 or row_span > 1:
            self.sheet.merged.append(
                MergedRange(self.row_number, left, self.row_number + row_span - 1, left + self.column_span - 1)
            )
            self.last_spanned_row.update(
                dict.fromkeys(range(left, left + self.column_span), self.row_number + row_span - 1)
            )

    def _end_cell(self) -> None:
        if self.text is not None:
            self.row += [" ".join("".join(self.text).split())] + [""] * (self.column_span - 1)
            self.text = None

    def _end_row(self) -> None:
        self._end_cell()
        self.sheet.add_row(max(self.row_number, 1), self.row)
        self.row = []


def _parse_span(value: str | None) -> int:
    digits = re.match(r"\s*([0-9]{1,6})", value) if value else None
    return min(max(int(digits[1]), 1), limits.MAX_COLUMN_COUNT) if digits else 1
