"""Benchmarks the clustering in process against scikit-learn's."""

from functools import partial
from pathlib import Path
from statistics import median

from sklearn.cluster import KMeans

from benchmarks.gradebooks import RandomGenerator, generate_marks
from benchmarks.measurement import (
    CLASS_SIZES,
    format_duration,
    format_speedup,
    get_repeat_count,
    print_table,
    time_interleaved,
)
from clustering import kmeans
from grading.rules.gradebook import DEFAULT_ASSESSMENTS, Gradebook
from grading.rules.method.pipeline import compute_results
from grading.rules.settings import Settings

CLASS_COUNT = 5


def run_benchmark(output_directory: Path, rng: RandomGenerator) -> None:
    rows = []
    for size in CLASS_SIZES:
        runs = []
        for _ in range(CLASS_COUNT):
            marks = generate_marks(size, rng)
            gradebook = Gradebook.create(DEFAULT_ASSESSMENTS, [str(row) for row in range(size)], marks)
            tasks = {
                "sklearn": partial(KMeans(5, n_init=10).fit, marks),
                "ordered": partial(compute_results, gradebook, Settings()),
                "kmeans": partial(kmeans, marks, 5),
            }
            runs.append(time_interleaved(tasks, get_repeat_count(size)))
        durations = {name: median(each[name] for each in runs) for name in runs[0]}
        row = [size, format_duration(durations["sklearn"])]
        for name in ("ordered", "kmeans"):
            worst = min(each["sklearn"] / each[name] for each in runs)
            row += [
                format_duration(durations[name]),
                f"{format_speedup(durations[name], durations['sklearn'])} (worst {worst:.1f}×)",
            ]
        rows.append(row)
    header = ["Students", "`KMeans(n_init=10)`", "`ordered`, with scoring", "Faster", "`clustering.kmeans`", "Faster"]
    print_table("Clustering in process", header, rows)
