"""From a workbook of marks to a workbook of grades: by the command, over HTTP, and by the peer."""

import io
from functools import partial
from pathlib import Path

from python_calamine import CalamineWorkbook

from benchmarks.gradebooks import RandomGenerator, encode_xlsx, generate_rows
from benchmarks.measurement import (
    CLASS_SIZES,
    build_peer_command,
    format_duration,
    format_speedup,
    get_repeat_count,
    measure_peak_memory,
    print_table,
    run_process,
    time_interleaved,
)
from tests.http_client import HttpClient
from tests.servers import GRADEBANDS_EXECUTABLE, Installation


def grade_over_http(client: HttpClient, content: bytes) -> tuple[str, bytes]:
    """Upload, preview, confirm, results, and the Download Excel button."""
    course = client.confirm_import(client.upload_file(content, name="marks.xlsx"))
    client.get(course).assert_status(200)
    return course, client.get(f"{course}download/").assert_status(200).content


def run_benchmark(output_directory: Path, rng: RandomGenerator) -> None:
    rows, memory = [], []
    with Installation(output_directory / "data").start_server() as server:
        client = server.create_first_account()
        for size in CLASS_SIZES:
            source, content = output_directory / "marks.xlsx", encode_xlsx(generate_rows(size, rng))
            source.write_bytes(content)
            commands = {"command": [GRADEBANDS_EXECUTABLE, "grade", source, "-o", output_directory / "command.xlsx"]}
            commands |= {kind: build_peer_command(kind, source) for kind in ("plain", "tuned")}
            tasks = {name: partial(run_process, command) for name, command in commands.items()}
            durations = time_interleaved(
                tasks | {"http": partial(grade_over_http, client, content)}, get_repeat_count(size)
            )
            ratios = [
                format_speedup(durations[interface], durations[kind])
                for interface in ("command", "http")
                for kind in ("plain", "tuned")
            ]
            plain, tuned, command, http = (
                format_duration(durations[name]) for name in ("plain", "tuned", "command", "http")
            )
            rows.append([size, plain, tuned, command, *ratios[:2], http, *ratios[2:]])
            memory.append(
                [size, *(f"{measure_peak_memory(commands[name]):.0f} MB" for name in ("plain", "tuned", "command"))]
            )
            for output in [
                grade_over_http(client, content)[1],
                *((output_directory / f"{n}.xlsx").read_bytes() for n in commands),
            ]:
                assert CalamineWorkbook.from_filelike(io.BytesIO(output)).get_sheet_by_index(0).height == size + 1
    header = ["Students", "Plain peer", "Tuned peer", "Command", "vs plain", "vs tuned", "HTTP", "vs plain", "vs tuned"]
    print_table("The whole job", header, rows)
    print_table("Peak memory", ["Students", "Plain peer", "Tuned peer", "Command"], memory)
