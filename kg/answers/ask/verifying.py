"""What is tested and what is proven. Only current evidence of a run certifies anything."""

import re

from kg.answers.ask.claims import Citation
from kg.answers.ask.inquiry import Inquiry
from kg.answers.ask.subjects import Subject, bare_name, find_subject, tell_of_namesakes
from kg.answers.ask.wider import mentions, not_found
from kg.answers.ask.wording import VERBS, agreeing, command, how_many, named
from kg.answers.change.impact import Hit, Impact, impact
from kg.answers.change.targets import Targets, targets_named
from kg.answers.design.state import design_of
from kg.answers.proof.rollup import EvidenceItem, aggregate, conclusive, evidence_of, proofs_of
from kg.answers.proof.status import evidence_status
from kg.answers.replies import ALL
from kg.model.graph import Node
from kg.model.testfiles import is_test_case
from kg.model.text import counted

DEPTH = 3
_RUN = "`kg verify` runs the checks."
_STEP_VERBS = {**VERBS, "DISPATCHES_TO": "may dispatch to", "HANDLED_BY": "is handled by"}
_THE_SUITE = re.compile(
    r"(?:all )?(?:the |our |my )?(?:tests?|test suite|checks|build|ci|requirements)|", re.IGNORECASE
)


def impact_of(inquiry: Inquiry, subject: Subject) -> Impact:
    reader = inquiry.reader
    targets = (
        Targets(reader, None, subject.nodes, subject.inside(reader), [])
        if subject.folder
        else targets_named(reader, subject.node.id)
    )
    found = impact(targets, DEPTH, ALL)
    inquiry.counted(
        f"impact to depth {DEPTH} of",
        subject.folder or subject.node.ref,
        found.affected.total + found.tests.total,
    )
    return found


def tested(inquiry: Inquiry) -> None:
    inquiry.verdict, phrase = "unknown", inquiry.route.subject
    if _THE_SUITE.fullmatch(phrase):
        _suite(inquiry)
    elif named_check := [
        each
        for each in evidence_of(inquiry.reader)
        if each.kind != "test" and each.subject == bare_name(phrase)
    ]:
        _outcome(inquiry, f"`{bare_name(phrase)}`", named_check)
    elif not (subject := find_subject(inquiry, phrase)):
        not_found(inquiry, phrase)
    elif subject.node.id in proofs_of(inquiry.reader):
        state = proof(inquiry, subject.node)
        inquiry.verdict = {"proven": "yes", "failing": "no"}.get(state or "", "unknown")
    else:
        tell_of_namesakes(inquiry, subject)
        node = subject.node
        if node.is_test and is_test_case(node.kind, node.name):
            _outcome(inquiry, subject.name, _about_tests(inquiry).get(node.ref, []), inquiry.cite(node))
        else:
            _tests(inquiry, subject)


def proof(inquiry: Inquiry, item: Node, *, is_detail: bool = False) -> str | None:
    """Says how far a design item is proven, and returns its state."""
    if not (found := proofs_of(inquiry.reader).get(item.id)):
        return None
    evidence = evidence_status(inquiry.reader, item.ref, ALL).evidence.items
    inquiry.ran("evidence for", item.ref, evidence)
    cited = [Citation(evidence=each.id) for each in evidence if each.current]
    name = f"{named(item)} ({item.name})" if item.name != item.ref else named(item)
    if found.state == "proven":
        if inquiry.route.premise:
            inquiry.say(f"That is not so: {name} has passing evidence.", "contradicted", *cited)
        inquiry.say(f"{name} is proven at this revision.", "certified", *cited, is_detail=is_detail)
    elif found.state == "failing":
        inquiry.say(f"{name} is failing: {found.reason}.", "contradicted", *cited, is_detail=is_detail)
    else:
        inquiry.say(
            f"{name} is not proven: {found.reason}.", "inference", inquiry.cite(item), is_detail=is_detail
        )
    return found.state


def _about_tests(inquiry: Inquiry) -> dict[str, list[EvidenceItem]]:
    found: dict[str, list[EvidenceItem]] = {}
    for each in inquiry.ran("evidence", "", evidence_of(inquiry.reader)):
        if each.kind == "test":
            found.setdefault(each.subject, []).append(each)
    return found


def _outcome(inquiry: Inquiry, name: str, evidence: list[EvidenceItem], *place: Citation) -> None:
    result = aggregate(conclusive(evidence))
    causes = [each for each in evidence if each.current and each.result == result]
    cited = [Citation(evidence=each.id) for each in causes]
    is_doubted = inquiry.route.premise == "failing"
    if result == "pass":
        inquiry.verdict = "no" if is_doubted else "yes"
        if is_doubted:
            inquiry.say(
                f"That is not so: no failure of {name} is recorded for this revision.", "contradicted", *cited
            )
        inquiry.say(f"{name} passed at this revision.", "certified", *cited, *place)
    elif result == "fail":
        inquiry.verdict = "yes" if is_doubted else "no"
        why = causes[0].summary or next(iter(causes[0].details), "")
        inquiry.say(
            f"{name} failed at this revision{': ' * bool(why)}{why}.",
            "source-bound" if is_doubted else "contradicted",
            *cited,
            *place,
        )
    else:
        if earlier := next((each for each in evidence if not each.current), None):
            statement = (
                f"{name} last ran at another revision, {earlier.revision}, with the result {earlier.result}."
            )
            inquiry.say(statement, "inference", Citation(evidence=earlier.id))
        inquiry.doubt(f"whether {name} passes. No full run of it is conclusive at this revision. {_RUN}")


def _suite(inquiry: Inquiry) -> None:
    evidence = inquiry.ran("evidence", "", evidence_of(inquiry.reader))
    current = [each for each in evidence if each.current and each.kind in ("check", "stage", "test")]
    failed = sorted({each.subject for each in current if each.result == "fail"})
    checks = sorted({each.subject for each in current if each.kind != "test"}.difference(failed))

    def about(name: str) -> list[EvidenceItem]:
        return [each for each in current if each.subject == name]

    for name in inquiry.first([*failed, *checks], "results", "evidence"):
        _outcome(inquiry, f"`{name}`", about(name))
    tests = [each for each in current if each.kind == "test"]
    if passed := {
        each.subject: each for each in tests if aggregate([each]) == "pass" and each.subject not in failed
    }:
        cited = (Citation(evidence=each.id) for each in passed.values())
        inquiry.say(f"{counted(len(passed), 'test')} passed at this revision.", "certified", *cited)
    is_doubted = inquiry.route.premise == "failing"
    # A linter that passes says nothing of the tests.
    ran_tests = any(each.category == "test" and each.kind == "check" for each in current)
    if failed:
        inquiry.verdict = "yes" if is_doubted else "no"
    elif ran_tests and all(aggregate(conclusive(about(name))) == "pass" for name in checks):
        inquiry.verdict = "no" if is_doubted else "yes"
    else:
        inquiry.verdict = "unknown"
    if not is_doubted and inquiry.route.subject.lower().endswith("requirements"):
        items, proofs = design_of(inquiry.reader).labelled("Requirement"), proofs_of(inquiry.reader)
        states = {proofs[item.id].state for item in items}
        inquiry.verdict = "no" if "failing" in states else "yes" if states == {"proven"} else "unknown"
        for item in inquiry.first(items, "requirements", "evidence"):
            proof(inquiry, item)
    if inquiry.verdict == "unknown":
        inquiry.doubt(f"that all of it passes. No full run shows that for this revision. {_RUN}")


def _tests(inquiry: Inquiry, subject: Subject) -> None:
    hits = impact_of(inquiry, subject).tests.items
    certain = [hit for hit in hits if hit.precision != "heuristic"]
    about = _about_tests(inquiry)
    results = {hit.symbol.ref: aggregate(about.get(hit.symbol.ref, ())) for hit in hits}
    if certain:
        direct = sum(hit.depth == 1 for hit in certain)
        statement = (
            f"{agreeing(len(certain), 'test reaches', 'tests reach')} {subject.name},"
            f" {how_many(direct, len(certain))} directly."
        )
        if inquiry.route.premise == "untested":
            inquiry.verdict = "no"
            inquiry.say(f"It is not untested: {statement}", "contradicted", cite_hit(inquiry, certain[0]))
        else:
            inquiry.verdict = "unknown" if inquiry.route.verb or inquiry.route.premise else "yes"
            inquiry.say(statement, "inference")
    else:
        inquiry.say(f"No test is known to reach {subject.name} within {DEPTH} steps.", "inference")
        inquiry.doubt(
            "that it is untested. A test may reach it by a longer way, through a framework or a process."
        )
        if not hits and subject.node.label == "Symbol":
            inquiry.wider_search = lambda: mentions(inquiry, subject.node.name, subject.nodes)
    hits.sort(key=lambda hit: results[hit.symbol.ref] != "fail")
    for hit in inquiry.first(hits, "tests", "" if subject.folder else command("tests", subject.node.ref)):
        say_hit(inquiry, hit)
        if result := results[hit.symbol.ref]:
            cited = (Citation(evidence=each.id) for each in about[hit.symbol.ref] if each.current)
            outcome = {"pass": "passed", "fail": "failed"}.get(result, "was inconclusive")
            inquiry.detail(
                f"That test {outcome} at this revision.",
                "certified" if result == "pass" else "source-bound",
                *cited,
            )
    if certain and (unrun := sum(results[hit.symbol.ref] is None for hit in certain)):
        inquiry.doubt(f"that they pass. {agreeing(unrun, 'has', 'have')} no result at this revision. {_RUN}")
    elif certain:
        inquiry.doubt("that a run of them executes it. They reach it in the graph.")


def say_hit(inquiry: Inquiry, hit: Hit) -> None:
    """How something leads to the subject."""
    steps = (
        f"{_STEP_VERBS.get(step.edge) or step.edge.lower().replace('_', ' ')} `{step.to.rpartition('::')[2]}`"
        for step in hit.path
    )
    name = hit.symbol.ref if hit.symbol.kind == "file" else hit.symbol.name
    inquiry.detail(
        f"`{name}` {', which '.join(steps) or 'is itself changed'}.",
        "conjecture" if hit.precision == "heuristic" else "source-bound" if hit.depth < 2 else "inference",
        cite_hit(inquiry, hit),
    )


def cite_hit(inquiry: Inquiry, hit: Hit) -> Citation:
    is_its_own = hit.path and hit.path[0].edge != "HANDLED_BY"
    return inquiry.place(hit.symbol.path, (hit.path[0].line if is_its_own else None) or hit.symbol.line)
