"""Parse OpenDocument spreadsheets.

Read from the XML, because calamine shows 85% as 0.85 and 00123 as 123, and odfpy holds the whole document in memory.
"""

import re
from xml.parsers import expat
from zipfile import ZipFile

from grading.messages import Message
from grading.spreadsheets.readers.cells import Cell, DateText, UncalculatedFormula
from grading.spreadsheets.readers.errors import DamagedFileError, EncryptedFileError, Limit, LimitExceededError
from grading.spreadsheets.readers.formats.number_formats import create_formatted_number
from grading.spreadsheets.readers.formats.sheet import MergedRange, Sheet, Workbook

_OFFICE, _TABLE, _TEXT, _STYLE = (
    f"urn:oasis:names:tc:opendocument:xmlns:{name}:1.0 " for name in ("office", "table", "text", "style")
)
_CELLS = {_TABLE + "table-cell", _TABLE + "covered-table-cell"}
_ROW, _PARAGRAPH, _COMMENT = _TABLE + "table-row", _TEXT + "p", _OFFICE + "annotation"
_SPACES = {_TEXT + "s", _TEXT + "tab", _TEXT + "line-break"}
_TYPE, _VALUE, _FORMULA = _OFFICE + "value-type", _OFFICE + "value", _TABLE + "formula"
_COLUMNS_REPEATED, _ROWS_REPEATED = _TABLE + "number-columns-repeated", _TABLE + "number-rows-repeated"
_COLUMNS_SPANNED, _ROWS_SPANNED = _TABLE + "number-columns-spanned", _TABLE + "number-rows-spanned"
_ERROR_TYPE = "urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0 value-type"
_MAX_SHEET_WIDTH = 16_384
_FORMATTED_ID = re.compile(r"0\d+|[^\W\d]+[\d-]+|\d+(?:-\d+)+")


def open_ods(archive: ZipFile) -> Workbook:
    if "META-INF/manifest.xml" in archive.namelist() and b"encryption-data" in archive.read("META-INF/manifest.xml"):
        raise EncryptedFileError()
    content = _parse_content(archive)
    visible = [name for name in content.sheets if name not in content.hidden]
    return Workbook(Message("OpenDocument spreadsheet"), visible, content.hidden, content.sheets.__getitem__)


def _parse_content(archive: ZipFile) -> _ContentHandler:
    content = _ContentHandler()
    parser = expat.ParserCreate(namespace_separator=" ")
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = content.start_element, content.end_element
    parser.CharacterDataHandler = content.add_text
    parser.StartDoctypeDeclHandler = _reject_doctype
    parser.Parse(archive.read("content.xml"), True)
    return content


def _reject_doctype(*_: object) -> None:
    raise DamagedFileError()


class _ContentHandler:
    def __init__(self) -> None:
        self.sheets: dict[str, Sheet] = {}
        self.hidden: list[str] = []
        self.hidden_styles: set[str] = set()
        self.style = ""
        self.sheet = Sheet()
        self.row_number = self.repeats = 1
        self.column = 0
        self.row: list[Cell] = []
        self.cell: dict[str, str] = {}
        self.text: list[str] = []
        self.in_paragraph = self.in_comment = False

    def start_element(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in _CELLS:
            self.cell, self.text = attributes, []
        elif tag == _PARAGRAPH:
            self.in_paragraph = not self.in_comment
            self.add_text(" " if self.text else "")
        elif tag == _ROW:
            self.row, self.column, self.repeats = [], 0, int(attributes.get(_ROWS_REPEATED, 1))
        elif tag in _SPACES:
            self.add_text(" ")
        elif tag == _COMMENT:
            self.in_comment = True
        elif tag == _TABLE + "table":
            name = attributes.get(_TABLE + "name", f"Sheet{len(self.sheets) + 1}")
            self.sheet, self.row_number = self.sheets.setdefault(name, Sheet(name)), 1
            if attributes.get(_TABLE + "style-name") in self.hidden_styles:
                self.hidden.append(name)
        elif tag == _STYLE + "style":
            self.style = attributes.get(_STYLE + "name", "")
        elif tag == _STYLE + "table-properties" and attributes.get(_TABLE + "display") == "false":
            self.hidden_styles.add(self.style)

    def add_text(self, text: str) -> None:
        if self.in_paragraph:
            self.text.append(text)

    def end_element(self, tag: str) -> None:
        if tag == _PARAGRAPH:
            self.in_paragraph = False
        elif tag in _CELLS:
            self._end_cell()
        elif tag == _ROW:
            for repeat in range(self.repeats):
                if not self.sheet.add_row(self.row_number + repeat, self.row.copy()):
                    break
            self.row_number += self.repeats
        elif tag == _COMMENT:
            self.in_comment = False

    def _end_cell(self) -> None:
        repeats = int(self.cell.get(_COLUMNS_REPEATED, 1))
        if (cell := _convert_cell(self.cell, self.text)) != "":
            if self.column + repeats > _MAX_SHEET_WIDTH:
                raise LimitExceededError(Limit.COLUMNS, self.sheet.name)
            self.row += [""] * (self.column - len(self.row)) + [cell] * repeats
            if _ROWS_SPANNED in self.cell or _COLUMNS_SPANNED in self.cell:
                row_span, column_span = (int(self.cell.get(key, 1)) - 1 for key in (_ROWS_SPANNED, _COLUMNS_SPANNED))
                self.sheet.merged.append(
                    MergedRange(self.row_number, self.column, self.row_number + row_span, self.column + column_span)
                )
        self.column += repeats


def _convert_cell(attributes: dict[str, str], fragments: list[str]) -> Cell:
    kind, text = attributes.get(_TYPE), "".join(fragments)
    if attributes.get(_ERROR_TYPE) == "error" or text.startswith(("#", "Err:")) or text in ("TRUE", "FALSE"):
        return text or "#N/A"
    if kind in ("float", "currency", "percentage") and _VALUE in attributes:
        number = float(attributes[_VALUE])
        if kind == "percentage":
            return f"{number * 100:.15g}%"
        if text.endswith("%"):
            return f"{number:.15g}%"
        return create_formatted_number(number, text) if _FORMATTED_ID.fullmatch(text) else number
    if kind in ("date", "time"):
        return DateText(text or attributes.get(f"{_OFFICE}{kind}-value", kind))
    if kind == "boolean":
        return attributes.get(_OFFICE + "boolean-value", text).upper()
    if _FORMULA in attributes and kind != "string" and not fragments:  # a result of "" has an empty paragraph
        return UncalculatedFormula(attributes[_FORMULA].removeprefix("of:"))
    return text or attributes.get(_OFFICE + "string-value", "")
