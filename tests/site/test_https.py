"""With GRADEBANDS_URL=https://… and nothing else set. The clients send a proxy's headers."""

import re
import subprocess
import sys

import pytest
from django.core.exceptions import ImproperlyConfigured

from grading.site.public_url import parse_public_url
from tests.http_client import HttpClient
from tests.servers import PASSWORD, REPOSITORY_ROOT, USERNAME, Installation

HOST, URL = "grades.example.test", "https://grades.example.test"


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("https") / "data", GRADEBANDS_URL=URL)


@pytest.fixture(scope="module")
def server(installation):
    with installation.start_server() as server:
        assert server.first_account_url.startswith(f"{URL}/welcome/")
        server.create_first_account(Host=HOST, Origin=URL)
        yield server


def test_deployment_check_reports_only_optional_hsts_settings(installation):
    command = [sys.executable, REPOSITORY_ROOT / "manage.py", "check", "--deploy"]
    result = subprocess.run(command, env=installation.environment, capture_output=True, text=True, check=True)
    assert re.findall(r"\((\w+\.[A-Z]\d+)\)", result.stderr) == ["security.W005", "security.W021"]


@pytest.mark.parametrize("headers", [{}, {"Host": HOST}, {"Host": HOST, "X_Forwarded_Proto": "https"}])
def test_login_succeeds_with_any_proxy_headers(server, headers):
    client = HttpClient(server.url, Origin=URL, **headers)
    assert client.get("/").location == "/login/?next=/"
    assert client.submit_form(client.get("/login/"), username=USERNAME, password=PASSWORD).location == "/"
    assert client.get("/").assert_status(200).headers["Strict-Transport-Security"] == "max-age=31536000"
    assert [cookie["secure"] for cookie in client.cookies.values()] == [True, True]


def test_forwarded_http_request_is_redirected_to_https(server):
    response = HttpClient(server.url, X_Forwarded_Proto="http").get("/login/")
    assert response.assert_status(301).headers["Location"] == f"{URL}/login/"


@pytest.mark.parametrize("headers", [{}, {"X_Forwarded_Proto": "http"}])
def test_health_check_is_not_redirected(server, headers):
    assert HttpClient(server.url, **headers).get("/health/").assert_status(200).text == "ok"


@pytest.mark.parametrize(
    ("url", "origin"),
    [("HTTPS://Grades.Test:443/", "https://grades.test"), ("http://grades.test:8080", None), ("http://[::1]", None)],
)
def test_public_url_is_normalised_to_an_origin(url, origin):
    assert parse_public_url(url).geturl() == (origin or url)


@pytest.mark.parametrize("url", ["grades.test", "https://grades.test/app", "ftp://grades.test", "https://"])
def test_invalid_public_url_is_rejected(url):
    with pytest.raises(ImproperlyConfigured, match="GRADEBANDS_URL"):
        parse_public_url(url)


def test_lockout_applies_to_the_address_that_the_proxy_forwards(server):
    def post_login(address):
        client = HttpClient(server.url, Origin=URL, X_Forwarded_For=address)
        return client.submit_form(client.get("/login/"), username="colleague", password="incorrect").status

    assert [post_login("192.0.2.1") for _ in range(5)] == [200, 200, 200, 200, 429]
    assert post_login("192.0.2.2") == 200
