"""Facts that other tools made: the JSON contract, and an index from a real SCIP indexer."""

import hashlib
import json
import os
import subprocess
from pathlib import Path

import jsonschema
import pytest
from provider_tools import tool
from support import everything
from team import whole_graph
from test_mcp import talk, text

from kg.ingest.providers.scip_format import read_index
from kg.model.errors import BadInput, Refused

SCHEMA = json.loads((Path(__file__).parent.parent / "schema/provider-facts.json").read_text())
PETS = """
--- .gitignore
facts*
--- lib.py
class Cat:
    def speak(self): ...
class Dog:
    def speak(self): ...
def feed(): ...
--- app.py
def run(pet, action):
    pet.speak()
    action()
"""
SPEAKS = {"path": "app.py", "line": 2, "name": "speak", "targets": ["lib.py::Dog.speak"]}
FEEDS = {"type": "CALLS", "source": "app.py::run", "target": {"path": "lib.py", "line": 5}, "line": 3}


def document(project, **more):
    files = {
        path: hashlib.sha256((project.root / path).read_bytes()).hexdigest() for path in ("app.py", "lib.py")
    }
    return {"schema_version": 1, "provider": "tracer", "precision": "runtime", "files": files, **more}


def edges(project, provider):
    found = (edge for edge in everything(project.kg)["edges"] if edge.provider == provider)
    return {(edge.label, edge.source.rpartition(":")[2], edge.target.rpartition(":")[2]) for edge in found}


@pytest.fixture
def pets(project):
    project.write(PETS).commit()
    return project


def test_json_facts_show_their_provenance_until_their_file_changes(pets):
    given = document(pets, calls=[SPEAKS], edges=[FEEDS])
    jsonschema.validate(given, SCHEMA)
    saved = json.dumps(given, indent=1)
    for name, content in [("facts.json", saved), ("facts", "\ufeff\n" + saved.replace("\n", "\r\n"))]:
        assert "2 facts" in pets.write({name: content}).run("provider", "import", name).stdout
    assert edges(pets, "tracer") == {("CALLS", "run", "Dog.speak"), ("CALLS", "run", "feed")}
    assert pets.kg.callers("Cat.speak").possible.total == 0
    assert "app.py::run at line 3 [runtime: tracer]" in pets.kg.callers("feed").text()
    [hit] = pets.kg.impact("feed").affected.items
    assert (hit.precision, hit.path[0].provider) == ("runtime", "tracer")
    for reply in (pets.kg.provider_status(), pets.kg.context("`run`"), pets.kg.symbol_context("run")):
        assert "tracer (runtime): 2 edges" in reply.text()
    pets.replace("app.py", "action()", "action(1)")
    assert (edges(pets, "tracer"), pets.kg.provider_status().stale) == (set(), ["tracer"])
    assert [each.name for each in pets.kg.provider_import(facts=given).skipped.items] == ["app.py"]


def test_a_change_of_provenance_is_a_change_and_alters_no_code(pets):
    pets.write({"app.py": (pets.root / "app.py").read_text() + "# checked\n"})
    pets.kg.provider_import(facts=document(pets, edges=[{**FEEDS, "target": "lib.py::Dog.speak", "line": 2}]))
    [change] = pets.kg.diff().edges.items
    assert (change.change, change.edge, change.provider, change.precision) == (
        "changed",
        "CALLS",
        "tracer",
        "runtime",
    )
    assert "[runtime: tracer] was [MAY_CALL, heuristic: tree-sitter]" in pets.kg.diff().text()
    assert pets.kg.impact().targets.total == 0


def test_an_inferred_fact_is_not_tied_to_a_dependency_that_changed_before_the_import(pets):
    pets.write({"far.py": "KIND = 1\n", "lib.py": (pets.root / "lib.py").read_text() + "import far\n"})
    given = document(pets, precision="semantic", calls=[SPEAKS])
    given["files"]["far.py"] = hashlib.sha256(b"KIND = 1\n").hexdigest()
    pets.kg.provider_import(facts=given)
    assert edges(pets, "tracer") == {("CALLS", "run", "Dog.speak")}
    assert edges(pets.write({"far.py": "KIND = 2\n"}), "tracer") == set()
    pets.kg.provider_import(facts=given)
    assert edges(pets, "tracer") == set()


def test_facts_and_coverage_reach_a_teams_store_and_leave_it_when_stale(pets, store):
    pets.write({"test_lib.py": "from lib import feed\ndef test_feed():\n    feed()\n"})
    pets.replace("lib.py", "feed(): ...", "feed():\n    return 0").commit()
    pets.kg.push(store.url)
    pets.write({"facts.info": "TN:test_feed\nSF:lib.py\nFN:5,feed\nFNDA:1,feed\nDA:6,1\nend_of_record\n"})
    pets.kg.provider_import(facts=document(pets, precision="semantic", calls=[SPEAKS]))
    pets.kg.coverage_import("facts.info")
    query = (
        "MATCH (:Symbol {repository: $name})-[r:CALLS|COVERS]->(b) WHERE r.precision <> 'syntax' "
        "RETURN type(r), b.name, r.provider, r.precision ORDER BY b.name"
    )
    covered = ["COVERS", "feed", "lcov", "runtime"]
    assert pets.kg.push(store.url).changed
    assert store.plain(query) == [covered, ["CALLS", "speak", "tracer", "semantic"]]
    assert whole_graph(store.kg) == whole_graph(pets.kg)
    assert "[semantic: tracer]" in store.kg.callers("Dog.speak").text()
    assert store.kg.provider_status().providers == pets.kg.provider_status().providers
    assert "Selected with coverage from lcov" in store.kg.tests("feed").text()
    pets.kg.provider_forget("tracer")
    pets.kg.push(store.url)
    assert store.plain(query) == [covered]
    pets.replace("lib.py", "return 0", "return 1").commit()
    pets.kg.push(store.url)
    assert store.plain(query) == []


def test_a_heuristic_provider_can_only_guess(pets):
    pets.kg.provider_import(facts=document(pets, precision="heuristic", edges=[FEEDS]))
    assert edges(pets, "tracer") == {("MAY_CALL", "run", "feed")}


def test_an_edge_with_no_line_shows_in_drift(pets):
    components = "".join(
        f"- {{id: {n}, name: {n}, responsibilities: [x], implementation: [{{kind: file, path: {n}.py}}]}}\n"
        for n in ("app", "lib")
    )
    pets.write({".kg/design/components.yaml": components})
    pets.kg.provider_import(
        facts=document(pets, edges=[{"type": "IMPORTS", "source": "app.py", "target": "lib.py"}])
    )
    assert "app.py:1 IMPORTS lib.py [runtime: tracer]" in pets.kg.drift().text()


@pytest.mark.parametrize(
    ("fault", "words", "by_schema"),
    [
        ({"schema_version": 2}, "schema_version", True),
        ({"precision": "sure"}, "precision", True),
        ({"provider": "two\nlines"}, "provider", True),
        ({"egdes": []}, "egdes", True),
        ({"files": {"app.py": "abc"}}, "files", True),
        ({"edges": [{**FEEDS, "type": "CONTAINS"}]}, r"edges\[0\].type", True),
        ({"calls": [{**SPEAKS, "line": 0}]}, r"calls\[0\].line", True),
        ({"provider": "Tree-Sitter"}, "kg's own", False),
        ({"edges": [FEEDS, {**FEEDS, "target": "lib.py::eat"}]}, r"edges\[1\]: there is no symbol", False),
        ({"edges": [{**FEEDS, "target": "../x.py"}]}, "not in `files`", False),
        ({"edges": [{**FEEDS, "line": 99}]}, "no line 99", False),
        ({"edges": [{**FEEDS, "type": "IMPORTS"}]}, "two files", False),
    ],
)
def test_a_fault_is_named_and_nothing_is_kept(pets, fault, words, by_schema):
    given = document(pets, **fault)
    assert jsonschema.Draft202012Validator(SCHEMA).is_valid(given) != by_schema
    with pytest.raises(BadInput, match=words):
        pets.kg.provider_import(facts=given)
    assert pets.kg.provider_status().stale == []
    assert edges(pets, "tracer") == set()


def test_an_agent_imports_over_mcp(pets):
    async def conversation(client):
        arguments = {"facts": document(pets, edges=[FEEDS])}
        assert "1 fact" in await text(client, "more_tools", name="graph_provider_import", arguments=arguments)
        assert "[runtime: tracer]" in await text(client, "find_callers", symbol="feed")

    talk(pets, conversation)


def test_an_index_from_scip_typescript(folder):
    folder.write("""
        --- web/package.json
        {"name": "web", "version": "1.0.0"}
        --- web/tsconfig.json
        {"compilerOptions": {"lib": ["es2020"], "types": []}}
        --- web/pets.ts
        export interface Pet { speak(): string }
        export class Dog implements Pet {
          speak() { return "woof"; }
          normalize() {}
        }
        export class Pup extends Dog { speak() { return "yip"; } }
        export class Cat { speak() { return "miaow"; } }
        export function one<K extends keyof Kinds>(key: K): Kinds[K] { return null!; }
        interface Kinds { cat: Cat; dog: Dog; name: string }
        --- web/app.ts
        import { one } from "./pets";
        export function cat() { return "😀é" + one("cat").speak(); }
        export function name() { return one("name").normalize(); }
        export function both(any: any) { one("dog").speak(); any.speak(); }
        export function passes() { return [cat]; }
        """)
    subprocess.run([tool("scip-typescript"), "index"], cwd=folder.root / "web", check=True)
    syntax = edges(folder, "tree-sitter")
    assert ("CALLS", "cat", "Cat.speak") not in syntax
    assert ("MAY_CALL", "name", "Dog.normalize") in syntax
    assert folder.kg.provider_import("web/index.scip").files == 2
    expected = {
        *(("CALLS", caller, "one") for caller in ("cat", "name", "both")),
        ("CALLS", "cat", "Cat.speak"),
        ("REFERENCES", "passes", "cat"),
        ("IMPLEMENTS", "Dog", "Pet"),
        ("INHERITS", "Pup", "Dog"),
        ("OVERRIDES", "Dog.speak", "Pet.speak"),
        ("OVERRIDES", "Pup.speak", "Dog.speak"),
    }
    found = edges(folder, "scip-typescript")
    assert {each for each in found if each[0] != "REFERENCES" or each[1] == "passes"} == expected
    # The line with a call that the index does not know stays unresolved.
    assert not any(each[0] == "MAY_CALL" for each in edges(folder, "tree-sitter"))
    assert [each.name for each in folder.kg.callees("both").unresolved.items] == ["speak"]

    # As a newer indexer would write it, on another machine.
    path = folder.root / "web/index.scip"
    index = read_index(path.read_bytes())
    index.metadata.project_root = "file:///ci/build"
    for each in (
        each for document in index.documents for each in document.occurrences if len(each.range) == 3
    ):
        each.single_line_range.line, each.single_line_range.start, each.single_line_range.end = each.range
        each.ClearField("range")
    folder.kg.provider_forget("scip-typescript")
    folder.write({"moved.scip": index.SerializeToString()}).kg.provider_import("moved.scip")
    assert edges(folder, "scip-typescript") == found

    for name in ("web/pets.ts", "web/app.ts"):
        folder.write({name: "// a new first line\n" + (folder.root / name).read_text()})
    assert edges(folder, "scip-typescript") == set()
    for _ in ("by the files' times", "by their text"):
        with pytest.raises(Refused, match="changed since"):
            folder.kg.provider_import("web/index.scip")
        os.utime(path)
    for content in (path.read_bytes()[:300], b"", b"words"):
        with pytest.raises(BadInput):
            folder.write({"cut.scip": content}).kg.provider_import("cut.scip")


def test_namesakes_that_share_a_symbol_are_not_all_called(folder):
    folder.write(
        {"a.py": "def one():\n    def inner(): ...\n    inner()\ndef two():\n    def inner(): ...\n"}
    )
    index = read_index(b"\n\0")
    add = index.documents.add(relative_path="a.py").occurrences.add
    for span, roles in (([1, 8, 13], 1), ([2, 4, 9], 0), ([4, 8, 13], 1)):
        add(range=span, symbol="scip-python python a 1 a/inner().", symbol_roles=roles)
    folder.write({"index.scip": index.SerializeToString()}).kg.provider_import("index.scip")
    assert edges(folder, "scip") == {("CALLS", "one", "one.inner")}
