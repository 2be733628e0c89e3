"""Design files, from paths and bytes to nodes, edges and diagnostics."""

import json
import marshal
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from kg.ingest.design.layout import design_paths
from kg.ingest.design.link import link_design
from kg.ingest.design.parse import parse_design_file
from kg.model.graph import REPOSITORY_ID, Edge, Node

MANUAL = (Path(__file__).parent.parent / "docs/design-files.md").read_text(encoding="utf-8")
EXAMPLE = dict(re.findall(r"```yaml\n# (\S+)\n(.*?)```", MANUAL, re.DOTALL))
EXAMPLE_CODE = {
    "src/auth/login.py": [],
    "src/db.py": ["Sessions", "Sessions.expire"],
    "tests/test_auth.py": ["test_old_session"],
}


class FakeCode:
    def __init__(self, files):
        self.files = files

    def paths(self):
        return list(self.files)

    def exists(self, path):
        return path in self.files

    def symbols(self, path):
        return self.files.get(path, [])

    tests = symbols


def load(files, code=None):
    """Links `files`, whose keys are paths or kinds, by way of the cache's format."""
    parsed = {}
    for name, text in files.items():
        path = name if "/" in name else f".kg/design/{name}.yaml"
        data = text if isinstance(text, bytes) else text.encode()
        parsed[path] = marshal.loads(marshal.dumps(parse_design_file(path, data)))
    design = link_design(parsed, FakeCode(code or {}))
    for diagnostic in design.diagnostics:
        assert f"`{diagnostic.code}`" in MANUAL
    return design


def problems(design):
    return [(diagnostic.line, diagnostic.code) for diagnostic in design.diagnostics]


def ids(design):
    return [node.ref for node in design.nodes[1:]]


def edges(design):
    return [f"{edge.source} {edge.label} {edge.target}".replace("design:", "") for edge in design.edges]


def component(id, *entries):
    """Each entry is `KIND PATH [SYMBOL]`, and the first is on line 4."""
    fields = [dict(zip(("kind", "path", "symbol"), entry.split(), strict=False)) for entry in entries]
    return f"- id: {id}\n  name: N\n  implementation:\n" + "".join(f"  - {json.dumps(f)}\n" for f in fields)


@pytest.mark.parametrize(
    ("kept", "ignored"),
    [
        ([], ["a.yaml", ".kg/config.toml", "sub/.kg/project.yaml", ".kgx/project.yaml"]),
        ([".kg/design/components/a/b.yml", ".kg/project.yaml"], [".kg/design/README.md", ".kg/x/y.yaml"]),
        ([".kg/components.yaml", ".kg/design/notes.yaml"], []),
        ([".kg/project.yml"], [".wcode/project.yaml", ".wcode/design/product.yaml"]),
        ([".wcode/design/product.yaml"], [".kg/config.toml", ".kg/notes.yaml"]),
    ],
)
def test_design_paths(kept, ignored):
    assert design_paths(reversed(kept + ignored)) == kept


def test_no_files_give_the_repository():
    design = load({})
    assert design.nodes == [Node(REPOSITORY_ID, "Repository", "repository")]
    assert design.edges == design.diagnostics == []


def test_the_example_in_the_manual():
    design = load(EXAMPLE, EXAMPLE_CODE)
    repository, criterion, requirement, auth, _ = design.nodes
    assert design.diagnostics == []
    assert repository.properties() == {"name": "shop", "description": "An online shop."}
    assert requirement.properties() == {
        "name": "Sessions expire",
        "design_id": "REQ-1",
        "path": ".kg/design/requirements.yaml",
        "line": 1,
        "title": "Sessions expire",
        "intent": "A stolen session must stop working within a day.",
        "priority": "high",
        "risk": ["security:critical"],
    }
    assert auth.get("implementation") == ["glob:src/auth/**", "symbol:src/db.py::Sessions.expire"]
    assert auth.get("broken") is None
    assert criterion.get("verification") == ["test:tests/test_auth.py::test_old_session", "check:ruff"]
    assert edges(design) == [
        "REQ-1 ACCEPTED_BY AC-1",
        "auth DEPENDS_ON storage",
        "REQ-1 IMPLEMENTED_BY auth",
        "auth MAPS_TO file:src/auth/login.py",
        "auth MAPS_TO symbol:src/db.py::Sessions.expire",
        "storage MAPS_TO file:src/db.py",
        "AC-1 VERIFIED_BY symbol:tests/test_auth.py::test_old_session",
    ]
    assert design.edges[3] == Edge(
        "MAPS_TO", "design:auth", "file:src/auth/login.py", "design", "declared", (5,), "glob:src/auth/**"
    )
    assert load(dict(reversed(EXAMPLE.items())), dict(reversed(EXAMPLE_CODE.items()))) == design


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\ufeffid: a\r\nname: A\r\n", [("a", "A", 1)]),
        ("\r\r- id: a\r  name: A\r", [("a", "A", 3)]),
        ("---\nid: a\nname: A\n---\n- {id: b, name: B}\n---\n", [("a", "A", 2), ("b", "B", 5)]),
        ("id: 001\nname: no", [("001", "no", 1)]),
        ("id: 1.10\nname: 2024-01-02\nschema_version: 1", [("1.10", "2024-01-02", 1)]),
        ("id: a\nname: 'null'\ndepends_on:\nimplementation: ~", [("a", "null", 1)]),
        ("id: a\nname: >\n  Café\n  crème\n", [("a", "Café crème", 1)]),
        ('[{"id": "a", "name": "\\ud83d\\ude00"}]', [("a", "😀", 1)]),
        ("- &a {id: a, name: A}\n- <<: *a\n  id: b", [("a", "A", 1), ("b", "A", 2)]),
    ],
)
def test_forms_that_load(text, expected):
    design = load({".wcode/design/components/x.yml": text})
    assert design.diagnostics == []
    assert [(node.ref, node.name, node.line) for node in design.nodes[1:]] == expected


@pytest.mark.parametrize(
    ("item", "line", "code", "message"),
    [
        ("id: b\nnmae: B", 2, "unknown-field", "did you mean 'name'?"),
        ("id: b\nname: B\nowner:", 3, "unknown-field", "use schema_version, id, name"),
        ("id: b", 1, "missing-field", "'name'"),
        ("id: b\nname:", 2, "blank-text", "'name'"),
        ("id: b\nname: ' '", 2, "blank-text", "'name'"),
        ("id: b c\nname: B", 1, "bad-id", "'b c'"),
        (f"id: {'b' * 161}\nname: B", 1, "bad-id", "160"),
        ("id: b\nschema_version: 2\nnew: x", 2, "unknown-schema-version", "'2'"),
        ("just text", 1, "wrong-type", "an item"),
        ("id: b\nname: B\ndepends_on: a", 3, "wrong-type", "a list"),
        ("id: b\nname: B\nresponsibilities:\n- ok\n- note: x", 5, "wrong-type", "quotes"),
        ("id: b\nname: B\nimplementation:\n- a.py", 4, "wrong-type", "an entry of 'implementation'"),
        ("id: b\nname: B\nimplementation:\n- path: a", 4, "missing-field", "'kind'"),
        ("id: b\nname: B\nimplementation:\n- {kind: fiel, path: a}", 4, "bad-value", "mean 'file'?"),
        ("id: b\nname: B\nimplementation:\n- {kind: symbol, path: a}", 4, "missing-field", "'symbol'"),
        ("id: b\nname: B\nimplementation:\n- kind: file\n  pth: a", 5, "unknown-field", "mean 'path'?"),
        ("id: b\nname: B\nimplementation:\n- kind: file\n  path: /a", 5, "bad-path", "relative"),
        ("id: b\nname: B\nimplementation:\n- kind: file\n  path: C:\\a", 5, "bad-path", "relative"),
        ("id: b\nname: B\nimplementation:\n- kind: glob\n  path: a/../../*", 5, "bad-path", "inside"),
        ("id: b\nname: B\nimplementation:\n- kind: glob\n  path: *.py", 5, "bad-yaml", "quotes"),
        ("id: b\nname: B: C", 2, "bad-yaml", "quotes"),
        ("id: b\nname: 'B\ndepends_on: []", 2, "bad-yaml", "quoted scalar"),
        ("id: b\nname: !B c", 2, "bad-yaml", "tag"),
        ("id: b\nname: B\nname: C", 3, "bad-yaml", "already on line 3"),
        ("id: b\n\tname: B", 2, "bad-yaml", "spaces"),
        ("id:\xa0b\nname: B", 2, "bad-yaml", "no-break space"),
        ("id: b\nname: \x00", 2, "bad-yaml", "U+0000"),
        ('id: b\nname: "\\ud800"', 2, "bad-yaml", "surrogate"),
    ],
)
def test_a_bad_item_does_not_lose_its_file(item, line, code, message):
    item = item.replace("\n", "\n  ")
    design = load({"components": f"- {{id: a, name: &n A}}\n- {item}\n- {{id: c, name: *n}}\n"})
    assert problems(design) == [(line + 1, code)]
    assert message in design.diagnostics[0].message
    assert ids(design) == ["a", "c"]


def test_a_bad_document_does_not_lose_its_file():
    design = load({"components": "id: a\nname: A\ndepends_on:\n- c\n---\nid: [b\n---\nid: c\nname: C"})
    assert problems(design) == [(6, "bad-yaml")]
    assert edges(design) == ["a DEPENDS_ON c"]


ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
REQUIREMENT = "id: r\ntitle: T\nintent: I\n"
BAD_FILES = [
    ("components", "id: a\nname: é".encode("cp1252"), 2, "bad-encoding", "0xe9"),
    ("components", "id: a".encode("utf-16"), 1, "bad-encoding", "save it as UTF-8"),
    ("components", "#" * 1_048_577, 0, "too-large", "1,048,576 bytes"),
    ("components", ALIAS_BOMB, 6, "too-large", "50,000 values"),
    ("components", f"[&a {'x' * 20_000}{', *a' * 100}]", 1, "too-large", "characters"),
    ("components", "- " * 100_000, 1, "too-deep", "20"),
    ("components", "&a [*a]", 1, "bad-yaml", "anchor"),
    ("components", '"\\UFFFFFFFF"', 1, "bad-yaml", "invalid YAML"),
    ("components", "# later\n[]", 0, "empty-file", "nothing"),
    ("requirements", REQUIREMENT + "priority: High", 4, "bad-value", "did you mean 'high'?"),
    ("requirements", REQUIREMENT + "risk:\n  secruity: low", 5, "unknown-field", "mean 'security'?"),
    ("decisions", "id: d\ntitle: T\ndecision: D\nstatus: done", 4, "bad-value", "proposed, accepted"),
    ("component", "", 0, "stray-file", "'.kg/design/components.yaml'"),
    (".kg/components.yaml", "", 0, "stray-file", "'.kg/design/components.yaml'"),
    (".kg/design/decision/a.yaml", "", 0, "stray-file", "'.kg/design/decisions/a.yaml'"),
    ("notes", "", 0, "stray-file", "holds product, requirements"),
    (".kg/project.yaml", "name: p", 0, "no-design-folder", ".kg/design/"),
]


@pytest.mark.parametrize(
    ("name", "text", "line", "code", "message"), BAD_FILES, ids=[case[3] for case in BAD_FILES]
)
def test_bad_files(name, text, line, code, message):
    design = load({name: text})
    assert problems(design) == [(line, code)]
    assert message in design.diagnostics[0].message
    assert ids(design) == []


@pytest.mark.parametrize(("item", "listed"), [("- a: b: c\n", 50), ("- text\n", 200)])
def test_errors_are_bounded(item, listed):
    codes = [code for _, code in problems(load({"components": item * 300}))]
    assert len(codes) == listed + 1
    assert codes.count("too-many-errors") == 1


def test_repeated_declarations_keep_the_first():
    design = load(
        {
            "product": "- {id: p, name: P}\n- {id: q, name: Q}\n- {id: a, name: A}",
            "components": "{id: a, name: A}",
            ".kg/project.yml": "name: second",
            ".kg/project.yaml": "name: first",
        }
    )
    assert problems(design) == [(2, "repeated-product"), (3, "repeated-id"), (1, "repeated-project")]
    assert [(node.label, node.name) for node in design.nodes] == [
        ("Repository", "first"),
        ("Component", "A"),
        ("Product", "P"),
    ]


def test_bad_references():
    design = load(
        {
            "requirements": REQUIREMENT + "implemented_by:\n- auth\n- auth\n- atuh\n- r\n- invalid",
            "components": "- {id: auth, name: A}\n- {id: invalid}",
        }
    )
    assert problems(design) == [
        (2, "missing-field"),
        (6, "repeated-reference"),
        (7, "unknown-reference"),
        (8, "wrong-reference-kind"),
    ]
    assert design.diagnostics[2].message.endswith("did you mean 'auth'?")
    assert edges(design) == ["r IMPLEMENTED_BY auth"]


def test_a_constraint_binds_from_either_end():
    design = load(
        {
            "constraints": "{id: c, title: T, statement: S, applies_to: [r, d]}",
            "requirements": REQUIREMENT + "constraints: [c]",
            "decisions": "{id: d, title: T, decision: D, status: accepted, affects: [c]}",
        }
    )
    assert edges(design) == ["d AFFECTS c", "d CONSTRAINED_BY c", "r CONSTRAINED_BY c"]
    assert [edge.lines for edge in design.edges] == [(1,), (1,), (4,)]


CODE = {
    "a.py": ["run", "A", "A.run", "A.size", "A.size#2", "A.stop", "B.stop", "B.Inner.go", "B.#secret"],
    "app/[id]/x.ts": [],
    "src/b.py": [],
    "src/deep/c.py": [],
    "a" * 80: [],
}


@pytest.mark.parametrize(
    ("entry", "text", "targets"),
    [
        ("file ./src//deep/../b.py", "file:src/b.py", ["src/b.py"]),
        ("file src\\b.py", "file:src/b.py", ["src/b.py"]),
        ("file app/[id]/x.ts", "file:app/[id]/x.ts", ["app/[id]/x.ts"]),
        ("glob *.py", "glob:*.py", ["a.py"]),
        ("glob **/*.py", "glob:**/*.py", ["a.py", "src/b.py", "src/deep/c.py"]),
        ("glob src/*", "glob:src/*", ["src/b.py"]),
        ("glob src", "glob:src", ["src/b.py", "src/deep/c.py"]),
        ("glob src/*/", "glob:src/*/**", ["src/deep/c.py"]),
        ("glob s?c/**/[!b].py", "glob:s?c/**/[!b].py", ["src/deep/c.py"]),
        ("glob app/[id]/**", "glob:app/[id]/**", ["app/[id]/x.ts"]),
        ("symbol a.py run", "symbol:a.py::run", ["a.py::run"]),
        ("symbol a.py A::run", "symbol:a.py::A.run", ["a.py::A.run"]),
        ("symbol a.py Inner.go", "symbol:a.py::Inner.go", ["a.py::B.Inner.go"]),
        ("symbol a.py size", "symbol:a.py::size", ["a.py::A.size", "a.py::A.size#2"]),
        ("symbol a.py #secret", "symbol:a.py::#secret", ["a.py::B.#secret"]),
    ],
)
def test_mappings(entry, text, targets):
    design = load({"components": component("c", entry)}, CODE)
    assert design.diagnostics == []
    assert [edge.target.partition(":")[2] for edge in design.edges] == targets
    assert {edge.mapping for edge in design.edges} == {text}


@pytest.mark.parametrize(
    ("entry", "code", "reason"),
    [
        ("file gone.py", "broken-mapping", "no file 'gone.py'"),
        ("file src/*.py", "broken-mapping", "kind: glob"),
        ("symbol gone.py run", "broken-mapping", "no file 'gone.py'"),
        ("symbol src/b.py run", "broken-mapping", "nor any other"),
        ("symbol a.py A.szie", "broken-mapping", "did you mean 'A.size'?"),
        ("symbol a.py Other.go", "broken-mapping", "did you mean 'B.Inner.go'?"),
        ("symbol a.py ize", "broken-mapping", "no symbol 'ize'"),
        ("symbol a.py stop", "ambiguous-mapping", "A.stop, B.stop"),
        ("glob *.{py,ts}", "broken-mapping", "braces"),
        ("glob deep/**", "broken-mapping", "no file matches"),
        ("glob ![z-a][", "broken-mapping", "no file matches"),
        ("glob " + "*a" * 30 + "*b", "broken-mapping", "no file matches"),
        ("glob " + "**/*/" * 30 + "b", "broken-mapping", "no file matches"),
    ],
)
def test_unmatched_mappings(entry, code, reason):
    design = load({"components": component("c", entry)}, CODE)
    assert problems(design) == [(4, code)]
    assert design.edges == []
    [[text, line, found]] = design.nodes[1].get("broken")
    assert ([text], line) == (design.nodes[1].get("implementation"), 4)
    assert reason in found


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        ("file src/deep/c.py", "glob src/deep/c.py"),
        ("glob src/deep/c.py", "glob src/deep/*.py"),
        ("glob src/deep/**", "glob src/**/*.py"),
        ("glob src/**/*.py", "glob src/**"),
        ("glob src/deep/*", "glob src/deep"),
        ("glob src/deep/*.py", "glob src/deep/**/*.py"),
        ("glob src/deep/[cd].py", "glob src/deep/*.py"),
        ("glob **/deep/**", "glob ."),
    ],
)
def test_the_narrower_mapping_owns_a_file(narrow, wide):
    design = load({"components": component("a", wide) + component("z", narrow)}, {"src/deep/c.py": []})
    assert edges(design) == ["z MAPS_TO file:src/deep/c.py"]
    assert design.diagnostics == []


@pytest.mark.parametrize("entry", ["file a.py", "glob src/**", "symbol a.py size"])
def test_a_tie_goes_to_the_first_id(entry):
    design = load({"components": component("z", entry) + component("a", entry)}, CODE)
    assert {edge.source for edge in design.edges} == {"design:a"}
    assert problems(design) == [(4, "shared-mapping")]


def test_overlapping_entries_give_one_edge():
    design = load({"components": component("c", "glob *.py", "file a.py", "file ./a.py")}, CODE)
    assert [(edge.mapping, edge.lines) for edge in design.edges] == [("file:a.py", (5,))]
    assert problems(design) == [(6, "repeated-reference")]


def test_paths_are_listed_only_for_a_glob(monkeypatch):
    monkeypatch.delattr(FakeCode, "paths")
    design = load({"components": component("c", "file a.py", "file gone.py", "symbol a.py run")}, CODE)
    assert len(design.edges) == 2


def test_linking_needs_no_slow_import():
    script = "import sys, kg.ingest.design.link; print({'pydantic', 'ruamel.yaml'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


PIECES = [
    *(bytes([byte]) for byte in b"[]{}:,-?*&!|>'\"#%@\\ \t\n\r\x00\xff"),
    *(b"\n---\n", b"\n...\n", b"%YAML 1.9\n", b"&a ", b"*a", b"<<: ", b"!!set ", b"~", b"\n- ", b": "),
    *(b"[]", b"{}", b"kind: ", b"risk: ", b'"\\ud800"', b"\xc2\x85", b"\xe2\x80\xa8", b"\xef\xbb\xbf"),
]


@pytest.mark.parametrize("seed", range(4))
def test_damaged_files_never_raise(seed):
    rng = random.Random(seed)
    for _ in range(100):
        path, text = rng.choice(list(EXAMPLE.items()))
        data = bytearray(text.encode())
        for _ in range(rng.randint(1, 3)):
            start = rng.choice([match.end() for match in re.finditer(rb"^|[ \n]", data)])
            data[start : start + rng.choice([0, 1, 5, 20])] = rng.choice(PIECES)
        design = load({path: bytes(data)}, EXAMPLE_CODE)
        nodes = {node.id for node in design.nodes}
        assert all(edge.source in nodes for edge in design.edges)
        for diagnostic in design.diagnostics:
            assert 0 <= diagnostic.line <= len(data.splitlines()) + 1
            assert diagnostic.message.isprintable()
