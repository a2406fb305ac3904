"""No font, and no length of users' text, makes a page wider than a phone."""

from grading.rules.gradebook import Gradebook
from grading.rules.scheme import Assessment
from tests.courses import create_course_from_gradebook, finalise_current_revision, get_student_key
from tests.department import ADMINISTRATOR, get_admin_url

PHONE_WIDTH = 390
LONG_WORD = "W" * 60

# The letter spacing makes any installed font wider than the widest common ones.
MEASURE_WITH_WIDE_FONT = """() => {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync("* { font-family: monospace !important; letter-spacing: 0.15em !important; }");
    document.adoptedStyleSheets = [sheet];
    return document.documentElement.scrollWidth;
}"""


def test_pages_fit_a_phone_with_long_names_in_a_wide_font(open_page_as, create_user):
    user = create_user(LONG_WORD, **ADMINISTRATOR)
    ids = [f"{LONG_WORD[:30]}{index}" for index in range(20)]
    marks = [[40 + 3 * index, 99 - index] for index in range(20)]
    assessments = [Assessment.from_column(LONG_WORD), Assessment.from_column("Report")]
    gradebook = Gradebook.create(assessments, ids, marks, names=[LONG_WORD] * 20, sections=[LONG_WORD] * 20)
    course = create_course_from_gradebook(user, gradebook, name=LONG_WORD)
    page, student_key = open_page_as(user), get_student_key(course, 0)
    page.set_viewport_size({"width": PHONE_WIDTH, "height": 900})

    def find_overflowing_urls(urls):
        widths = {}
        for url in urls:
            assert page.goto(url).ok, url
            widths[url] = page.evaluate(MEASURE_WITH_WIDE_FONT)
        return {url: width for url, width in widths.items() if width > PHONE_WIDTH}

    paths = ["", "settings/", "history/", "people/", "export/", "finalise/", "delete/"]
    paths += [f"students/{student_key}/", f"students/{student_key}/edit/"]
    assert find_overflowing_urls(["/", *(course.get_absolute_url() + path for path in paths)]) == {}
    finalise_current_revision(course, user)
    admin_urls = [
        "/admin/",
        get_admin_url("course_changelist"),
        get_admin_url("course_change", course.pk),
        get_admin_url("student_change", student_key),
        get_admin_url("user_change", user.pk),
    ]
    assert find_overflowing_urls(admin_urls) == {}
