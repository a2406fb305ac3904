from django.contrib.auth import authenticate

from grading.models import User
from grading.services.accounts import get_first_account_token
from tests.courses import PASSWORD
from tests.views.forms import submit_form


def test_the_first_account_link_works_once(client, db):
    assert client.get("/welcome/guess/").status_code == 404
    page = client.get(f"/welcome/{get_first_account_token()}/")
    for username in ("first", "second"):
        submit_form(client, page, {"username": username, "password1": PASSWORD, "password2": PASSWORD})
    assert list(User.objects.values_list("username", "is_superuser")) == [("first", True)]


def test_a_user_changes_their_password_and_stays_logged_in(instructor_client, instructor, rf):
    new = "another long password"
    page = submit_form(
        instructor_client,
        instructor_client.get("/password/"),
        {"old_password": PASSWORD, "new_password1": new, "new_password2": new},
    )
    assert "Your password is changed." in page.text
    assert authenticate(rf.get("/"), username="instructor", password=new) == instructor
