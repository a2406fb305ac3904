"""Time, memory and storage at ten times the class size, and the storage used by 100 edits."""

import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.end_to_end import grade_over_http
from benchmarks.gradebooks import RandomGenerator, encode_xlsx, generate_rows
from benchmarks.measurement import print_table, sample_memory, time_median
from benchmarks.pages import build_page_tasks
from tests.servers import Installation


def measure_database_kilobytes(installation: Installation) -> float:
    with closing(sqlite3.connect(installation.database_path)) as database:
        pages, free, size = (
            database.execute(f"PRAGMA {n}").fetchone()[0] for n in ("page_count", "freelist_count", "page_size")
        )
    return (pages - free) * size / 1024


def run_benchmark(output_directory: Path, rng: RandomGenerator) -> None:
    measurements = {}
    for size in (1_000, 10_000, 100_000):
        installation, content = Installation(output_directory / str(size)), encode_xlsx(generate_rows(size, rng))
        with installation.start_server() as server:
            client, empty = server.create_first_account(), measure_database_kilobytes(installation)
            with sample_memory(server.process.pid) as memory:
                course, _ = grade_over_http(client, content)
            imported = measure_database_kilobytes(installation)
            edit = build_page_tasks(client, course, rng)["Mark edit, with its regrade"]
            for _ in range(100):
                edit()
            edited = measure_database_kilobytes(installation)
            durations = time_median(partial(grade_over_http, client, content), 3)
        measurements[size] = [durations * 1000, max(memory), imported - empty, edited - imported]
    names = [
        "The whole job over HTTP, ms",
        "The server's peak memory, MB",
        "Stored by the import, kB",
        "By 100 edits, kB",
    ]
    rows = [
        [
            name,
            round(small),
            *(
                f"{current:,.0f} ({current / previous:.1f}×)"
                for previous, current in [(small, middle), (middle, large)]
            ),
        ]
        for name, small, middle, large in zip(names, *measurements.values(), strict=True)
    ]
    print_table("Growth", ["Students", *measurements], rows)
