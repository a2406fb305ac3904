"""Curves that release 0.1.0 stored, and the scores that it gave to amendments against them."""

import json
from dataclasses import replace
from importlib import import_module

import pytest

from grading.models.packing import deserialise_curve, deserialise_settings, serialise_curve, serialise_settings
from grading.rules.marks import EXCUSED
from grading.rules.method.curve import CurveNote, Knots, NoteCode, TargetOutcome, TargetStatistic, UnmetReason
from grading.rules.method.pipeline import compute_results
from grading.rules.method.scores import score_against_curve
from grading.rules.settings import Method, Settings, Target
from tests.rules.factories import build_gradebook, generate_grouped_marks

migration = import_module("grading.migrations.0003_store_scoring_parameters")

AMENDED_MARKS = [(100, 100), (97, 90), (83, 79), (62, 55), (58, 62), (20, 35), (70, EXCUSED)]
ORDERED_CURVE = {
    "method": "ordered",
    "weights": [0.75, 0.25],
    "shift": [0, 0],
    "spread": [1, 1],
    "note": "",
    "centres": [[93.5, 92.5, 93.25], [82, 78, 81], [73, 69, 72], [179 / 3, 59, 59.5], [45, 30, 41.25]],
}
Z_SCORE_CURVE = ORDERED_CURVE | {
    "shift": [72.1, 68.6],
    "spread": [15.623379916010492, 18.879618640216226],
    "centres": [
        [1.3697420222156769, 1.2659154009122657, 1.3437853668898243],
        [0.6336657018661312, 0.49789141291110045, 0.5997221296273735],
        [0.057605972896921355, 0.021186868634515216, 0.048501196831319815],
        [-0.7958158477982044, -0.5084848472283573, -0.7239830976557425],
        [-1.7345798505628425, -2.0445328232306874, -1.8120680937298037],
    ],
}
CLASSIC_CURVE = ORDERED_CURVE | {
    "method": "classic",
    "centres": [
        [93.5, 92.5, 93.25],
        [235 / 3, 233 / 3, 469 / 6],
        [70.5, 55.5, 66.75],
        [56.5, 63.5, 58.25],
        [45, 30, 41.25],
    ],
}


def load_version_1_curve(stored, settings):
    return deserialise_curve(migration.upgrade_curve(stored, serialise_settings(settings)["bands"]))


@pytest.mark.parametrize(
    ("stored", "settings", "cluster_scores", "computed_scores"),
    [
        (
            ORDERED_CURVE,
            Settings(),
            [100.0, 96.42803245, 85.93480404, 65.48697695, 64.69817993, 32.84264226, 73.17864863],
            [100.0, 96.4, 85.9, 65.5, 64.7, 32.8, 73.2],
        ),
        (
            Z_SCORE_CURVE,
            Settings(z_scores=True, max_rise=3),
            [100.0, 96.63132676, 85.93984084, 65.67700522, 64.56846156, 31.33913511, 73.05579052],
            [100.0, 96.6, 85.0, 63.3, 62.0, 26.8, 73.0],
        ),
        (
            CLASSIC_CURVE,
            Settings(Method.CLASSIC, strict=True, decimals=3),
            [100.0, 96.500819, 87.42436908, 69.13523395, 65.65476197, 40.05376344, 78.74668934],
            [100.0, 96.501, 87.424, 69.135, 65.655, 40.054, 78.747],
        ),
    ],
)
def test_an_amendment_scores_as_it_did_in_0_1_0(stored, settings, cluster_scores, computed_scores):
    outcomes = score_against_curve(
        build_gradebook(AMENDED_MARKS, [3, 1]), settings, load_version_1_curve(stored, settings)
    )
    assert outcomes["cluster_score"].tolist() == pytest.approx(cluster_scores, abs=1e-8)
    assert outcomes["computed"].tolist() == computed_scores


def test_a_version_1_curve_can_still_lower_a_failing_average():
    curve = load_version_1_curve(ORDERED_CURVE | {"centres": [[mark] * 3 for mark in (98, 90, 80, 70, 59)]}, Settings())
    assert score_against_curve(build_gradebook([(59, 59)], [3, 1]), Settings(), curve)["computed"].tolist() == [55]


@pytest.mark.parametrize(
    "note",
    [
        "There is too little to cluster: 5 bands need at least 10 students to shape the centres, and this class has 7. "
        "Scores are the weighted averages, with no curve.",
        "There is too little to cluster: 12 bands need at least 12 different averages among the students who shape the "
        "centres, and this class has 3. Scores are the weighted averages, with no curve.",
        "The example students can no longer start the clusters: each band needs a graded student, and no two may have "
        "the same marks. The k-means++ start was used.",
    ],
)
def test_a_version_1_note_keeps_its_meaning(note):
    assert str(load_version_1_curve(ORDERED_CURVE | {"note": note}, Settings()).note) == note


def test_every_scoring_parameter_survives_json():
    parameters = {
        "profile_weight": 0.1,
        "knots": (Knots((0, 0.7, 1.4), (90, 95, 100)),) * 5,
        "shrinkage_factor": 0.6,
        "protects_failing_averages": True,
        "target_map": Knots((0, 70, 100), (0, 75, 100)),
        "note": CurveNote(NoteCode.UNUSABLE_EXAMPLES),
        "target_outcomes": (TargetOutcome(TargetStatistic.MEAN_SCORE, 78, 82, 83.5, UnmetReason.SAFEGUARDS),),
    }
    curve = replace(compute_results(build_gradebook(generate_grouped_marks()), Settings()).curve, **parameters)
    loaded = deserialise_curve(json.loads(json.dumps(serialise_curve(curve))))
    assert {name: getattr(loaded, name) for name in parameters} == parameters
    assert loaded.centres.tolist() == curve.centres.tolist()


@pytest.mark.parametrize("target", [Target((78, 82)), Target(keep_mean=True)])
def test_a_target_survives_json_and_older_settings_have_none(target):
    stored = json.loads(json.dumps(serialise_settings(Settings(target=target))))
    assert deserialise_settings(stored) == Settings(target=target)
    del stored["target"]
    assert deserialise_settings(stored) == Settings()
