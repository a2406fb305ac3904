"""The scheme that an instructor accepts or corrects in an import preview.

An upload stores only the *additions*: the scheme without the course's own items. The course's items and rules are read
afresh for each preview, so an import can never revert an edit of the settings.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from grading.models.packing import deserialise_scheme
from grading.rules.scheme import Item, Scheme
from grading.rules.scheme_editing import extend_scheme


def _map_items(scheme: Scheme, convert: Callable[[tuple[Item, ...]], tuple[Item, ...]]) -> Scheme:
    assessments = tuple(replace(each, items=convert(each.items)) for each in scheme.assessments)
    return replace(scheme, assessments=assessments, extra_credit=convert(scheme.extra_credit))


def list_item_names(course: Scheme | None) -> set[str]:
    return {item.name for item in course.items} if course else set()


def extract_additions(scheme: Scheme, course: Scheme | None) -> Scheme:
    """Drop the items of `course`, and every maximum. An assessment that has no item left is kept, as a destination."""
    known_names = list_item_names(course)
    return _map_items(
        scheme,
        lambda items: tuple(
            Item(item.name, weight=item.weight, kind=item.kind) for item in items if item.name not in known_names
        ),
    )


def build_answered_scheme(stored_additions: dict[str, Any], course: Scheme | None) -> Scheme:
    """A new item's maximum is NaN, so that the reader takes it from the file or asks for it."""
    additions = _map_items(
        deserialise_scheme(stored_additions), lambda items: tuple(replace(item, maximum=math.nan) for item in items)
    )
    return extend_scheme(course, replace(additions, words=())) if course else additions
