"""The titles that identify each LMS's export, and the affixes of its mark columns' titles."""

import re
from collections.abc import Sequence
from enum import StrEnum

from grading.spreadsheets.readers.keywords.phrases import Phrases


class SourceSystem(StrEnum):
    NONE = ""
    CANVAS = "Canvas"
    MOODLE = "Moodle"
    BLACKBOARD = "Blackboard"
    BRIGHTSPACE = "Brightspace"
    GRADESCOPE = "Gradescope"
    GRADEBANDS = "Gradebands"


CANVAS_ITEM = re.compile(r"(?P<name>.*\S) ?\(\d+\)")
CANVAS_TOTAL = re.compile(r".*\b(?:Score|Points|Grade)", re.IGNORECASE)
CANVAS_UNPOSTED_SCORE = re.compile(r"\bUnposted (?:Current|Final) Score")
CATEGORY_TOTAL = re.compile(r"(?P<name>.*?) ?(?:(?:Unposted )?(?:Current|Final) (?:Score|Points)|Subtotal Numerator).*")
CANVAS_READ_ONLY = re.compile(r"[(（]\D+[)）]")  # "(read only)" in any language
CANVAS_TEST_LOGIN = re.compile(r"[0-9a-f]{40}")
BLACKBOARD_ITEM = re.compile(
    r"(?P<name>.*?) ?\[[^\[\]:]+: ?(?P<calculated>[^\d\]]*)(?P<maximum>\d[\d.,]*)(?P<display>[^\]]*)\](?: ?\| ?\w+)?"
)
BRIGHTSPACE_ITEM = re.compile(r"(?P<name>.*?) (?:Points Grade(?: ?<(?P<details>.*)>)?|<(?P<bare>Numeric.*)>)", re.I)
BRIGHTSPACE_MAXIMUM = re.compile(r"MaxPoints: ?(\d[\d.,]*)", re.IGNORECASE)
BRIGHTSPACE_WEIGHT = re.compile(r"\bWeight: ?(\d[\d.,]*)", re.IGNORECASE)
BRIGHTSPACE_CATEGORY_WEIGHT = re.compile(r"CategoryWeight: ?(\d[\d.,]*)", re.IGNORECASE)
BRIGHTSPACE_CATEGORY = re.compile(r"Category: ?(.*?)(?: CategoryWeight:|$)", re.IGNORECASE)
BRIGHTSPACE_DENOMINATOR = "Denominator"
BRIGHTSPACE_DERIVED = Phrases("numerator, denominator, weighted grade, scheme symbol, end of line indicator")
GRADESCOPE_MAXIMUM = " - Max Points"
GRADESCOPE_SUBMISSION_TIME = " - Submission Time"
GRADESCOPE_QUESTION = re.compile(r"\d[\d.]*: .*\([\d.,]+ pts?\)")
# The grading worksheet's identifier. It is valid for one assignment only, and is not the student's ID number.
MOODLE_PARTICIPANT = re.compile(
    r"(?:parti[cz]\D+|partecipante|teilnehmer\D*|deelnemer|deltagare|uczestnik|участник|参与者|參與者) ?\d+",
    re.IGNORECASE,
)
MOODLE_ITEM = re.compile(
    r"(?:(?P<activity>[^:\d]{2,30}|H5P|Turnitin Assignment 2): ?)?(?P<name>\S.*?) ?\((?P<display>[^()]+)\)"
)
MOODLE_POINTS = Phrases(
    "real, punkte, brut, valeur, reale, reëel, echt, rzeczywista, 实数, 分数, 實得分數, значение, punteggio, faktisk"
)
MOODLE_PERCENTAGE = Phrases(
    "percentage, prozent, prozentsatz, pourcentage, porcentaje, percentuale, porcentagem, percentagem, procentowa,"
    "百分比, процент"
)
MOODLE_WORDS = Phrases("letter, feedback, buchstabe, lettre, letra, lettera, 字母, 反馈")

_SIGNATURE_TITLES = {
    SourceSystem.CANVAS: re.compile(r"SIS[ _](?:User|Login)[ _]ID", re.IGNORECASE),
    SourceSystem.BLACKBOARD: re.compile(r".*\] ?\| ?\d+|.*\[Total Pts:.*", re.IGNORECASE),
    SourceSystem.BRIGHTSPACE: re.compile(r"Org ?Defined ?Id|End-of-Line Indicator", re.IGNORECASE),
    SourceSystem.GRADESCOPE: re.compile(r".* - (?:Submission Time|Lateness \(H:M:S\))", re.IGNORECASE),
}


def detect_system(titles: Sequence[str]) -> SourceSystem:
    for system, pattern in _SIGNATURE_TITLES.items():
        if any(map(pattern.fullmatch, titles)):
            return system
    if {"Total Score", "Max Points", "Status"} <= set(titles):  # the export of one assignment
        return SourceSystem.GRADESCOPE
    # Canvas leaves out the SIS columns for an instructor who may not see them.
    has_totals = any(
        title.endswith((" Current Score", " Current Points")) or title == "Current Score" for title in titles
    )
    has_items = any(re.search(r"\(\d{4,}\)$", title) for title in titles)
    if [title.casefold() for title in titles[1:3]] == ["id", "section"] and (has_totals or has_items):
        return SourceSystem.CANVAS
    displays = [item["display"] for item in map(MOODLE_ITEM.fullmatch, titles) if item]
    return (
        SourceSystem.MOODLE
        if any(each in MOODLE_POINTS or each in MOODLE_PERCENTAGE for each in displays)
        else SourceSystem.NONE
    )
