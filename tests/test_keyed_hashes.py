"""No hash that a model is given lets it test a guess at a secret."""

import hashlib
import json

import msgspec
import pytest
from servers import bearer, served

from kg.model.caller import Caller, called_by
from kg.model.edits import Edit
from kg.model.errors import KgError, StaleBase

MODEL = Caller("agent", is_operator=False, is_model=True)
FILES = {
    "settings.py": 'def connect():\n    password = "hunter2!x7"\n    return 1\n',
    "plain.py": "from settings import connect\ndef main(): connect()\n",
    "private.py": "PIN = 1234\n",
    ".aiignore": "private.py\n",
}


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def test_replies_have_plain_hashes_only_of_what_a_model_sees_whole(project):
    kg = project.write(FILES).kg
    code = kg.cypher("MATCH (s:Symbol {name: 'connect'}) RETURN s.body_hash").rows[0][0]
    withheld = [code, sha256(FILES["settings.py"])[:8], sha256(FILES["private.py"])[:8]]
    with called_by(MODEL):
        given = kg.file_read("settings.py").files[0].sha256
        replies = [
            *(kg.context("connect"), kg.symbol_context("connect"), kg.software_context("connect")),
            *(kg.source("connect"), kg.outline("settings.py"), kg.outline("private.py")),
            *(kg.ask("where is connect defined"), kg.pack("explain", "connect")),
            *(kg.file_info(["settings.py"]), kg.cypher("MATCH (n) RETURN n")),
            kg.sparql("SELECT ?value { ?node kg:sha256|kg:body_hash ?value }"),
            kg.changes_propose([{"path": "settings.py", "delete": True}]),
        ]
        with pytest.raises(KgError) as asked:
            kg.file_delete("settings.py")
        assert kg.file_read("plain.py").files[0].sha256 == sha256(FILES["plain.py"])
        assert kg.source("main").sha256 == sha256(FILES["plain.py"])
        assert kg.source("connect").sha256 == given
    for reply in (*replies, [str(asked.value), asked.value.options]):
        assert [each for each in withheld if each in msgspec.json.encode(reply).decode()] == [], type(reply)


def test_drift_that_a_query_asks_for_is_screened(project):
    design = [
        {"id": name, "name": name, "implementation": [{"kind": "file", "path": f"{name}.py"}]}
        for name in ("plain", "private")
    ]
    code = {
        "private.py": "from plain import main\ndef zqcanary(): main()\n",
        "plain.py": "import private\ndef main(): private.zqcanary\n",
    }
    kg = project.write(FILES | code | {".kg/design/components.yaml": json.dumps(design)}).kg
    with called_by(MODEL):
        rows = kg.cypher("MATCH (p:Problem {severity: 'error'})-[r]->(place) RETURN p, r, place").rows
    assert len(rows) == 2 and "zqcanary" not in str(rows)


def test_an_edit_takes_the_keyed_hash_and_confirms_no_guess(project):
    kg, edits = project.write(FILES).kg, [Edit("return 1", "return 2")]
    with called_by(MODEL):
        with pytest.raises(StaleBase):
            kg.file_edit("settings.py", sha256(FILES["settings.py"]), edits)
        [written] = kg.file_edit("settings.py", kg.source("connect").sha256, edits).files.items
        assert written.sha256 == kg.source("connect").sha256
    assert kg.source("connect").sha256 == sha256(FILES["settings.py"].replace("return 1", "return 2"))
    assert kg.source("connect").sha256 != written.sha256


def test_imported_facts_take_the_keyed_hash_but_of_no_ignored_file(project):
    kg = project.write(FILES).kg
    edge = {"type": "CALLS", "source": "settings.py::connect", "target": "plain.py::main"}
    with called_by(MODEL):
        files = {path: kg.outline(path).sha256 for path in FILES if path.endswith(".py")}
        facts = {"schema_version": 1, "provider": "tracer", "precision": "semantic", "files": files}
        done = kg.provider_import(facts=facts | {"edges": [edge]})
    assert done.skipped.total == 1 and "private.py" in done.text()
    assert project.callers("main") == ["settings.py::connect"]


def test_a_walk_of_the_graph_gives_plain_hashes_only_to_the_operator(project):
    query = {"query": "{ graph { files { nodes { sha256 } } } }"}
    with served(project.write(FILES)) as server:
        client, operator = (
            server.http.post("/graphql", json=query, headers=bearer(token)).text
            for token in (server.token, server.operator_token)
        )
    assert [path for path, text in FILES.items() if sha256(text) not in client] == [
        "settings.py",
        "private.py",
    ]
    assert all(sha256(text) in operator for text in FILES.values())
