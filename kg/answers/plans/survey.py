"""From a change's drift, impact, risk and failing evidence to what needs doing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kg.answers.change.comparison import Comparison
from kg.answers.change.impact import api_changes, impact
from kg.answers.change.risk import MAX_SUBJECTS, risk
from kg.answers.change.targets import Targets, targets_changed
from kg.answers.design.baseline import read_baseline, without
from kg.answers.design.findings import Issue
from kg.answers.design.gate import all_issues, brought_by
from kg.answers.design.rules import RunCypher
from kg.answers.design.state import design_errors, design_of
from kg.answers.design.trace import touched_requirements
from kg.answers.proof.rollup import proofs_of
from kg.answers.replies import ALL, in_reading_order
from kg.model.evidence import Complaint, Evidence
from kg.model.graph import Node, design_id, file_id, ref_of
from kg.model.plans import Reason
from kg.model.reconciliation import Action, Intent, Need
from kg.model.text import counted, shorten
from kg.store.reader import GraphReader

_MAX_INTENTS, _IMPACT_DEPTH = 10, 3
_VALID_DESIGN, _DESIGN, _CODE, _PROOF, _TESTS = range(5)
_IN_CODE: dict[str, Action] = {
    "undeclared-dependency": "remove_dependency",
    "rule-violation": "edit_code",
    "implementation-drift": "edit_code",
    "unread-code": "edit_code",
}
_RISKS: dict[str, tuple[Action, str]] = {
    "untested": ("add_test", "Add a test, or say why none is needed."),
    "unreached": ("add_test", "Add a test, or say which one runs it."),
    "deleted-test": ("add_test", "Restore it, or say why it can go."),
    "maintainability-file-crossed-1k": ("edit_code", "Split it, or say why it is one thing."),
}

Judgement = tuple[Evidence, Sequence[Complaint]]  # of a check, stage or review


class Survey(NamedTuple):
    needs: list[Need]  # the earliest phase first
    passing: set[str]  # the keys that evidence has cleared. An edit alone only makes a failure stale
    risk: str
    affected: int
    design: list[str]
    criteria: list[str]


def survey(change: Comparison, judged: Sequence[Judgement], run_rule: RunCypher) -> Survey:
    reader, targets, assessed = change.after, targets_changed(change), risk(change, ALL)
    design, proofs = design_of(reader), proofs_of(reader)
    issues = all_issues(reader, change, run_rule)
    blocking = without((each for each in issues if each.blocking), read_baseline(reader))
    advisory = brought_by(change, [each for each in issues if not each.blocking], run_rule)
    criteria = design.labelled("Acceptance")
    reach, touched = impact(targets, _IMPACT_DEPTH, ALL), touched_requirements(design, change)
    affected = [*(design_id(each.ref) for each in reach.design.items), *sorted(touched)]
    to_prove = {*affected, *design.targets(touched, "ACCEPTED_BY")}
    to_prove.update(each.id for each in criteria if proofs[each.id].state == "failing")
    broken = [e for e in criteria if e.id in to_prove and proofs[e.id].state in ("failing", "inconclusive")]
    needs = [
        *_invalid_design(reader),
        *(_of_drift(reader, each) for each in (*blocking, *advisory)),
        *_users_left(change, targets),
        *(_of_criterion(reader, each) for each in broken),
        *_of_failures(reader, judged, {ref for e in broken for ref in design.targets([e.id], "VERIFIED_BY")}),
        *(_of_risk(reader, each) for each in assessed.reasons.items if each.code in _RISKS),
    ]
    return Survey(
        sorted({each.key: each for each in needs}.values(), key=lambda each: (each.phase, not each.required)),
        {each.id for each in criteria if proofs[each.id].state == "proven"}
        | {_key(each) for each, _ in judged if each.result == "pass"},
        assessed.level,
        reach.affected.total,
        list(dict.fromkeys(map(ref_of, affected))),
        [each.ref for each in criteria if each.id in to_prove],
    )


def _invalid_design(reader: GraphReader) -> Iterator[Need]:
    if errors := design_errors(reader):
        intents = [
            Intent("edit_design", e.path, e.line or None, None, shorten(e.message, 300)) for e in errors
        ]
        title = f"The design has {counted(len(errors), 'error')}"
        step = "Correct each. `kg design status` lists them."
        yield Need(
            "design-errors", "design", "design", _VALID_DESIGN, True, title, step, [], intents[:_MAX_INTENTS]
        )


def _of_drift(reader: GraphReader, issue: Issue) -> Need:
    design, finding = design_of(reader), issue.finding(reader)
    item, action = design.items.get(design_id(issue.subject)), _IN_CODE.get(issue.kind, "edit_design")
    components = _components(reader, [item.id] if item else [], [site.path for site in finding.sites])
    intents = [Intent(action, site.path, site.line, None, site.detail) for site in finding.sites]
    if issue.kind == "implementation-drift":  # its site is the design item, and the work is in the code
        mapped = (
            entry for id in components for entry in design.items[design_id(id)].get("implementation") or ()
        )
        places = [entry.partition(":")[2] for entry in mapped]
        intents = [_intent_at(action, place, f"implements {issue.subject}") for place in places]
    elif issue.kind in ("design-drift", "unmapped-code"):  # and here it is the other way round
        path, line = (item.path, item.line) if item else (None, None)
        intents = [Intent(action, path, line, None, f"{e.path}:{e.line} {e.detail}") for e in finding.sites]
    is_design = action == "edit_design"
    return Need(
        f"drift:{finding.id}:{'blocking' if issue.blocking else 'advisory'}",
        "drift",
        "design" if is_design else "implementation",
        _DESIGN if is_design else _CODE,
        issue.blocking,
        f"{issue.kind}: {finding.message}",
        finding.next_step,
        components,
        intents[:_MAX_INTENTS],
        finding.id,
    )


def _users_left(change: Comparison, targets: Targets) -> Iterator[Need]:
    """Those that were not edited when a public symbol went, or got a new signature."""
    reader, edited = change.after, {pair.node.id for pair in change.nodes}
    pairs = {pair.old.id: pair for pair in api_changes(change) if pair.old}
    users: dict[str, dict[str, Node]] = defaultdict(dict)
    for node, _, gone in targets.orphans:
        users[gone.id][node.id] = node
    resigned = [id for id, pair in pairs.items() if "signature" in pair.changed]
    for edge, node in reader.neighbours(resigned, "in", ["CALLS", "OVERRIDES"]):
        users[edge.target][node.id] = node
    for id, pair in pairs.items():
        if left := sorted((e for e in users[id].values() if e.id not in edited), key=in_reading_order):
            what = "has a new signature" if pair.change == "changed" else f"was {pair.change}"
            yield Need(
                f"users:{id}",
                "impact",
                "implementation",
                _CODE,
                False,
                f"{ref_of(id)} {what}, and {counted(len(left), 'user')} of it did not change",
                "Update each, or say why it still works.",
                _components(reader, [id, *(node.id for node in left)], []),
                [_intent_for("update_use", node, "") for node in left[:_MAX_INTENTS]],
            )


def _of_criterion(reader: GraphReader, item: Node) -> Need:
    design, proof = design_of(reader), proofs_of(reader)[item.id]
    tests = reader.nodes(design.targets([item.id], "VERIFIED_BY")).values()
    requirements = ", ".join(map(ref_of, design.sources([item.id], "ACCEPTED_BY")))
    intents = [
        _intent_for("make_pass", test, proof.reason.removeprefix(f"{test.ref}: "))
        for test in tests
        if proof.reason.startswith(f"{test.ref}: ")
    ]
    return Need(
        item.id,
        "evidence",
        "implementation",
        _PROOF,
        True,
        f"{item.ref}{f' of {requirements}' * bool(requirements)} is {proof.state}",
        shorten(f"Make this hold again: {item.get('statement')}", 600),
        _components(reader, [item.id], []),
        intents or [_intent_for("make_pass", test, "") for test in tests][:_MAX_INTENTS],
    )


def _of_failures(reader: GraphReader, judged: Sequence[Judgement], told: set[str]) -> Iterator[Need]:
    """`told` has the tests that are in a criterion's task already."""
    for evidence, complaints in judged:
        others = [each for each in complaints if f"symbol:{each.symbol}" not in told]
        if evidence.result == "fail" and (others or not complaints):
            shown = others[:_MAX_INTENTS]
            action: Action = "edit_code" if evidence.kind == "review" else "make_pass"
            yield Need(
                _key(evidence),
                "evidence",
                "implementation",
                _PROOF,
                True,
                f"{evidence.kind} {evidence.subject} failed: {shorten(evidence.summary, 300)}",
                f"`kg evidence show {evidence.id}` has all that it found.",
                _components(reader, [], [each.path for each in shown if each.path]),
                [
                    Intent(action, e.path, e.line, e.symbol, shorten(e.message.partition("\n")[0], 300))
                    for e in shown
                ],
            )


def _of_risk(reader: GraphReader, reason: Reason) -> Need:
    action, step = _RISKS[reason.code]
    refs = reason.subjects[:MAX_SUBJECTS]
    intents = [_intent_at(action, ref, "") for ref in refs]
    components = _components(reader, ["symbol:" + ref for ref in refs], [e.path for e in intents if e.path])
    return Need(
        f"risk:{reason.code}",
        "risk",
        "implementation",
        _TESTS,
        False,
        reason.text(),
        step,
        components,
        intents,
    )


def _key(evidence: Evidence) -> str:
    return f"{evidence.kind}:{evidence.subject}"


def _components(reader: GraphReader, ids: Sequence[str], paths: Iterable[str]) -> list[str]:
    """Those that own these symbols and files, or that are behind these design items."""
    design = design_of(reader)
    items = [id for id in ids if id in design.items]
    items += [*design.sources(items, "ACCEPTED_BY", "CONSTRAINED_BY"), *design.targets(items, "AFFECTS")]
    items += design.targets(items, "IMPLEMENTED_BY")
    owners = design.components_of([*(id for id in ids if id not in design.items), *map(file_id, paths)])
    return sorted({ref_of(id) for id in (*items, *owners) if design.items[id].label == "Component"})


def _intent_for(action: Action, node: Node, detail: str) -> Intent:
    return Intent(action, node.path, node.line, node.ref if node.label == "Symbol" else None, detail)


def _intent_at(action: Action, ref: str, detail: str) -> Intent:
    path, _, symbol = ref.partition("::")
    return Intent(action, path, None, ref if symbol else None, detail)
