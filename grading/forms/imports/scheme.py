"""Applies the submitted assessments and columns of an import preview to the scheme that it displayed."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from grading.rules.scheme import Assessment, Item, ItemKind, Scheme

# A destination is one of these two, or an index into `Scheme.assessments`. The index past the last is a new assessment.
OWN_ASSESSMENT = "own"
COURSE_EXTRA_CREDIT = "course"


@dataclass(frozen=True)
class MarkColumn:
    """A submitted column whose role is MARK."""

    item_name: str
    displayed_item_name: str
    changes: Mapping[str, Any]  # as from `AnswerForm.get_changes`


def index_destinations(scheme: Scheme) -> dict[str, tuple[str, Item]]:
    """Return the destination and the item of each item name, in the order of `scheme.items`."""
    return {item.name: (str(index), item) for index, each in enumerate(scheme.assessments) for item in each.items} | {
        item.name: (COURSE_EXTRA_CREDIT, item) for item in scheme.extra_credit
    }


def compute_default_weight(scheme: Scheme) -> float:
    return float(f"{fmean([each.weight for each in scheme.assessments] or [1]):.4g}")


def edit_additions(
    displayed: Scheme,
    assessment_changes: Mapping[str, Mapping[str, Any]],
    columns: Sequence[MarkColumn],
    course_item_names: Container[str],
) -> Scheme:
    """Return a value equal to `displayed` if nothing was edited. `assessment_changes` is keyed by destination."""
    default_weight = compute_default_weight(displayed)
    templates = [*displayed.assessments, Assessment("", items=(), weight=default_weight)]
    items_by_destination: dict[str, list[Item]] = {str(index): [] for index in range(len(templates))}
    items_by_destination |= {OWN_ASSESSMENT: [], COURSE_EXTRA_CREDIT: []}
    destinations = index_destinations(displayed)
    positions = {name: position for position, name in enumerate(destinations)}
    for column in sorted(columns, key=lambda each: positions.get(each.displayed_item_name, len(positions))):
        if column.item_name in course_item_names:
            continue
        destination, item = destinations.get(column.displayed_item_name, (OWN_ASSESSMENT, Item("")))
        if column.changes.get("destination") in items_by_destination:
            destination = column.changes["destination"]
        kind = ItemKind(column.changes.get("kind") or item.kind)
        kind = {OWN_ASSESSMENT: ItemKind.REGULAR, COURSE_EXTRA_CREDIT: ItemKind.EXTRA_CREDIT}.get(destination, kind)
        weight = item.weight if column.changes.get("item_weight") is None else column.changes["item_weight"]
        items_by_destination[destination].append(Item(column.item_name, weight=weight, kind=kind))

    assessments = [
        _edit_assessment(template, items_by_destination[str(index)], assessment_changes.get(str(index), {}))
        for index, template in enumerate(templates)
    ]
    if not assessments[-1].items:
        assessments.pop()
    assessments += [
        Assessment(item.name, items=(item,), weight=default_weight) for item in items_by_destination[OWN_ASSESSMENT]
    ]
    extra_credit = tuple(items_by_destination[COURSE_EXTRA_CREDIT])
    return replace(displayed, assessments=tuple(assessments), extra_credit=extra_credit)


def _edit_assessment(assessment: Assessment, items: list[Item], changes: Mapping[str, Any]) -> Assessment:
    """An emptied field keeps its value, except `drop_lowest`, which becomes 0."""
    values = {name: value for name, value in changes.items() if name != "key" and value not in (None, "")}
    if "drop_lowest" in changes:
        values["drop_lowest"] = changes["drop_lowest"] or 0
    edited = replace(assessment, items=tuple(items), **values)
    return replace(
        edited,
        name=edited.name or next((item.name for item in items), ""),
        keep_highest=None if edited.drop_lowest else edited.keep_highest,
    )
