"""Synthetic gradebooks, and their encodings in each file format."""

import csv
import io
import zipfile
from typing import Any

import numpy as np
import xlsxwriter
import xlwt

from grading.rules.gradebook import DEFAULT_ASSESSMENTS, Floats
from grading.rules.sample import FAMILY_NAMES, GIVEN_NAMES

Rows = list[list[Any]]
RandomGenerator = np.random.Generator
TITLES = [assessment.name for assessment in DEFAULT_ASSESSMENTS]


def generate_marks(size: int, rng: RandomGenerator) -> Floats:
    """A latent ability for each student, and a mean and a deviation for each assessment, with no clusters."""
    ability = rng.normal(0, rng.uniform(7, 12), (size, 1))
    noise = rng.normal(0, rng.uniform(4, 12, 4), (size, 4))
    return np.clip(rng.uniform(68, 82, 4) + ability + noise, 0, 100).round(1)


def generate_rows(size: int, rng: RandomGenerator) -> Rows:
    names = zip(rng.choice(GIVEN_NAMES, size).tolist(), rng.choice(FAMILY_NAMES, size).tolist(), strict=True)
    rows = enumerate(zip(names, generate_marks(size, rng).tolist(), strict=True))
    return [["Student ID", "Name", *TITLES], *([f"{row:08}", " ".join(name), *marks] for row, (name, marks) in rows)]


def encode_xlsx(rows: Rows) -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return file.getvalue()


def encode_xls(rows: Rows) -> bytes:
    workbook, file = xlwt.Workbook(), io.BytesIO()
    sheet = workbook.add_sheet("Marks")
    for number, row in enumerate(rows):
        for column, value in enumerate(row):
            sheet.write(number, column, value)
    workbook.save(file)
    return file.getvalue()


def encode_csv(rows: Rows, encoding: str = "utf-8", separator: str = ",") -> bytes:
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows(rows)
    return file.getvalue().encode(encoding)


def encode_html(rows: Rows) -> bytes:
    lines = ("<tr>" + "".join(f"<td>{value}</td>" for value in row) + "</tr>" for row in rows)
    return f"<html><body><table>{''.join(lines)}</table></body></html>".encode()


def encode_ods(rows: Rows) -> bytes:
    """Written as text, because odfpy takes minutes over a large class."""

    def encode_cell(value: Any) -> str:
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        return f"<table:table-cell office:value-type={kind}><text:p>{value}</text:p></table:table-cell>"

    namespaces = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    )
    table = "".join(f"<table:table-row>{''.join(map(encode_cell, row))}</table:table-row>" for row in rows)
    body = f'<office:spreadsheet><table:table table:name="Marks">{table}</table:table></office:spreadsheet>'
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet", zipfile.ZIP_STORED)
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        content = f"<office:document-content {namespaces}><office:body>{body}</office:body></office:document-content>"
        archive.writestr("content.xml", content)
    return file.getvalue()
