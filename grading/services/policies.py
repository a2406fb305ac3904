"""Choosing a course's curve policy."""

from uuid import UUID

from grading.messages import Message
from grading.models import Course, User
from grading.models.event_types import EventType
from grading.reports.policies import compare_policies
from grading.rules.policies import Policy, apply_policy, find_policy
from grading.rules.results import Results
from grading.services.audit_log import record_event
from grading.services.repository import load_snapshot
from grading.services.revisions import compute_settings_revision
from grading.services.settings import FROZEN_SETTINGS_MESSAGE, SettingsProposal, save_settings
from grading.services.transactions import lock_course, publish_revision, require_draft

POLICY_REQUIRED_MESSAGE = Message(
    "The full curve would change this class’s grades a great deal. Choose a policy first."
)


def has_default_policy(course: Course) -> bool:
    """Whether the course is a draft that has the full curve only because nobody chose a policy."""
    return not course.frozen and not course.is_policy_chosen and find_policy(course.settings) == Policy.ANCHORS


def requires_policy_choice(course: Course, results: Results) -> bool:
    comparison = compare_policies(results) if has_default_policy(course) else None
    return comparison is not None and comparison.needs_choice


def choose_policy(course: Course, actor: User, policy: Policy, *, expected_revision: UUID) -> None:
    """`expected_revision` is that of the settings, so edited marks do not reject the choice."""
    with lock_course(course, expected_revision=expected_revision, get_revision=compute_settings_revision) as course:
        require_draft(course, FROZEN_SETTINGS_MESSAGE)
        snapshot = load_snapshot(course)
        if policy != find_policy(course.settings):
            proposal = SettingsProposal(apply_policy(snapshot.results.settings, policy), snapshot.gradebook.scheme)
            save_settings(course, actor, proposal, expected_revision=course.revision)
        elif not course.is_policy_chosen:
            course.is_policy_chosen = True
            record_event(course, actor, EventType.POLICY_CONFIRMED)
            publish_revision(course, snapshot)
