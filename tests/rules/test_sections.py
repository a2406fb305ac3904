import pytest

from grading.rules.gradebook import DEFAULT_ASSESSMENTS, Gradebook


def create_gradebook(labels):
    return Gradebook.create(DEFAULT_ASSESSMENTS, [str(row) for row in range(len(labels))], sections=labels)


@pytest.mark.parametrize(
    ("labels", "expected_rows"),
    [
        (["BIO-A", "BIO-B", "BIO-A and BIO-B", ""], {"BIO-A": [0, 2], "BIO-B": [1, 2]}),
        (["BIO-A and BIO-B"], {"BIO-A": [0], "BIO-B": [0]}),
        (["A, B, and C", "B"], {"A": [0], "B": [0, 1], "C": [0]}),
        (["A", "a", "b", " A "], {"A": [0, 1, 3], "b": [2]}),
        (["Research and Design", "Art"], {"Art": [1], "Research and Design": [0]}),
        (["Research and Design", "Design"], {"Design": [1], "Research and Design": [0]}),
        (["Science, Technology, and Society"], {"Science, Technology, and Society": [0]}),
        (["Monday, 9:00", "Monday, 11:00"], {"Monday, 11:00": [1], "Monday, 9:00": [0]}),
        (["Day", "Night", "Day and Night"], {"Day": [0, 2], "Day and Night": [2], "Night": [1, 2]}),
        (
            ["Research and Design", "Research and Design and Lab 1"],
            {"Lab 1": [1], "Research and Design": [0, 1], "Research and Design and Lab 1": [1]},
        ),
    ],
)
def test_section_names_and_members(labels, expected_rows):
    gradebook = create_gradebook(labels)
    assert gradebook.section_names == list(expected_rows)
    assert {name: gradebook.find_section_rows(name).tolist() for name in expected_rows} == expected_rows


@pytest.mark.parametrize(
    ("name", "expected_rows"), [("bio-a", [0, 1]), ("BIO-A and BIO-B", [1]), ("", [2]), ("BIO", [])]
)
def test_find_section_rows_accepts_unlisted_names(name, expected_rows):
    assert create_gradebook(["BIO-A", "BIO-A and BIO-B", ""]).find_section_rows(name).tolist() == expected_rows
