import pytest

from grading.spreadsheets.readers.result import Topic
from tests.spreadsheets.readers.factories import (
    HEADER,
    TITLES,
    assert_default_class,
    build_changed_grid,
    build_grid,
    build_student_rows,
    build_titled_grid,
    get_problem_text,
    get_question,
    list_questions,
    read_gradebook,
    read_source,
)

LOW_MARKS = [[45, 18, 9, 95], [30, 12, 7.5, 70]]


def build_column_grid(title, *marks):
    return [["ID", title], *([f"S{number}", mark] for number, mark in enumerate(marks))]


def read_weights(grid, **options):
    return [assessment.weight for assessment in assert_default_class(grid, **options).assessments]


@pytest.mark.parametrize(
    "title",
    [
        "Essay (50)", "Essay [50]", "Essay /50", "Essay/50", "Essay (/50)", "Essay out of 50", "Essay (Out of 50)",
        "Essay (50 pts)", "Essay - 50 points", "Essay (max. 50)", "Essay（满分50分）", "Essay（50分）", "Essay (0-50)",
        "Essay\n(50)", "Essay (sur 50)", "Essay (max 50 Punkte)", "Essay (50, 100%)", "Essay [Total Pts: 50] |17",
        "Essay Points Grade <Numeric MaxPoints:50 Weight:20 Category:Term 1>", "Essay MaxPoints:50",
        "Essay (50 points possible)", "Essay (50 max)", "Essay (total 50)", "Essay (of 50)", "Essay（总分50）",
        "Essay (máx. 50)", "Essay (50 punten)", "Essay (Full marks 50)", "Essay {50}",
    ],
)  # fmt: skip
def test_a_maximum_in_the_title(title):
    (assessment,) = read_gradebook(build_column_grid(title, 40, "50%")).assessments
    assert (assessment.name, assessment.maximum) == ("Essay", 50)


@pytest.mark.parametrize(
    "title",
    ["Quiz 12/10", "Quiz 12 / 10", "Quiz 1/12/10", "Quiz (41100)", "Quiz (2026)", "Quiz 10", "Quiz (1)", "Quiz (10%)"],
)
def test_other_numbers_in_a_title_are_no_maximum(title):
    assert list_questions(build_column_grid(title, 7, 9)) == [(Topic.MAXIMUM, "B")]


def test_without_a_maximum_it_is_100_unless_the_marks_are_low():
    assert read_gradebook(build_column_grid("Essay", 80.5, 12)).assessments[0].maximum == 100
    assert read_gradebook(build_column_grid("Essay", "45%", "")).marks[0, 0] == 45
    assert list_questions(build_column_grid("Essay", 80, 12)) == [(Topic.MAXIMUM, "B")]
    assert read_gradebook(build_column_grid("Essay", 60, "50%"), maxima={"B": 70}).marks[:, 0].tolist() == [60, 35]


def test_a_given_maximum_allows_a_bonus_of_20_percent():
    assert "D2: The mark 121 is more than 20%" in get_problem_text(build_changed_grid(D2=121), maxima={"D": 100})
    assert read_gradebook(build_changed_grid(D2=120), maxima={"D": 100}).marks[0, 0] == 120


def test_many_bonus_marks_beside_a_column_with_a_few_are_proposed_out_of_100():
    rows = [
        [f"S{row}", 104 if row == 0 else 70 + row % 7, 90 + row * 7 % 19, 125 + row * 5 % 13, 95] for row in range(20)
    ]
    questions = read_source([["ID", *TITLES], *rows]).questions
    assert [question.proposal.maxima for question in questions] == [{"B": 100}, {"C": 100}, {"D": 150}]


@pytest.mark.parametrize(
    ("title", "marks", "proposal"),
    [
        ("Essay", [7, 9.5], 10),
        ("Essay", [78, 65], 100),
        ("Essay", [118, 110, 90], 120),
        ("Essay", [130, 140, 90, 110, 145], 150),
        ("Essay", [850, *range(70, 90)], 100),
        ("Essay 90", [88, 70], 90),
        ("Quiz: Essay (Real)", [95, 70], 100),
    ],
)
def test_an_unstated_maximum_is_asked_with_the_best_mark_and_a_proposal(title, marks, proposal):
    question = get_question(build_column_grid(title, *marks))
    assert (question.topic, question.proposal.maxima) == (Topic.MAXIMUM, {"B": proposal})
    assert f"best mark is {max(marks)}, in B{marks.index(max(marks)) + 2}" in str(question.text)


@pytest.mark.parametrize(
    "label",
    ["Points Possible", "Max points", "满分", "Out of:", "Max", "Maximum marks", "Full marks", "Point value", "总分"],
)
@pytest.mark.parametrize("index", [0, 1, 3])
@pytest.mark.parametrize("label_column", [0, 1, 2])
def test_a_row_of_maxima(label, index, label_column):
    grid = build_titled_grid(TITLES, LOW_MARKS)
    grid.insert(index, [*(label if n == label_column else "" for n in range(3)), 50, 20, 10, 100])
    assert [each.maximum for each in read_gradebook(grid).assessments] == [50, 20, 10, 100]


def test_the_best_marks_are_not_the_maxima():
    assert [
        topic for topic, _ in list_questions([*build_titled_grid(TITLES, LOW_MARKS), ["", "Max", "", *LOW_MARKS[0]]])
    ] == [Topic.MAXIMUM] * 3


def test_maxima_that_disagree_are_asked_about():
    assert list_questions([*build_column_grid("Essay (out of 50)", 30, 35), ["Max points", 40]]) == [
        (Topic.MAXIMUM, "B")
    ]
    assert list_questions([["ID", "Essay", "Essay - Max Points"], ["S1", 30, 50], ["S2", 30, 40]]) == [
        (Topic.MAXIMUM, "B")
    ]


@pytest.mark.parametrize(
    "form",
    [
        "{} ({}%)",
        "{} {} %",
        "{}（{}％）",
        "{} (out of 100, {}%)",
        "{} [weight: {}%]",
        "{} ({} percent)",
        "{} (coef. {})",
    ],
)
def test_weights_in_the_titles(form):
    grid = build_titled_grid(
        [form.format(title, percentage) for title, percentage in zip(TITLES, [40, 10, 20, 30], strict=True)]
    )
    assert read_weights(grid) == [40, 10, 20, 30]
    assert [each.name for each in read_gradebook(grid).assessments] == TITLES


def test_100_percent_in_every_title_is_not_a_weight():
    assert read_weights(build_titled_grid([f"{title} (100%)" for title in TITLES])) == [1] * 4


@pytest.mark.parametrize(
    ("row", "weights"),
    [
        (["", "Weight", "", 4, 1, 2, 3], [4, 1, 2, 3]),
        (["权重", "", "", 0.4, 0.1, 0.2, 0.3], [0.4, 0.1, 0.2, 0.3]),
        (["", "Worth", "", 40, 10, 20, 30], [40, 10, 20, 30]),
        (["", "%", "", "40%", "10%", "20%", "30%"], [40, 10, 20, 30]),
        (["", "", "Weight (%)", 40, 10, 20, 30], [40, 10, 20, 30]),
        (["", "", "", "40%", "10%", "20%", "30%"], [40, 10, 20, 30]),
        (["", "% of final grade", "", "40%", "10%", "20%", "30%"], [40, 10, 20, 30]),
    ],
)
def test_a_row_of_weights(row, weights):
    assert (
        read_weights([HEADER, row, *build_student_rows()])
        == read_weights([row, HEADER, *build_student_rows()])
        == weights
    )


@pytest.mark.parametrize(
    "row",
    [
        ["", "Weight", "", 40, "", 20, 30],
        ["Weight of the report:", 0.4],
        ["Weights: talk 40%, the rest 20% each"],
        ["", "", "Counts for", 40, 10, 20, 30],
        ["Talk 40%, chat 10%, peers 20%, report 30%"],
    ],
)
def test_weights_that_cannot_be_placed_are_asked_for(row):
    assert list_questions([row, *build_grid()]) == [(Topic.WEIGHTS, "DEFG")]
    assert read_weights([row, *build_grid()], weights_in_order=(4, 3, 2, 1)) == [4, 3, 2, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"maxima": {"D": 0}}, "cannot be out of 0"),
        ({"maxima": {"D": float("nan")}}, "cannot be out of nan"),
        ({"weights": {"D": -1}}, "cannot be used"),
        ({"weights": dict.fromkeys("DEFG", 0)}, "All the weights are zero"),
        ({"weights_in_order": (1, 2)}, "2 weights for 4 assessments"),
        ({"mark_columns": ("Viva",)}, "No column is called “Viva”"),
        ({"mark_columns": ("D", "Final presentation")}, "named twice"),
        ({"mark_columns": ("Student ID",)}, "says who a student is"),
    ],
)
def test_invalid_options_are_problems(options, message):
    assert message in get_problem_text(build_grid(), **options)


@pytest.mark.parametrize(
    "grid",
    [
        build_column_grid("Essay (%)", 0.85, 0.7),
        build_column_grid("Algebra (201)", 85, 70),
        build_column_grid("Exam (70%)", 68, 55),
        build_column_grid("Exam (MM 80)", 78, 65),
        [["All marks are out of 80"], *build_column_grid("Exam", 78, 65)],
        [["Points possible", "", 80], *build_column_grid("Exam", 78, 65)],
        [["Ceiling", 80], *build_column_grid("Exam", 78, 65)],
        [*build_column_grid("Exam", 71, 65), ["Max", 72]],
        [["ID", "Marks (out of 120)"], ["", "Exam", "Comment"], ["S1", 110]],
    ],
)
def test_a_scale_that_is_only_hinted_at_is_asked_about(grid):
    assert list_questions(grid) == [(Topic.MAXIMUM, "B")]


@pytest.mark.parametrize("index", [1, 3])
def test_a_row_called_total_holds_maxima_only_if_they_are_not_sums(index):
    for value, maximum in [(90, 90), (150, 100)]:
        grid = build_column_grid("Exam", 85, 65)
        grid.insert(index, ["Total", value])
        assert read_gradebook(grid).assessments[0].maximum == maximum


def test_maxima_under_a_placeholder_id():
    grid = [HEADER, [0, "Max points", "00000", 100, 100, 100, 120], *build_student_rows()]
    assert assert_default_class(grid).assessments[-1].maximum == 120


@pytest.mark.parametrize("title", ["Essay (2)", "Essay (90 min)", "Essay (1500 words)", "Essay (of 2026)"])
def test_other_numbers_in_a_title_raise_no_question(title):
    assert read_gradebook(build_column_grid(title, 85, 70)).assessments[0].maximum == 100


def test_an_odd_maximum_that_fits_the_marks():
    assert read_gradebook(build_column_grid("Lab (144)", 98, 70)).assessments[0].maximum == 144


def test_a_hard_exam_is_not_assumed_to_be_weighted_already():
    grid = [["ID", "Essay (10%)", "Exam (90%)"], ["S1", 85, 88]]
    assert read_gradebook(grid).marks.tolist() == [[85, 88]]


def test_a_last_row_called_max_that_nobody_reached_holds_the_maxima():
    grid = [*build_titled_grid(TITLES, LOW_MARKS), ["", "Maximum marks", "", 48, 24, 12, 96]]
    assert [each.maximum for each in read_gradebook(grid).assessments] == [48, 24, 12, 96]


def test_the_best_marks_among_statistics_on_top_raise_no_question():
    above = [["Mean", "", "", 78.4, 75.1, 79.3, 74.7], ["Max", "", "", 97, 90, 93, 95]]
    assert [each.maximum for each in assert_default_class([*above, *build_grid()]).assessments] == [100] * 4


def test_weights_beside_the_table_or_for_only_some_columns_are_asked_for():
    side_notes = [["Assessment", "Weight"], ["Talk", "40%"], ["The rest", "60%"], [], [], [], []]
    assert list_questions([[*row, "", *more] for row, more in zip(build_grid(), side_notes, strict=True)]) == [
        (Topic.WEIGHTS, "DEFG")
    ]
    assert list_questions(build_titled_grid(["Lab (20%)", "Essay (30%)", "Exam (40%)", "Viva"])) == [
        (Topic.WEIGHTS, "DEFG")
    ]
