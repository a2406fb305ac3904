"""The real process, with standard streams that cannot be written."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")

COMMAND = [sys.executable, "-c", "import sys; from grading.cli.main import main; sys.exit(main())"]


@pytest.fixture
def run_command(tmp_path):
    (tmp_path / "in.csv").write_text(
        "Student ID,Name,Final presentation,Group chat,Peer evaluation,Report\nS1,Zoë,85,75,50,90\nS2,Al,75,85,95,65\n"
    )

    def run(arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        return subprocess.run(["sh", "-c", f'"$@" {arguments}', "sh", *COMMAND], cwd=tmp_path, text=True, **options)

    return run


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("grade in.csv > /dev/full", "No space left on device"),
        ("--help > /dev/full", "No space left on device"),
        ("grade in.csv --json >&-", "Bad file descriptor"),
    ],
)
def test_a_failure_to_write_standard_output_is_one_line(run_command, arguments, cause):
    process = run_command(arguments)
    assert (process.returncode, process.stderr.splitlines()[-1]) == (1, f"Cannot write standard output: {cause}.")
    assert "Traceback" not in process.stderr


@pytest.mark.parametrize("redirection", ["2> /dev/full", "2>&-"])
def test_a_failure_to_write_standard_error_leaves_standard_output_intact(run_command, redirection):
    process = run_command(f"grade in.csv --json {redirection}")
    assert (process.returncode, [student["score"] for student in json.loads(process.stdout)["students"]]) == (
        1,
        [75, 80],
    )


def test_a_broken_pipe_is_not_an_error(run_command):
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    with os.fdopen(write_descriptor, "wb") as pipe:
        process = run_command("grade in.csv", stdout=pipe)
    assert (process.returncode, "Broken" in process.stderr) == (0, False)
