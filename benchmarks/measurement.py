"""Time and memory, and the tables that report them."""

import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import psutil

Task = Callable[[], object]
CLASS_SIZES = (100, 2_000, 100_000)


def time_once(task: Task) -> float:
    start = time.perf_counter()
    task()
    return time.perf_counter() - start


def time_median(task: Task, repeat_count: int = 5) -> float:
    return median(time_once(task) for _ in range(repeat_count))


def time_interleaved(tasks: Mapping[str, Task], repeat_count: int) -> dict[str, float]:
    """Return median durations. The tasks are interleaved, so that background load affects all of them equally."""
    times = [{name: time_once(task) for name, task in tasks.items()} for _ in range(repeat_count)]
    return {name: median(each[name] for each in times) for name in tasks}


def get_repeat_count(size: int) -> int:
    return 3 if size > 10_000 else 9


def run_process(command: Sequence[object]) -> None:
    subprocess.run([str(argument) for argument in command], check=True, capture_output=True)


def build_peer_command(kind: str, source: Path) -> list[object]:
    return [sys.executable, Path(__file__).with_name("peer.py"), kind, source, source.with_name(f"{kind}.xlsx")]


@contextmanager
def sample_memory(pid: int) -> Iterator[list[float]]:
    """Samples the megabytes that a process and its children hold together."""
    samples, done = [0.0], threading.Event()

    def record_samples() -> None:
        while not done.wait(0.01):
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                samples.append(sum(each.memory_info().rss for each in [process, *process.children()]) / 2**20)

    sampler = threading.Thread(target=record_samples)
    sampler.start()
    try:
        yield samples
    finally:
        done.set()
        sampler.join()


def measure_peak_memory(command: Sequence[object]) -> float:
    process = subprocess.Popen([str(argument) for argument in command], stderr=subprocess.DEVNULL)
    with sample_memory(process.pid) as samples:
        if process.wait():
            raise subprocess.CalledProcessError(process.returncode, process.args)
    return max(samples)


def format_duration(duration: float) -> str:
    if duration >= 1:
        return f"{duration:.2f} s"
    return f"{duration * 1000:.{int(duration < 0.01)}f} ms"


def format_speedup(duration: float, baseline_duration: float) -> str:
    return f"{baseline_duration / duration:.1f}×"


def print_table(title: str, header: Sequence[object], rows: Sequence[Sequence[object]]) -> None:
    lines = [[f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row] for row in [header, *rows]]
    lines.insert(1, ["---"] * len(header))
    print(f"### {title}\n", *(f"| {' | '.join(line)} |" for line in lines), "", sep="\n", flush=True)
