"""Evidence in the graph, and what it proves."""

import pytest

from kg.actions.verification import ledger
from kg.answers.proof.rollup import aggregate, evidence_of
from kg.model.caller import Caller, called_by
from kg.model.errors import NotFound, Refused
from kg.model.evidence import Evidence, new_evidence_id

CHECKOUT = "tests/test_web.py::test_checkout"


def record(project, result="pass", kind="test", subject=CHECKOUT, producer="unit", basis="run", **more):
    evidence = Evidence(
        id=new_evidence_id(),
        kind=kind,
        subject=subject,
        producer=producer,
        basis=basis,
        result=result,
        policy="test",
        confidence="high",
        digests=project.kg._exact(None)[1],
        **more,
    )
    ledger.keep(project.kg._records, [evidence])
    return evidence


def state(project, at=None):
    status = project.kg.evidence(at=at)
    [state] = {
        each.state
        for page in (status.requirements, status.criteria, status.components)
        for each in page.items
    }
    assert project.kg.check(require_proof=True, at=at).passed == (state == "proven")
    assert project.kg.trace(at=at).requirements.items[0].proof == state
    return state


def test_an_edit_makes_evidence_stale_and_its_revert_makes_it_current(shop):
    assert state(shop) == "unproven"
    record(shop)
    assert state(shop) == "proven"
    for path, old, new in (("shop/prices.py", "= 2", "= 3"), (".kg/project.yaml", "shop", "store")):
        shop.replace(path, old, new)
        assert (state(shop), state(shop, "HEAD")) == ("stale", "proven")
        shop.replace(path, new, old)
        assert state(shop) == "proven"
    shop.replace("shop/prices.py", "= 2", "= 3")
    record(shop, "fail", summary="1 != 2")
    assert state(shop) == "failing"
    [trace] = shop.kg.trace().requirements.items
    assert (trace.state, trace.reasons) == ("needs_convergence", [f"AC-1: {CHECKOUT}: 1 != 2"])
    shop.git("checkout", ".")
    assert state(shop) == "proven"


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([("fail", {}), ("pass", {})], "proven"),
        ([("pass", {}), ("fail", {})], "failing"),
        ([("fail", {}), ("pass", {"producer": "other"})], "failing"),
        ([("inconclusive", {}), ("pass", {"producer": "other"})], "inconclusive"),
        ([("fail", {"depth": "quick"}), ("pass", {})], "proven"),
        ([("fail", {}), ("pass", {"depth": "quick"})], "failing"),
        ([("pass", {}), ("fail", {"depth": "quick"})], "failing"),
        ([("pass", {"basis": "claim"})], "unproven"),
        ([("fail", {}), ("pass", {"basis": "claim"})], "failing"),
        ([("pass", {"void": True})], "unproven"),
        ([("pass", {}), ("inconclusive", {"void": True})], "proven"),
        ([("pass", {"kind": "check", "subject": "python-test"})], "unproven"),
        ([("pass", {"kind": "review", "subject": "AC-1", "basis": "claim"})], "unproven"),
        ([("pass", {}), ("fail", {"kind": "check", "subject": "python-test"})], "unproven"),
    ],
)
def test_each_producers_latest_result_counts_and_the_worst_wins(shop, steps, expected):
    for result, more in steps:
        record(shop, result, **more)
    assert state(shop) == expected
    assert len(shop.kg._records.all(Evidence)) == len(steps)


def test_a_criterion_that_names_a_check_needs_it_in_full(shop):
    shop.replace(".kg/design/acceptance.yaml", "verification:", "verification:\n  - {kind: check, id: lint}")
    record(shop)
    record(shop, kind="check", subject="lint", producer="lint", depth="quick")
    assert state(shop) == "unproven"
    record(shop, kind="check", subject="lint", producer="lint")
    assert state(shop) == "proven"
    query = "MATCH (:Requirement)-->(:Acceptance)-->(s)<-[:ABOUT]-(e:Evidence {current: true}) RETURN s.name, e.result"
    assert sorted(shop.kg.cypher(query).rows) == [["lint", "pass"], ["test_checkout", "pass"]]
    assert {each.subject for each in shop.kg.evidence("cart").evidence.items} == {"lint", CHECKOUT}
    assert [each.subject for each in shop.kg.evidence("test_checkout").evidence.items] == [CHECKOUT]
    with pytest.raises(NotFound):
        shop.kg.evidence("nothing")


def test_a_client_can_neither_vouch_nor_approve(shop):
    with called_by(Caller("agent", is_operator=False)):
        for basis in ("import", "person"):
            with pytest.raises(Refused):
                record(shop, basis=basis)
        record(shop, kind="approval", subject="plan", basis="claim")
    with shop.kg._reading(None) as [reader]:
        assert aggregate(evidence_of(reader)) is None


def test_evidence_never_changes(shop):
    evidence = record(shop, "fail")
    evidence.result = "pass"
    with pytest.raises(Refused):
        ledger.keep(shop.kg._records, [evidence])
    assert state(shop) == "failing"


def test_the_graph_does_not_grow_with_runs_and_evidence_is_no_change(shop):
    for number in range(12):
        shop.write({"n.py": f"N = {number}"})
        record(shop)
        record(shop, kind="check", subject="lint", producer="lint")
    shop.write({"n.py": None})
    assert sum(row["label"] == "Evidence" for row in shop.graph()) == 2
    shop.write({"n.py": "N = 3"})
    with shop.kg._comparing(None, None) as change:
        assert {pair.node.path for pair in change.nodes} == {"n.py"}
        assert change.edges == []
    assert shop.kg.search("evidence").results.total == 0


def test_no_baseline_or_base_excuses_missing_proof(shop):
    shop.kg.baseline()
    assert shop.kg.check(base="HEAD").passed
    assert not shop.kg.check(base="HEAD", require_proof=True).passed
    assert "missing-proof" in shop.kg.check(require_proof=True, format="sarif").report
    shop.write({".kg/design/requirements.yaml": None, ".kg/design/acceptance.yaml": None})
    assert not shop.kg.check(require_proof=True).passed


def test_a_criterion_that_names_no_test_is_diagnosed(shop):
    assert ".kg/design/acceptance.yaml" not in shop.problems()
    shop.replace(".kg/design/acceptance.yaml", "tests/test_web.py, symbol: test_", "shop/web.py, symbol: ")
    assert shop.problems()[".kg/design/acceptance.yaml"] == "not-a-test"
