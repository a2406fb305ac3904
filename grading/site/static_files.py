"""Static URLs contain a content hash, so browsers can cache them indefinitely and still load an upgrade at once."""

import hashlib
from importlib.metadata import version
from pathlib import Path


def compute_static_version(directory: Path) -> str:
    # In the path, not in each file's name, so that one script can import another.
    digest = hashlib.sha256(f"{version('django')} {version('django-htmx')}".encode())  # both have static files
    for path in sorted(directory.rglob("*")):
        if path.is_file():
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]
