"""Latency of the most frequently requested pages."""

import re
from collections.abc import Callable
from html import unescape
from pathlib import Path

from benchmarks.gradebooks import RandomGenerator, encode_csv, generate_rows
from benchmarks.measurement import CLASS_SIZES, format_duration, print_table, time_median, time_once
from tests.http_client import HttpClient
from tests.servers import Installation
from tests.views.forms import FormFieldParser


def switch_method(client: HttpClient, course: str, method: str) -> None:
    page = client.get(f"{course}settings/")
    for changes in ({"method": method}, {"save": ""}):
        page = client.post(page.path, **FormFieldParser(page).values | changes)
    page.assert_status(302)


def build_page_tasks(client: HttpClient, course: str, rng: RandomGenerator) -> dict[str, Callable[[], object]]:
    cells = client.get(course).parse_marks()
    cell_keys, students = list(cells), sorted({student for student, _ in cells})

    def edit_mark() -> None:
        cell_key, mark = cell_keys[rng.integers(len(cell_keys))], str(rng.integers(40, 100))
        client.edit_mark(course, cell_key, cells[cell_key], mark, displayed_students=students).assert_status(200)
        cells[cell_key] = mark

    return {
        "Course page": lambda: client.get(course).assert_status(200),
        "Student page": lambda: client.get(f"{course}students/{rng.choice(students)}/").assert_status(200),
        "Search": lambda: client.get(course, q=f"chen {rng.integers(10)}").assert_status(200),
        "Mark edit, with its regrade": edit_mark,
    }


def load_analysis(client: HttpClient, course: str) -> None:
    """Request the page, then each of its sections in order, as the browser does."""
    parts = re.findall(r'hx-get="([^"]+)"', client.get(f"{course}analysis/").assert_status(200).text)
    assert parts
    for part in parts:
        client.get(unescape(part)).assert_status(200)


def run_benchmark(output_directory: Path, rng: RandomGenerator) -> None:
    durations: dict[str, list[str]] = {}
    installation, courses = Installation(output_directory / "data"), {}
    with installation.start_server() as server:
        client = server.create_first_account()
        for size in (*CLASS_SIZES, 20_000):
            courses[size] = client.confirm_import(client.upload_file(encode_csv(generate_rows(size, rng))))
        for size in CLASS_SIZES:
            for name, task in build_page_tasks(client, courses[size], rng).items():
                durations.setdefault(name, []).append(format_duration(time_median(task, 15)))
            switch_method(client, courses[size], "classic")
            edit = build_page_tasks(client, courses[size], rng)["Mark edit, with its regrade"]
            durations.setdefault("Mark edit under `classic`", []).append(format_duration(time_median(edit)))
            switch_method(client, courses[size], "ordered")

    analysis = []
    for size in sorted(courses):
        with installation.start_server() as server:
            client, course = server.log_in(), courses[size]
            first = time_once(lambda client=client, course=course: client.get(course).assert_status(200))
            if size in CLASS_SIZES:
                durations.setdefault("Course page, first after a restart", []).append(format_duration(first))
            cold, warm = (time_once(lambda v=client, c=course: load_analysis(v, c)) for _ in range(2))
            analysis.append([size, format_duration(cold), format_duration(warm)])
    print_table("Pages", ["Students", *CLASS_SIZES], [[name, *row] for name, row in durations.items()])
    print_table("The whole Analysis page", ["Students", "First after a restart", "Later"], analysis)
