"""A load test: twenty concurrent instructors, on the loopback address."""

import random
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.gradebooks import RandomGenerator, encode_csv, generate_rows
from benchmarks.measurement import format_duration, print_table
from benchmarks.pages import build_page_tasks
from tests.http_client import HttpClient
from tests.servers import PASSWORD, Installation

INSTRUCTOR_COUNT, DURATION_SECONDS, MAX_PAUSE_SECONDS = 20, 60, 1.0


def download_workbook(client: HttpClient, course: str) -> None:
    client.get(f"{course}download/").assert_status(200)


def run_benchmark(output_directory: Path, rng: RandomGenerator) -> None:
    installation = Installation(output_directory / "data")
    with installation.start_server() as server:
        create = f"for n in range({INSTRUCTOR_COUNT}): User.objects.create_user(f'user{{n}}', password={PASSWORD!r})"
        installation.run_python(f"from grading.models import User\n{create}")
        tasks_by_instructor = []
        for number, instructor_rng in enumerate(rng.spawn(INSTRUCTOR_COUNT)):
            client = server.log_in(f"user{number}")
            course = client.confirm_import(
                client.upload_file(encode_csv(generate_rows(100 if number % 4 else 2_000, rng)))
            )
            pages = [("Pages and edits", page) for page in build_page_tasks(client, course, instructor_rng).values()]
            tasks_by_instructor.append([*pages * 5, ("Excel downloads", partial(download_workbook, client, course))])
        end, durations, errors = time.monotonic() + DURATION_SECONDS, defaultdict(list), Counter()

        def simulate_instructor(number: int) -> None:
            task_rng = random.Random(number)
            while time.monotonic() < end:
                time.sleep(task_rng.uniform(0, MAX_PAUSE_SECONDS))
                (kind, request), start = task_rng.choice(tasks_by_instructor[number]), time.perf_counter()
                try:
                    request()
                except AssertionError, OSError:
                    errors[kind] += 1
                durations[kind].append(time.perf_counter() - start)

        with ThreadPoolExecutor(INSTRUCTOR_COUNT) as pool:
            list(pool.map(simulate_instructor, range(INSTRUCTOR_COUNT)))
    rows = [
        [kind, len(times), errors[kind], *map(format_duration, np.percentile(times, [50, 95, 100]))]
        for kind, times in sorted(durations.items(), reverse=True)
    ]
    print_table(
        f"{INSTRUCTOR_COUNT} instructors for a minute", ["", "Requests", "Errors", "Median", "95%", "Slowest"], rows
    )
