from tests.http_client import HttpClient
from tests.installations import create_seeded_installation
from tests.servers import USERNAME, Installation


def test_changepassword_clears_the_lockout(tmp_path):
    installation, password = create_seeded_installation(tmp_path / "data"), "remembered this time"
    with installation.start_server() as server:
        client = HttpClient(server.url)
        responses = [
            client.submit_form(client.get("/login/"), username=USERNAME, password="forgotten") for _ in range(5)
        ]
        assert responses[-1].status == 429
        # getpass reads the terminal, not a pipe, so it is patched. The rest is the real command.
        installation.run_python(
            f"import getpass, sys; getpass.getpass = lambda prompt: {password!r}; from grading.cli.main import main; "
            f"sys.argv = ['gradebands', 'manage', 'changepassword', {USERNAME!r}]; main()"
        )
        server.log_in(password=password).get("/").assert_status(200)


def test_failed_command_reports_its_error(tmp_path):
    output = create_seeded_installation(tmp_path / "data").run_command(
        "manage", "changepassword", "nobody", succeeds=False
    )
    assert "user 'nobody' does not exist" in output


def test_test_command_runs_pytest(tmp_path):
    installation = Installation(tmp_path / "data", PYTEST_ADDOPTS="--numprocesses=0")
    assert "1 passed" in installation.run_command(
        "manage", "test", "tests/site/test_databases.py::test_database_url_is_parsed"
    )
    installation.run_command("manage", "test", "tests/no_such_file.py", succeeds=False)
