"""`python -m tests.releases` adds this version's database, and what it holds, to those that every later one must read.

Run it for a release. The files of a version that has been released are never written again.
"""

import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from tests.servers import REPOSITORY_ROOT, Installation

with tempfile.TemporaryDirectory() as temporary_directory:
    installation, output_directory = (
        Installation(Path(temporary_directory, "data"), PYTHONPATH=str(REPOSITORY_ROOT)),
        Path(__file__).parent,
    )
    installation.run_command("manage", "migrate")
    installation.run_python("from tests.releases.courses import create_courses; create_courses()")
    with closing(sqlite3.connect(installation.database_path)) as database:
        files = {
            "sql": "\n".join(database.iterdump()),
            "txt": installation.run_python("from tests.releases.contents import print_contents; print_contents()"),
        }
    for extension, text in files.items():
        (output_directory / f"{version('gradebands')}.{extension}").write_text(text + "\n", newline="\n")
