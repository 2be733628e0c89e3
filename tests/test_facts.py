"""The registry of facts: only what a person confirmed expands a query."""

import pytest
from shop import SHOP

from kg.answers.facts import expand
from kg.model.caller import Caller, called_by
from kg.model.errors import BadInput, NotFound, Refused

MODEL = Caller("agent", is_operator=False, is_model=True)


@pytest.fixture
def shop(folder):
    return folder.write(SHOP)


def expansion(project, query, scope=None):
    with project.kg._reading(None) as [reader]:
        found = expand(reader, query, scope)
        return found.terms, [node.ref for node in found.about]


def test_only_a_confirmed_fact_expands_a_query(shop):
    with called_by(MODEL):
        id = shop.kg.facts_record("basket", alias=["cart"], about=["Cart"], source="a chat").fact.id
    assert expansion(shop, "empty the baskets") == ([], [])
    assert shop.kg.search("basket").results.total == 0
    shop.kg.facts_confirm(id, note="yes")
    assert [item.ref for item in shop.kg.search("basket").results.items] == ["shop/cart.py::Cart", "cart"]
    assert expansion(shop, "empty the Baskets") == (["cart"], ["shop/cart.py::Cart"])
    assert expansion(shop, "cartTotal")[0] == ["basket"]
    assert expansion(shop, "basketball") == ([], [])
    shop.kg.facts_retire(id)
    assert expansion(shop, "empty the baskets") == ([], [])
    [fact] = shop.kg.facts(status="retired").facts.items
    assert [line.split(" ", 1)[1] for line in fact.history] == [
        "candidate by agent",
        "confirmed by operator: yes",
        "retired by operator",
    ]


def test_a_model_can_neither_confirm_a_fact_nor_undo_what_a_person_decided(shop):
    id = shop.kg.facts_record("basket", alias=["cart"]).fact.id
    with called_by(MODEL), pytest.raises(Refused):
        shop.kg.perform("facts_confirm", {"id": id})
    shop.kg.facts_confirm(id)
    with called_by(MODEL), pytest.raises(Refused):
        shop.kg.facts_retire(id)
    shop.kg.facts_retire(id)
    with called_by(MODEL):
        assert shop.kg.facts_record("basket", alias=["cart"]).fact.status == "retired"


def test_a_scoped_fact_needs_an_overlap_and_others_are_global(shop):
    for alias, scope in (("cart", "Sales"), ("hamper", "gifts"), ("bag", None)):
        shop.kg.facts_confirm(shop.kg.facts_record("basket", alias=[alias], scope=scope).fact.id)
    assert sorted(expansion(shop, "basket", "sales, other")[0]) == ["bag", "cart"]
    assert sorted(shop.kg.facts_query("basket").expansion) == ["bag", "cart", "hamper"]


def test_a_fact_follows_the_code_and_is_no_change_to_it(project):
    project.write(SHOP).commit()
    id = project.kg.facts_record("rebate", about=["discount"]).fact.id
    assert project.edges("MENTIONS") == {(id, "shop/prices.py::discount")}
    assert id not in project.kg.diff().text()
    project.replace("shop/prices.py", "discount", "reduce")
    assert project.edges("MENTIONS") == set()


def test_bad_facts_are_refused(shop):
    for term, rest in (("--", {"alias": ["a"]}), ("basket", {}), ("basket", {"alias": ["basket", " "]})):
        with pytest.raises(BadInput):
            shop.kg.facts_record(term, **rest)
    with pytest.raises(NotFound):
        shop.kg.facts_record("basket", about=["Nothing"])
    with pytest.raises(NotFound):
        shop.kg.facts_confirm("F-0")
    assert shop.kg.facts().facts.total == 0
