from dataclasses import replace

from grading.reports.formatting import list_configuration_changes
from grading.rules.editing import replace_scheme
from grading.rules.gradebook import Gradebook
from grading.rules.method.pipeline import compute_results
from grading.rules.scheme import Assessment, Item, Scheme
from grading.rules.settings import DEFAULT_BANDS, Band, Settings


def test_only_the_changed_bands_and_assessments_are_listed():
    essay, exam = (Assessment(name, items=(Item(name),)) for name in ("Essay", "Exam"))
    gradebook = Gradebook.create(Scheme((essay, exam)), [])
    edited_gradebook = replace_scheme(gradebook, Scheme((essay, replace(exam, weight=3))))
    settings = Settings(bands=(Band("A", 92, 95), *DEFAULT_BANDS[1:]))
    changes = list_configuration_changes(
        compute_results(gradebook, Settings()), compute_results(edited_gradebook, settings)
    )
    assert [tuple(map(str, change)) for change in changes] == [
        ("Bands", "A from 90, anchor 95", "A from 92, anchor 95"),
        ("Assessments", "Exam, out of 100, weight 1", "Exam, out of 100, weight 3"),
    ]
