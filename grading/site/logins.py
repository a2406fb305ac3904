"""Login throttling with django-axes: a limit per username and client address, and a higher one per username."""

import unicodedata
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

from axes.attempts import get_cool_off_threshold
from axes.handlers.database import AxesDatabaseHandler
from axes.helpers import get_client_username
from axes.models import AccessAttempt
from axes.utils import reset
from django.conf import settings
from django.contrib.auth.base_user import AbstractBaseUser
from django.db.models import Sum
from django.http import HttpRequest

from grading.messages import Message

MAX_FAILURES_PER_USERNAME = 50
IPV6_PREFIX_LENGTH = 64  # one client can use any address of its subnet


class LoginThrottleHandler(AxesDatabaseHandler):
    """Adds the limit per username. Attempts from a locked address are not recorded, so they do not count towards it."""

    def is_locked(self, request: HttpRequest, credentials: dict[str, Any] | None = None) -> bool:
        attempts = AccessAttempt.objects.filter(
            username=get_client_username(request, credentials), attempt_time__gte=get_cool_off_threshold(request)
        )
        failure_count = attempts.aggregate(total=Sum("failures_since_start", default=0))["total"]
        return bool(failure_count >= MAX_FAILURES_PER_USERNAME or super().is_locked(request, credentials))


def get_throttled_username(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    return _normalise_username((credentials or request.POST).get("username") or "")


def get_client_address(request: HttpRequest) -> str:
    """Read X-Forwarded-For from the right, and only while its sender is in TRUSTED_PROXIES: a client can forge it."""
    address = _parse_address(request.META.get("REMOTE_ADDR", "")) or IPv4Address("127.0.0.1")  # a Unix socket has none
    for entry in reversed(request.headers.get("X-Forwarded-For", "").split(",")):
        is_trusted = any(address in network for network in settings.TRUSTED_PROXIES)
        if not is_trusted or (forwarded_address := _parse_address(entry)) is None:
            break
        address = forwarded_address
    if address.version == 6:
        return str(ip_network((address.packed, IPV6_PREFIX_LENGTH), strict=False).network_address)
    return str(address)


def _parse_address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text.strip())
    except ValueError:
        return None
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


def _normalise_username(username: str) -> str:
    return unicodedata.normalize("NFKC", username).strip().casefold()


class LockoutResetValidator:
    """Clears the lockout of an account whose password changes. Django notifies validators wherever one is set."""

    def validate(self, password: str, user: AbstractBaseUser | None = None) -> None:
        pass

    def get_help_text(self) -> str:
        return str(Message("A new password also unlocks an account that had too many failed logins."))

    def password_changed(self, password: str, user: AbstractBaseUser) -> None:
        reset(username=_normalise_username(user.get_username()))
