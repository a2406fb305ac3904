from datetime import timedelta
from ipaddress import ip_network

import pytest
from axes.models import AccessAttempt
from django.db.models import F
from django.test import Client

from grading.site.logins import get_client_address
from tests.courses import PASSWORD

USERNAME_VARIANTS = ["Head", "HEAD", " head ", "ｈead", "heaD"]
FIRST_ADDRESS, SECOND_ADDRESS = "192.0.2.1", "198.51.100.1"


@pytest.fixture(autouse=True)
def staff_user(create_user):
    return create_user("Head", is_staff=True)


def attempt_login(username, password, address=FIRST_ADDRESS, **headers):
    """Return whether the login succeeded."""
    client = Client(REMOTE_ADDR=address, **headers)
    client.post("/login/", {"username": username, "password": password})
    return "_auth_user_id" in client.session


def fail_logins(count, address=FIRST_ADDRESS):
    """Vary everything that the client controls, none of which may evade the limit."""
    for index, username in enumerate(USERNAME_VARIANTS[:count]):
        headers = {"HTTP_X_FORWARDED_FOR": f"203.0.113.{index}", "HTTP_USER_AGENT": f"browser {index}"}
        assert not attempt_login(username, "incorrect", address, **headers)


def advance_time(minutes):
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=minutes))


def test_five_failures_lock_only_that_username_at_that_address(instructor, client):
    fail_logins(5)
    assert attempt_login(instructor.username, PASSWORD)
    assert attempt_login("Head", PASSWORD, SECOND_ADDRESS)
    response = client.post("/login/", {"username": "Head", "password": PASSWORD}, REMOTE_ADDR=FIRST_ADDRESS)
    assert response.status_code == 429 and "Too many failed logins" in response.text


def test_one_address_cannot_reach_the_limit_per_username():
    for _ in range(11):
        fail_logins(5)
    assert attempt_login("Head", PASSWORD, SECOND_ADDRESS)


def test_fifty_failures_lock_the_username_at_every_address_for_fifteen_minutes(instructor):
    for index in range(9):
        fail_logins(5, f"192.0.2.{index}")
    fail_logins(4, "192.0.2.9")
    assert attempt_login("Head", PASSWORD, SECOND_ADDRESS)
    fail_logins(1, "192.0.2.10")
    assert not attempt_login("Head", PASSWORD, SECOND_ADDRESS)
    assert attempt_login(instructor.username, PASSWORD, SECOND_ADDRESS)
    advance_time(16)
    assert attempt_login("Head", PASSWORD, SECOND_ADDRESS)


def test_successful_login_resets_the_failure_count():
    for _ in range(2):
        fail_logins(4)
        assert attempt_login("Head", PASSWORD)


def test_lockout_expires_after_fifteen_minutes_despite_further_attempts():
    fail_logins(5)
    advance_time(14)
    assert not attempt_login("Head", PASSWORD)
    advance_time(2)
    assert attempt_login("Head", PASSWORD)


def test_password_change_clears_the_lockout(staff_user):
    fail_logins(5)
    staff_user.set_password("another long password")
    staff_user.save()
    assert attempt_login("Head", "another long password")


@pytest.mark.parametrize("username", ["", "x" * 5000, "nul\0l"], ids=["empty", "long", "NUL"])
def test_invalid_username_is_a_failed_login(username):
    assert not attempt_login(username, "incorrect")


@pytest.mark.parametrize(
    ("proxies", "peer", "forwarded_for", "expected"),
    [
        ([], "127.0.0.1", "192.0.2.1", "127.0.0.1"),
        (["127.0.0.1"], "127.0.0.1", "192.0.2.1", "192.0.2.1"),
        (["127.0.0.1"], "127.0.0.1", "203.0.113.9, 192.0.2.1", "192.0.2.1"),
        (["127.0.0.1"], "198.51.100.1", "192.0.2.1", "198.51.100.1"),
        (["127.0.0.1"], "127.0.0.1", "", "127.0.0.1"),
        (["127.0.0.1"], "127.0.0.1", "192.0.2.1, unknown", "127.0.0.1"),
        (["127.0.0.1"], "", "192.0.2.1", "192.0.2.1"),
        (["127.0.0.1"], "::ffff:127.0.0.1", "::ffff:192.0.2.1", "192.0.2.1"),
        (["127.0.0.1", "10.0.0.0/8"], "127.0.0.1", "203.0.113.9, 192.0.2.1, 10.1.2.3", "192.0.2.1"),
        ([], "2001:db8:1:2:3:4:5:6", "", "2001:db8:1:2::"),
    ],
)
def test_client_address_is_read_only_from_trusted_proxies(rf, settings, proxies, peer, forwarded_for, expected):
    settings.TRUSTED_PROXIES = [ip_network(proxy) for proxy in proxies]
    assert get_client_address(rf.get("/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=forwarded_for)) == expected
