"""The public URL of a shared installation, from GRADEBANDS_URL."""

import re
from urllib.parse import SplitResult, urlsplit

from django.core.exceptions import ImproperlyConfigured

from grading.messages import Message

LOOPBACK_HOSTS = ["localhost", "127.0.0.1", "[::1]"]


def parse_public_url(url: str) -> SplitResult:
    """Normalise `url` to the form of an Origin header. Every component is empty if `url` is."""
    url = url.strip().lower().rstrip("/")
    if url and not re.fullmatch(r"https?://([a-z0-9.-]+|\[[0-9a-f:]+\])(:\d{1,5})?", url):
        raise ImproperlyConfigured(
            Message("GRADEBANDS_URL must be a scheme and a host with no path, such as https://grades.example.edu")
        )
    return urlsplit(url.removesuffix(":443" if url.startswith("https") else ":80"))


def format_url_host(host: str) -> str:
    return f"[{host}]" if ":" in host else host
