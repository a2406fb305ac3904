"""A throwaway PostgreSQL cluster. `python -m tests.postgres` runs the tests that use a database on one."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

from tests.programs import find_program


@contextmanager
def start_cluster():
    """Yields the URL of its first database."""
    # Debian keeps the server's programs off the PATH.
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
    programs = Path(find_program(*map(str, debian), "initdb")).resolve().parent
    owner = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory(prefix="gradebands-postgres-") as directory:

        def run(name, *arguments):
            command = [programs / name, "--pgdata=data", *arguments]
            subprocess.run(command, cwd=directory, user=owner, check=True, stdout=subprocess.DEVNULL)

        password = secrets.token_hex()
        Path(directory, "password").write_text(password)
        for path in [directory, Path(directory, "password")] if owner else []:
            shutil.chown(path, owner)
        run("initdb", "--username=tests", "--pwfile=password", "--auth=scram-sha-256", "-EUTF8", "--no-locale", "-N")
        with Path(directory, "data", "postgresql.conf").open("a") as settings:
            settings.write(f"listen_addresses='127.0.0.1'\nport={port}\nunix_socket_directories=''\nfsync=off\n")
        run("pg_ctl", "--log=log", "start")
        try:
            yield f"postgres://tests:{password}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "--mode=immediate", "stop")


def create_database(cluster_url, template_name="template1"):
    name = f"gradebands_{secrets.token_hex(4)}"
    with psycopg.connect(cluster_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {template_name}")
    return f"{cluster_url.rpartition('/')[0]}/{name}"


def pytest_collection_modifyitems(config, items):
    """This module is loaded as a pytest plugin, by name, so that every xdist worker deselects the same tests."""
    fixtures = {"db", "transactional_db", "live_server"}
    selected = {item for item in items if fixtures & set(item.fixturenames) or item.get_closest_marker("django_db")}
    config.hook.pytest_deselected(items=[item for item in items if item not in selected])
    items[:] = [item for item in items if item in selected]


if __name__ == "__main__":
    with start_cluster() as url:
        os.environ["DATABASE_URL"] = url
        sys.exit(pytest.main(["-p", "tests.postgres", *sys.argv[1:]]))
