"""The violations that a project has accepted for now, each by name."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

import msgspec

from kg.answers.derived import file_at
from kg.answers.design.findings import Issue
from kg.model.errors import BadInput
from kg.model.revision import BASELINE_PATH
from kg.store.reader import GraphReader

Accepted = dict[str, set[str]]  # an issue's group to the names of its instances


class _Baseline(msgspec.Struct, forbid_unknown_fields=True):
    version: Literal[1]
    accepted: dict[str, list[str]]


def read_baseline(reader: GraphReader) -> Accepted:
    file = file_at(reader, BASELINE_PATH)
    if file is None:
        return {}
    try:
        baseline = msgspec.json.decode(reader.source(file) or "", type=_Baseline)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{BASELINE_PATH} cannot be read: {error}. `kg baseline` writes it again.") from None
    return {group: set(names) for group, names in baseline.accepted.items()}


def accept(issues: Iterable[Issue]) -> Accepted:
    """A rule that cannot run is never accepted."""
    accepted: Accepted = defaultdict(set)
    for issue in issues:
        if issue.blocking and issue.kind != "broken-rule":
            accepted[issue.group].update(instance.name for instance in issue.instances)
    return dict(accepted)


def without(issues: Iterable[Issue], accepted: Accepted) -> list[Issue]:
    left = (
        issue._replace(
            instances=[each for each in issue.instances if each.name not in accepted.get(issue.group, ())]
        )
        for issue in issues
    )
    return [issue for issue in left if issue.instances]


def baseline_text(accepted: Accepted) -> str:
    """One entry a line, in order, so that it reviews and merges well."""
    baseline = _Baseline(1, {group: sorted(accepted[group]) for group in sorted(accepted)})
    return msgspec.json.format(msgspec.json.encode(baseline)).decode() + "\n"
