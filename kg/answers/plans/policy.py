"""From a risk level to what a change must show."""

from collections.abc import Iterable
from typing import TypeVar

import msgspec

from kg.answers.design.state import design_of
from kg.model.plans import Policy, RiskLevel, Role
from kg.store.reader import GraphReader

T = TypeVar("T")

_FIVE: tuple[Role, ...] = ("correctness", "maintainability", "architecture", "security", "adversarial")
_HIGH = Policy(
    "full", ("test", "static_analysis", "security"), ("property", "mutation", "fuzz"), _FIVE, False
)
DEFAULTS: dict[RiskLevel, Policy] = {
    "low": Policy("quick", ("test",), (), _FIVE[:1], False),
    "medium": Policy("full", ("test",), ("property", "mutation"), _FIVE[:2], False),
    "high": _HIGH,
    "critical": Policy("full", _HIGH.checks, (*_HIGH.stages, "runtime_canary"), _FIVE, True),
}
GUIDANCE: dict[Role, str] = {
    "correctness": "Does it do what its requirements say, also at the edges and when something fails?",
    "maintainability": (
        "Could it be done with less? Look for scattered special cases, logic away from its owner,"
        " a file that grew past 1,000 lines, and orchestration that could be simpler."
    ),
    "architecture": "Does it keep to the components' responsibilities, dependencies and constraints?",
    "security": "Follow untrusted input and secrets through it. Is every access checked?",
    "adversarial": "Assume that it is wrong. Find the input, order of events or failure that shows it.",
    "design": "Do the design files still say what the code does, and why?",
    "performance": "What does it cost on the largest real input, and on the hottest path?",
    "compatibility": "Do existing callers, stored data and settings keep working?",
    "test_synthesis": "Which behaviour could break with no test failing? Name the tests that are missing.",
}


def policy_at(reader: GraphReader, level: RiskLevel) -> Policy:
    """The default, with the fields that this revision's project file sets."""
    own = design_of(reader).project.get("verification", {}).get(level, {})
    return msgspec.convert(msgspec.structs.asdict(DEFAULTS[level]) | own, Policy)


def strictest(*policies: Policy) -> Policy:
    return Policy(
        "full" if any(each.depth == "full" for each in policies) else "quick",
        _union(each.checks for each in policies),
        _union(each.stages for each in policies),
        _union(each.reviewers for each in policies),
        any(each.human_approval for each in policies),
    )


def _union(groups: Iterable[Iterable[T]]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(each for group in groups for each in group))
