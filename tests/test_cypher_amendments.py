"""A running worker's copy is amended after an edit, and then equals a new copy."""

import random

import pytest
from shop import SHOP

from kg import Workspace
from kg.model.caller import Caller, called_by
from kg.store.cypher.engine import CypherEngine

SECRET = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
QUERIES = [
    "MATCH (n) RETURN n ORDER BY n.id",
    "MATCH (a)-[r]->(b) RETURN r ORDER BY a.id, type(r), b.id",
    "MATCH (a:Symbol)-[:CALLS*1..2]->(b {name: 'discount'}) RETURN a.id ORDER BY a.id",
    "MATCH (n:Symbol {id: 'symbol:shop/more.py::f'})<-[r]-() RETURN count(r)",
    "MATCH (n:Symbol) RETURN count(n)",
    "MATCH ()-[r:CALLS]->() RETURN count(r)",
]
LINES = [
    "from shop.prices import discount",
    "from shop.more import *",
    "import requests",
    "def f():\n    discount(g())",
    "def g():\n    'Says so.'\n    f()",
    "class Cart:\n    def total(self): f()",
    f"def h(token='{SECRET}'): ...",
    "# a comment",
]


@pytest.mark.parametrize("who", [Caller(), Caller(is_operator=False, is_model=True)], ids=["person", "model"])
def test_an_amended_copy_equals_a_new_one(project, monkeypatch, who):
    chance, started, start = random.Random(who.is_model), [], CypherEngine._start_worker
    monkeypatch.setattr(CypherEngine, "_start_worker", lambda *given: started.append(1) or start(*given))

    def rows(kg):
        with called_by(who):
            return [kg.cypher(query, limit=10_000).rows for query in QUERIES]

    project.write(SHOP).commit()
    rows(project.kg)
    for step in range(12):
        path = chance.choice(["shop/more.py", "shop/other.py", "shop/more.py", "shop/prices.py"])
        text = "\n".join(chance.sample(LINES, 4)) + "\n"
        is_deleted = step % 4 == 3 and (project.root / path).exists()
        project.write({path: None if is_deleted else "def discount(): ...\n" + text})
        if step == 5:
            project.commit()
        amended = rows(project.kg)
        if step % 4 == 3:
            with Workspace.open(project.root) as other:
                assert amended == rows(other)
    assert len(started) == 1 + 3


def test_a_model_is_never_given_a_persons_copy(project):
    query = "MATCH (n:Symbol {name: 'discount'}) RETURN count(n)"
    assert project.write(SHOP).write({".aiignore": "shop/prices.py\n"}).kg.cypher(query).rows == [[1]]
    with called_by(Caller(is_operator=False, is_model=True)):
        assert project.kg.cypher(query).rows == [[0]]


def test_a_copy_is_amended_after_git_has_lost_its_commit(shop):
    query = "MATCH (c:Commit) RETURN c.subject"
    assert shop.kg.cypher(query).rows == [["change"]]
    shop.git("commit", "--amend", "-m", "reworded")
    shop.git("reflog", "expire", "--expire=now", "--all")
    shop.git("gc", "--prune=now")
    assert shop.kg.cypher(query).rows == [["reworded"]]


def test_a_symbol_with_a_secret_in_its_name_is_one_node_whatever_was_asked_before(project):
    project.write({"a.py": f"from b import *\ndef {SECRET}(x):\n    g()\n    x.run()\n", "b.py": ""}).commit()
    with called_by(Caller(is_operator=False, is_model=True)):
        query = "MATCH (n:Symbol {path: 'a.py'}) OPTIONAL MATCH (n)-[:CALLS]->(b) RETURN b.name"
        assert project.kg.cypher(query).rows == [[None]]
        assert project.write({"b.py": "def g(): ...\n"}).kg.cypher(query).rows == [["g"]]
        project.write({"b.py": "class B:\n    def run(self): ...\n"})
        assert SECRET not in repr(project.kg.tests("B.run"))
