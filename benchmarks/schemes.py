"""A 40-item Canvas export with drops: the command, which infers the scheme, against finalgrade, which is given it."""

import csv
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.gradebooks import RandomGenerator, encode_csv
from benchmarks.measurement import format_duration, format_speedup, print_table, run_process, time_interleaved
from tests.servers import GRADEBANDS_EXECUTABLE
from tests.spreadsheets.readers.canvas import Course, Group

CLASS_SIZES = (400, 2_000)
# finalgrade drops the lowest percentages, which are the best drops only among equal maxima.
GROUPS = [
    Group(name, weight, drop_count, {f"{name} {number + 1}": maximum for number in range(item_count)})
    for name, weight, drop_count, item_count, maximum in [
        ("Homework", 25, 2, 14, 20),
        ("Quiz", 15, 3, 13, 10),
        ("Lab", 20, 1, 10, 15),
        ("Exam", 40, 0, 3, 100),
    ]
]


def install_finalgrade(directory: Path) -> Path:
    """It requires pandas 2, which conflicts with the benchmark group and has no build for Python 3.15."""
    run_process(["uv", "venv", "--python", "3.14", directory])
    run_process(["uv", "pip", "install", "--compile-bytecode", "--python", directory, "finalgrade"])
    return directory / "bin" / "finalgrade"


def generate_course(size: int, rng: RandomGenerator) -> Course:
    maxima = {name: maximum for group in GROUPS for name, maximum in group.maxima.items()}
    fractions = (rng.normal(0.76, 0.1, (size, 1)) + rng.normal(0, 0.12, (size, len(maxima)))).clip(0, 1)
    marks = (4 * fractions * list(maxima.values())).round() / 4
    return Course(GROUPS, [dict(zip(maxima, row, strict=True)) for row in marks.tolist()])


def format_policy() -> str:
    weights = ", ".join(f"{group.name}: {group.weight}" for group in GROUPS)
    drop_counts = ", ".join(f"{group.name}: {group.drop_count}" for group in GROUPS if group.drop_count)
    return f"category:\n  weight: {{{weights}}}\n  drop_low: {{{drop_counts}}}\n"


def read_sorted_column(path: Path, title: str) -> list[float]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return sorted(float(row[title]) for row in csv.DictReader(file))


def run_benchmark(output_directory: Path, rng: RandomGenerator) -> None:
    finalgrade = install_finalgrade(output_directory / "environment")
    source, policy = output_directory / "canvas.csv", output_directory / "policy.yaml"
    output_path, peer_output_path = output_directory / "gradebands.csv", output_directory / "finalgrade.csv"
    policy.write_text(format_policy())
    commands = {
        "command": [GRADEBANDS_EXECUTABLE, "grade", source, "-o", output_path],
        "finalgrade": [finalgrade, "grade", source, "--policy", policy, "-o", peer_output_path, "--quiet"],
    }
    rows = []
    for size in CLASS_SIZES:
        source.write_bytes(encode_csv(generate_course(size, rng).build_grid()))
        durations = time_interleaved({name: partial(run_process, command) for name, command in commands.items()}, 7)
        expected = 100 * np.array(read_sorted_column(peer_output_path, "mean"))
        np.testing.assert_allclose(read_sorted_column(output_path, "Average"), expected, atol=0.006)
        speedup = format_speedup(durations["command"], durations["finalgrade"])
        rows.append([size, format_duration(durations["finalgrade"]), format_duration(durations["command"]), speedup])
    print_table("A Canvas export with 40 items and drops", ["Students", "finalgrade", "Command", "Speed-up"], rows)
