"""Writes algorithm version 1's scoring constants into each stored curve, and converts its note to a code."""

import re
from itertools import pairwise
from typing import Any

import numpy as np
from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

FALLBACK_NOTE = re.compile(r"(\d+) bands need at least (\d+) (students|different averages) .*this class has (\d+)\.")


def compute_extreme_margins(curve: dict[str, Any], profile_weight: float) -> tuple[float, float]:
    """Return U and V, with version 1's order of floating-point operations."""
    weights, shift, spread = (np.array(curve[key], dtype=float) for key in ("weights", "shift", "spread"))
    axis_scales = np.sqrt([*(weights * profile_weight), 1 - profile_weight])
    centres = np.array(curve["centres"], dtype=float) * axis_scales
    extremes = np.empty((2, len(weights) + 1), order="F")
    extremes[:, :-1] = (np.array([[100.0], [0.0]]) - shift) / np.where(spread > 0, spread, np.inf)
    extremes[:, -1] = extremes[:, :-1] @ weights
    differences = [(extremes * axis_scales).T - centre[:, None] for centre in centres]
    squared_distances = np.array([np.einsum("ij,ij->j", difference, difference) for difference in differences])
    squared_gaps = np.maximum(np.square(centres[:-1] - centres[1:]).sum(axis=1), np.finfo(float).eps ** 2)
    margins = (squared_distances[1:] - squared_distances[:-1]) / squared_gaps[:, None]
    return float(margins[0, 0]), -float(margins[-1, 1])


def compute_outer_knots(extreme_margin: float, edge: float, anchor: float, extreme_score: float) -> dict[str, Any]:
    if extreme_margin > 1 + 1e-9:
        return {"positions": [0, 1, extreme_margin], "scores": [edge, anchor, extreme_score]}
    return {"positions": [0, 1], "scores": [edge, extreme_score]}


def compute_knots(curve: dict[str, Any], profile_weight: float, bands: list[dict[str, Any]]) -> list[dict[str, Any]]:
    full_marks_margin, zeros_margin = compute_extreme_margins(curve, profile_weight)
    return [
        compute_outer_knots(full_marks_margin, bands[0]["edge"], bands[0]["anchor"], 100),
        *(
            {"positions": [0, 0.5, 1], "scores": [band["edge"], band["anchor"], upper_band["edge"]]}
            for upper_band, band in pairwise(bands[:-1])
        ),
        compute_outer_knots(zeros_margin, bands[-2]["edge"], bands[-1]["anchor"], 0),
    ]


def parse_note(text: str) -> dict[str, Any] | None:
    """Version 1 wrote three notes: two that match FALLBACK_NOTE, and one about the example students."""
    if match := FALLBACK_NOTE.search(text):
        counts = {"band_count": int(match[1]), "required_count": int(match[2]), "actual_count": int(match[4])}
        return {"code": "too_few_students" if match[3] == "students" else "too_few_averages", "parameters": counts}
    return {"code": "unusable_examples", "parameters": {}} if text else None


def upgrade_curve(curve: dict[str, Any], bands: list[dict[str, Any]]) -> dict[str, Any]:
    profile_weight = 1.0 if curve["method"] == "classic" else 0.25
    return {
        "method": curve["method"],
        "weights": curve["weights"],
        "offsets": curve["shift"],
        "scales": curve["spread"],
        "centres": curve["centres"],
        "profile_weight": profile_weight,
        "knots": [] if curve["method"] == "fixed" else compute_knots(curve, profile_weight, bands),
        "shrinkage_factor": 1.0,
        "protects_failing_averages": False,
        "target_map": {"positions": [0, 100], "scores": [0, 100]},
        "note": parse_note(curve["note"]),
    }


def upgrade_stored_curves(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    runs = apps.get_model("grading", "GradeRun").objects.using(schema_editor.connection.alias)
    for key, curve, settings in list(runs.values_list("pk", "stored_curve", "stored_settings")):
        runs.filter(pk=key).update(stored_curve=upgrade_curve(curve, settings["bands"]))


class Migration(migrations.Migration):
    dependencies = [("grading", "0002_rename_stored_fields")]

    operations = [migrations.RunPython(upgrade_stored_curves)]
