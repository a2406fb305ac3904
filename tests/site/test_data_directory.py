import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.exceptions import ImproperlyConfigured

from grading.site.data_directory import ensure_database_file, get_data_directory, load_secret_key


@pytest.fixture
def directory(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADEBANDS_DATA_DIR", str(tmp_path / "my data"))
    return tmp_path / "my data"


def test_concurrent_callers_load_one_secret_key(directory):
    with ThreadPoolExecutor(16) as executor:
        (key,) = set(executor.map(lambda _: load_secret_key(get_data_directory()), range(16)))
    assert len(key) > 50 and key != load_secret_key(directory.parent)


def test_empty_secret_key_file_is_regenerated(directory):
    (get_data_directory() / "secret_key").touch()
    assert len(load_secret_key(directory)) > 50


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such permissions")
def test_shared_directory_keeps_its_mode_and_owned_files_are_private(directory):
    directory.mkdir()
    directory.chmod(0o755)
    (directory / "notes.txt").touch()
    (directory / "notes.txt").chmod(0o644)
    load_secret_key(get_data_directory())
    ensure_database_file(directory)
    modes = {path.name: path.stat().st_mode & 0o777 for path in [directory, *directory.iterdir()]}
    assert (modes.pop("my data"), modes.pop("notes.txt"), set(modes.values())) == (0o755, 0o644, {0o600})


def test_data_directory_that_is_a_file_is_rejected(directory):
    directory.touch()
    with pytest.raises(ImproperlyConfigured, match="Set GRADEBANDS_DATA_DIR"):
        get_data_directory()
