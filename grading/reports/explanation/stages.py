"""A student's score after each adjustment, rounded to the course's decimals and relative to their average."""

from typing import NamedTuple

from grading.messages import Message
from grading.reports.explanation.adjustment_steps import RULE_TITLES
from grading.reports.explanation.equations import format_signed
from grading.reports.explanation.student_trace import StudentTrace
from grading.rules.results import AdjustmentRule
from grading.rules.rounding import round_half_up


class Stage(NamedTuple):
    label: Message
    score: str
    delta: str = ""  # from the average; empty for the average itself


def build_stages(student: StudentTrace, *, include_trace: bool) -> list[Stage]:
    """Without `include_trace`, the stored curved score stands for all the adjustments that led to it."""
    settings, row, curved = student.settings, student.row, student.outcome["curved"]
    if include_trace:
        scores = [
            (RULE_TITLES[adjustment.rule], adjustment.after[row])
            for adjustment in student.trace.adjustments
            if adjustment.rule != AdjustmentRule.ROUNDING and adjustment.changed[row]
        ]
        if student.is_curved:
            scores.insert(0, (Message("Curve alone"), student.trace.cluster_scores[row]))
        elif student.rounded_average > 100:
            scores.insert(0, (Message("Limit of 100"), 100))
    else:
        scores = [(RULE_TITLES[rule] if (rule := student.binding_safeguard) else Message("Curve"), curved)]
        if student.outcome["scheme_rules"]:
            scores.append((Message("Other rules"), student.outcome["computed"]))
    if student.results.overridden[row]:
        scores.append((Message("Override"), student.results.scores[row]))
    stages = [Stage(Message("Your average"), settings.format_score(student.rounded_average))]
    for label, score in [*scores, (Message("Your score"), student.results.scores[row])]:
        rounded_score = float(round_half_up(score, settings.decimals))
        delta = format_signed(student.compute_delta(rounded_score), settings.decimals)
        stages.append(Stage(label, settings.format_score(rounded_score), delta))
    return stages
