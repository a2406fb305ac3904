"""Section membership from students' section labels.

Canvas labels a student in several sections "A and B" or "A, B, and C", but "Research and Design" can be one section.
Membership decides who sees a student's marks, so a label is split only if each part is evidently a section: it occurs
in another label of the class, or it is a code such as "Lab 2" or "BIO-A".
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

_CODE = re.compile(r"\d|\b[^\W\d]$")  # contains a digit, or ends in a single letter


@dataclass(frozen=True)
class SectionIndex:
    names: list[str]  # sorted, each in its first spelling
    labels_by_key: dict[str, set[str]]  # by `normalise_section`: the labels whose students are members


def normalise_section(name: str) -> str:
    """Return the key under which spellings that differ in case or spacing are equal."""
    return " ".join(name.casefold().split())


def build_section_index(labels: Iterable[str]) -> SectionIndex:
    """Index the labels of a whole class. A label that is split remains a key of its own."""
    splits_by_label = {label: _list_splits(label) for label in dict.fromkeys(labels)}
    splits_by_key = {normalise_section(label): splits for label, splits in splits_by_label.items()}
    part_counts = Counter(
        key for splits in splits_by_key.values() for key in {normalise_section(p) for parts in splits for p in parts}
    )
    known_keys = splits_by_key.keys() | {key for key, count in part_counts.items() if count > 1}
    name_by_key: dict[str, str] = {}
    labels_by_key: dict[str, set[str]] = {}
    for label, splits in splits_by_label.items():
        parts = _select_split(splits, splits_by_key.keys(), known_keys)
        for name in [label, *parts]:
            labels_by_key.setdefault(normalise_section(name), set()).add(label)
        # Unless all its parts are codes, the label may be one section after all, so it stays selectable.
        is_code_list = bool(parts) and all(map(_CODE.search, parts))
        for name in parts if is_code_list else [label, *parts]:
            name_by_key.setdefault(normalise_section(name), name)
    return SectionIndex([name_by_key[key] for key in sorted(name_by_key) if key], labels_by_key)


def _list_splits(label: str) -> list[list[str]]:
    """List the ways to parse `label` as a list of sections."""
    return [
        [*(label[: match.start()].split(", ") if match[1] else [label[: match.start()]]), label[match.end() :]]
        for match in re.finditer(r"(?<=\S)(,)? and (?=\S)", label, re.IGNORECASE)
    ]


def _select_split(splits: list[list[str]], label_keys: Collection[str], known_keys: Collection[str]) -> list[str]:
    """Return the valid split with the most parts that are whole labels too, or [] if none is valid."""
    valid_splits = [
        parts
        for parts in splits
        if all(part.strip() and (normalise_section(part) in known_keys or _CODE.search(part)) for part in parts)
    ]
    return max(valid_splits, key=lambda parts: sum(normalise_section(p) in label_keys for p in parts), default=[])
