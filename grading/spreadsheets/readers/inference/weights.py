"""Infer the weights of assessments that have one column each, or say why they must be asked for."""

import math
from statistics import fmean

from grading.messages import Message
from grading.rules.marks import format_number
from grading.rules.scheme import Scheme
from grading.spreadsheets.readers.inference.columns import Column, group_by_file
from grading.spreadsheets.readers.inference.grouping import create_assessment
from grading.spreadsheets.readers.inference.stated_weights import (
    Weights,
    describe_weight_mention,
    find_stated_weights,
    is_whole,
)
from grading.spreadsheets.readers.inference.structure import collect_evidence, describe_uncertainty
from grading.spreadsheets.readers.keywords.columns import DEFAULT_NAMES
from grading.spreadsheets.readers.keywords.systems import SourceSystem
lazy from grading.spreadsheets.readers.inference.weight_fitting import fit_weights


def propose_merge_weights(
    columns: list[Column], given: Weights, course: Scheme
) -> tuple[Weights, dict[Column, Message]]:
    """Keep the course's weights. Return those of `columns`, and a question for each new assessment's."""
    course_weights = {assessment.name: assessment.weight for assessment in course.assessments}
    weights = {each: course_weights[each.name] for each in columns if each.name in course_weights}
    weight_sets = find_stated_weights(columns)
    for stated in weight_sets:
        shared = stated.values.keys() & weights.keys()
        if not _are_proportional({n: stated.values[n] for n in shared}, {n: weights[n] for n in shared}):
            columns[0].detected.diagnostics.notes.append(
                Message("The file gives other weights than the course has. The course's are kept.")
            )
            break
    weights |= given
    new_columns = [column for column in columns if column not in weights and not column.is_known]
    percentages: Weights = {}
    for stated in filter(lambda each: each.are_percentages, weight_sets):
        scale = 100 if max(stated.values.values()) < 1 else 1
        percentages = {n: scale * value for n, value in stated.values.items() if n in new_columns} | percentages
    if sum(percentages.values()) >= 100:
        percentages = {}
    mean_weight = fmean(course_weights.values())
    other_total = sum((course_weights | {column.name: weight for column, weight in weights.items()}).values())
    other_total += mean_weight * (len(new_columns) - len(percentages))
    total = other_total / (1 - sum(percentages.values()) / 100)
    questions = {}
    for column in new_columns:
        weights[column] = float(f"{total * percentages[column] / 100 if column in percentages else mean_weight:.6g}")
        questions[column] = Message(
            "How much does the new assessment in column {column} count? "
            "A weight of {weight} makes it {percentage}% of the whole.",
            column=column.description,
            weight=format_number(weights[column]),
            percentage=format_number(round(100 * weights[column] / (total or 1), 1)),
        )
    return weights, questions


def propose_new_weights(columns: list[Column], extra_credit: Weights) -> tuple[Weights, Message | None]:
    """Return the likeliest weights, and the reason if they are uncertain. A total may include `extra_credit`."""
    table = columns[0].detected.table
    equal, maxima = dict.fromkeys(columns, 1.0), {column: column.maximum for column in columns}
    weight_sets = find_stated_weights(columns)
    stated = next((each.values for each in weight_sets if len(each.values) == len(columns)), None)
    is_export = table.system == SourceSystem.GRADEBANDS and len(group_by_file(columns)) == 1
    if len(columns) == 1 or is_export:
        return stated if stated and (is_export or not weight_sets[0].are_percentages) else equal, None

    has_default_names = all(any(each.name in phrases for phrases in DEFAULT_NAMES.values()) for each in columns)
    is_equal_by_default = len(set(maxima.values())) == 1 or has_default_names or table.is_template
    proposal = stated or (equal if is_equal_by_default else maxima)
    if any(not stated or not _are_proportional(each.values, stated) for each in weight_sets):
        return proposal, Message("The file's weights are incomplete, or disagree.")
    if sums := [sum(s.values.values()) for s in weight_sets if s.are_percentages and not is_whole(s.values.values())]:
        return proposal, Message("The file's weights add up to {total}, not to 100%.", total=format_number(sums[0]))
    if (evidence := collect_evidence([*columns, *extra_credit])) and set(columns) <= set(evidence.columns):
        totals = [total for total in evidence.totals if not total.is_constant]
        for weights in [stated, stated | extra_credit] if stated else []:
            assessments = [create_assessment(each.name, [each]) for each in weights if each in evidence.columns]
            if fit_weights(evidence, assessments, totals, list(weights.values())[: len(assessments)]).is_reproduced:
                return proposal, None
        fit = fit_weights(evidence, [create_assessment(each.name, [each]) for each in columns], totals)
        proposal = dict(zip(columns, fit.weights, strict=True)) if fit.is_reproduced else proposal
        described = table.describe_column(fit.total.column)
        if stated:
            return proposal, Message(
                "The total in column {column} does not follow from the file's weights.", column=described
            )
        if all(fit.weights) or not fit.is_determined:
            return proposal, describe_uncertainty(evidence, fit)
        return proposal, Message("The total in column {column} leaves some of them out.", column=described)
    if stated:
        return proposal, None
    for detected, file_columns in group_by_file(columns).items():
        if mention := describe_weight_mention(detected, [column.index for column in file_columns]):
            return proposal, mention
    if is_equal_by_default:
        return proposal, None
    return proposal, Message("Their maxima differ, and the file does not say whether they count equally or by points.")


def _are_proportional(first: Weights, second: Weights) -> bool:
    first_total, second_total = sum(first.values()), sum(second.values())
    return first.keys() == second.keys() and all(
        math.isclose(first[column] * second_total, second[column] * first_total, rel_tol=0.02) for column in first
    )
