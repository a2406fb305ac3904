"""The effect of each curve policy on one class."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from grading.rules.gradebook import Floats
from grading.rules.method.adjustments import Adjustment, apply_adjustments
from grading.rules.method.aggregation import compute_percentages
from grading.rules.method.centres import create_fixed_curve
from grading.rules.method.curve import Curve
from grading.rules.method.pipeline import compute_results, score_with_target
from grading.rules.method.targets import fit_target
from grading.rules.policies import Policy, apply_policy, find_policy
from grading.rules.results import AdjustmentRule, Results, find_bands
from grading.rules.rounding import ABSOLUTE_TOLERANCE, round_half_up
from grading.rules.settings import Method, Settings

# Beyond either limit, the full curve is not preselected.
MAX_FLOOR_SHARE = 0.25
MAX_MEAN_SHIFT = 5

_FLOOR_RULES = (AdjustmentRule.MAX_DROP, AdjustmentRule.PASS_PROTECTION)


@dataclass(frozen=True, eq=False)
class PolicyEffect:
    """Graded students only, without overrides. A change is relative to the rounded average, capped at 100."""

    policy: Policy
    scores: Floats
    mean: float
    rise_count: int
    fall_count: int
    band_change_count: int
    fail_count: int
    floor_count: int  # students whose score is set by max_drop or pass protection
    target_met: bool | None

    @property
    def floor_share(self) -> float:
        return self.floor_count / len(self.scores)


@dataclass(frozen=True, eq=False)
class PolicyComparison:
    effects: Mapping[Policy, PolicyEffect]  # in the order of Policy
    mean_average: float  # of the averages capped at 100

    @property
    def needs_choice(self) -> bool:
        """Whether the full curve changes this class too much to be applied by default."""
        effect = self.effects[Policy.ANCHORS]
        mean_shift = abs(effect.mean - self.mean_average)
        return effect.floor_share > MAX_FLOOR_SHARE or mean_shift > MAX_MEAN_SHIFT + ABSOLUTE_TOLERANCE


def compare_policies(results: Results) -> PolicyComparison | None:
    """Return None if nobody is graded. The centres of `results` are reused; under Policy.NONE they are fitted once."""
    if not results.graded.any():
        return None
    settings, curved = results.settings, results
    if settings.method == Method.FIXED:
        curved = compute_results(results.gradebook, apply_policy(settings, Policy.ANCHORS))
    averages, cluster_scores = (curved.outcomes[name][curved.graded] for name in ("average", "cluster_score"))
    capped_averages = np.minimum(averages, 100)
    fixed_curve = create_fixed_curve(curved.curve.weights, settings)
    # The stored cluster scores suffice unless the scheme's rules follow the curve.
    has_score_rules = results.gradebook.scheme.has_score_rules
    percentages = (
        compute_percentages(results.gradebook).take(np.flatnonzero(results.graded)) if has_score_rules else None
    )
    effects = {}
    for policy in Policy:
        policy_settings = settings if policy == find_policy(settings) else apply_policy(settings, policy)
        curve, scores = (fixed_curve, capped_averages) if policy == Policy.NONE else (curved.curve, cluster_scores)
        if percentages:
            curve, trace = score_with_target(percentages, policy_settings, curve)
            adjustments = trace.adjustments
        else:
            curve = fit_target(curve, scores, averages, policy_settings)
            adjustments = apply_adjustments(scores, averages, policy_settings, curve)
        effects[policy] = _compute_effect(policy, policy_settings, curve, adjustments, averages)
    return PolicyComparison(effects, float(capped_averages.mean()))


def count_scores_on_floor(adjustments: Iterable[Adjustment]) -> int:
    return int(np.any([each.changed for each in adjustments if each.rule in _FLOOR_RULES], axis=0).sum())


def _compute_effect(
    policy: Policy, settings: Settings, curve: Curve, adjustments: Sequence[Adjustment], averages: Floats
) -> PolicyEffect:
    scores, uncurved_scores = adjustments[-1].after, round_half_up(np.minimum(averages, 100), settings.decimals)
    return PolicyEffect(
        policy=policy,
        scores=scores,
        mean=float(scores.mean()),
        rise_count=int((scores > uncurved_scores + ABSOLUTE_TOLERANCE).sum()),
        fall_count=int((scores < uncurved_scores - ABSOLUTE_TOLERANCE).sum()),
        band_change_count=int((find_bands(scores, settings) != find_bands(uncurved_scores, settings)).sum()),
        fail_count=int((scores < settings.pass_mark - ABSOLUTE_TOLERANCE).sum()),
        floor_count=count_scores_on_floor(adjustments),
        target_met=curve.target_met,
    )
