"""Evidence, reviews and problems, as a team's store gives them."""

from planning import quickly, review
from team import whole_graph, without_place

FINDING = {"path": "bank/web.py", "line": 4, "severity": "error", "rule": "falsy", "message": "zebra is lost"}


def pushed(project, store):
    project.kg.push(store.url, source=True)
    for question in ("evidence", "problems", "problems_suppressions"):
        here, there = (without_place(each, getattr(each, question)()) for each in (project.kg, store.kg))
        assert here == there
    return store.kg


def test_proof_follows_each_push_even_of_the_same_files(bank, store):
    bank.commit()
    assert pushed(bank, store).evidence().counts.unproven == 1
    bank.kg.verify()
    assert pushed(bank, store).check(require_proof=True).passed
    bank.replace("bank/ledger.py", "amount > balance", "amount < 0")
    assert pushed(bank, store).evidence().counts.stale == 1
    assert not store.kg.check(require_proof=True).passed
    assert store.kg.evidence(at="HEAD").counts.proven == 1
    bank.kg.verify()
    assert pushed(bank, store).evidence().counts.failing == 1
    [problem] = store.kg.problems(source="test").problems.items
    bank.kg.problems_dismiss([problem.id], reason="known")
    assert pushed(bank, store).problems(source="test").problems.total == 0
    current = "MATCH (e:Evidence {repository: $name, current: true, kind: 'test'}) RETURN e.result"
    assert sorted(store.plain(current)) == [["fail"]]


def test_a_review_reaches_the_store_only_once_it_is_unsealed(bank, store):
    quickly(bank, low={"reviewers": ["correctness", "security"]}).kg.plan()
    review(bank, "correctness", "fail", findings=[FINDING])
    assert "zebra" not in str(whole_graph(pushed(bank, store)))
    review(bank, "security")
    results = {(each.kind, each.result) for each in pushed(bank, store).evidence().evidence.items}
    assert results == {("review", "fail"), ("review", "pass"), ("disagreement", "disagree")}
    assert store.plain("MATCH (p:Problem {repository: $name}) RETURN p.message") == [["zebra is lost"]]
