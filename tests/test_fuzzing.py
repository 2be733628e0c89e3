"""Whatever comes in, the result is an answer or a clear error. KG_SEEDS=100 searches further."""

import copy
import hashlib
import json
import os
import random
import re
from contextlib import suppress

import pytest
from shop import REQUIREMENTS, SHOP

from kg.ingest.providers.scip_format import read_index
from kg.model.errors import KgError, Refused
from kg.store.cypher.guard import check_query

pytestmark = pytest.mark.parametrize("seed", range(int(os.environ.get("KG_SEEDS", 1))))

PIECES = [
    *"\0\n\r\t \"'`\\/.:;,*?%_#$@&|!^~-+=<>()[]{}",
    *("", "::", "..", "../", "**", "//", "/*", "*/", "\ufeff", "\u2028", "İ", "ß", "²", "٣", "😀", "e\u0301", "\x1b["),
    *("-1", "0", "9" * 30, "9" * 5000, "1e999", "nan", "null", "NEAR", " OR ", " NOT ", "(" * 300, "a" * 3000),
    *("&#0;", "&x;", "<![CDATA[", "&a ", "*a", "!!set ", "<<: ", "\\u0000", "\\ud800", "$$$", "$A", "(?", "{9999}"),
]  # fmt: skip
VALUES = [
    None,
    True,
    -1,
    0,
    2**31,
    2**64,
    1.5,
    "",
    " ",
    "\0",
    "../x",
    "/",
    "::",
    "**",
    "[",
    "a" * 3000,
    [],
    {},
    [[]],
    [None],
]


def mutated(chance, text):
    for _ in range(chance.randint(1, 3)):
        tokens = re.findall(r"\w+|\W", text) or [""]
        at = chance.randrange(len(tokens) + 1)
        tokens[at : at + chance.choice([0, 1, 1, 3])] = [
            chance.choice(chance.choice([PIECES, PIECES, tokens]))
        ]
        text = "".join(tokens)
    return text


def altered(chance, document):
    """Still JSON, so that it gets past the parser."""
    document, places = copy.deepcopy(document), []

    def visit(value):
        for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
            places.append((value, key))
            visit(value[key])

    visit(document)
    holder, key = chance.choice(places)
    other, other_key = chance.choice(places)
    changed = mutated(chance, holder[key]) if isinstance(holder[key], str) else chance.choice(VALUES)
    holder[key] = chance.choice([chance.choice(VALUES), changed, copy.deepcopy(other[other_key])])
    return document


@pytest.fixture
def chance(seed):
    return random.Random(seed)


@pytest.fixture
def attempt(project):
    project.write(SHOP).write(REQUIREMENTS).commit()

    def attempt(name, *given, **named):
        with suppress(KgError):
            assert getattr(project.kg, name)(*given, **named).text()
            return True
        return False

    return attempt


def test_symbol_names(attempt, chance):
    names = [
        "Cart.total",
        "shop/cart.py::Cart.total",
        "shop/cart.py:7",
        "REQ-1",
        "shop",
        "POST /checkout",
        "HEAD~0",
    ]
    for _ in range(40):
        name = mutated(chance, chance.choice(names))
        for (
            question
        ) in "callers source outline impact symbol_context component file_read problems_show".split():
            attempt(question, name)
        attempt(chance.choice(["log", "cochange", "trace", "diff", "mentions", "evidence"]), name)
    assert attempt("callers", "Cart.total")


def test_search_text(attempt, chance):
    texts = [
        "expired coupon",
        "who calls Cart.total?",
        r"def \w+(All|al)\(",
        "discount($A, $$$)",
        "shop/*.py",
    ]
    for _ in range(30):
        text = mutated(chance, chance.choice(texts))
        for question in "search find context software_context ask facts_query grep".split():
            attempt(question, text)
        attempt("grep", text, regex=True)
        attempt("grep", "total", path=[text])
        attempt("match", text, language="python")
    assert attempt("search", "coupon")


def test_design_files(project, attempt, chance):
    rules = [
        {"kind": "layers", "layers": ["web", ["cart", "pricing"]]},
        {"kind": "forbidden", "from": "shop/**", "to": ["web", "package:flask"], "ignore": ["tests"]},
        {"kind": "no-cycles", "level": "file", "among": "shop/*"},
        {"kind": "max-lines", "limit": 5},
    ]
    constraints = [
        {"id": f"c{n}", "title": "T", "statement": "S", "rule": rule} for n, rule in enumerate(rules)
    ]
    assert attempt("baseline")
    texts = {
        str(path.relative_to(project.root)): path.read_text() for path in project.root.glob(".kg/**/*.*")
    }
    texts[".kg/config.toml"] = '[index]\ninclude = ["**/*.py"]\nexclude = ["build/"]\n'
    for _ in range(20):
        path = chance.choice(sorted(texts))
        change = chance.choice(
            [{path: mutated(chance, texts[path])}, {".kg/design/more/constraints.yaml": ""}]
        )
        if path not in change:
            change = {
                ".kg/design/constraints.yaml": json.dumps(
                    [*altered(chance, constraints), {"id": "no-floats", "title": "T", "statement": "S"}]
                )
            }
        project.write(texts | change)
        for question in "check trace design_show architecture review".split():
            attempt(question)
    project.write(texts).assert_equals_clean_build()


def test_provider_imports(project, attempt, chance):
    paths = ["shop/cart.py", "shop/web.py"]
    facts = {
        "schema_version": 1,
        "provider": "tracer",
        "precision": "runtime",
        "files": {path: hashlib.sha256((project.root / path).read_bytes()).hexdigest() for path in paths},
        "edges": [
            {
                "type": "CALLS",
                "source": "shop/web.py::audit",
                "target": {"path": paths[0], "line": 7},
                "line": 13,
            }
        ],
        "calls": [{"path": paths[1], "line": 13, "name": "total", "targets": ["shop/cart.py::Gift.total"]}],
    }
    assert attempt("provider_import", facts=facts)
    for _ in range(80):
        if attempt("provider_import", facts=altered(chance, facts)):
            assert attempt("callers", "Gift.total")  # what was let in must not break later questions


def scip_index(project):
    """Each word is an occurrence, as an indexer that goes by names would have it."""
    documents = []
    for path in ("shop/cart.py", "shop/prices.py", "shop/web.py"):
        occurrences = [
            {
                "range": [number, *word.span(2)],
                "symbol": f"scip-python python shop 1 {word[2]}{'#' if word[1] == 'class ' else '().'}",
                "symbol_roles": int(bool(word[1])),
            }
            for number, line in enumerate((project.root / path).read_text().split("\n"))
            for word in re.finditer(r"(def |class )?(\w+)(?=[(:])", line)
        ]
        related = {"symbol": "scip-python python shop 1 Cart#", "is_implementation": True}
        symbols = [{"symbol": "scip-python python shop 1 Gift#", "relationships": [related]}]
        documents.append(
            {"relative_path": path, "occurrences": occurrences, "symbols": symbols, "position_encoding": 2}
        )
    tool = {"name": "scip-python", "version": "1"}
    return {"metadata": {"tool_info": tool, "project_root": project.root.as_uri()}, "documents": documents}


def test_scip_indexes(project, attempt, chance, tmp_path):
    def imported(data):
        (index := tmp_path / "index.scip").write_bytes(data)
        return attempt("provider_import", str(index))

    project.write({"shop/web.py": (project.root / "shop/web.py").read_text() + "def é(): return '😀', é()\n"})
    sound, index_type = scip_index(project), type(read_index(b"\n\0"))
    assert imported(index_type(**sound).SerializeToString())
    for _ in range(60):
        fields = altered(chance, sound) if chance.random() < 0.7 else sound
        try:
            data = bytearray(index_type(**fields).SerializeToString())
        except (TypeError, ValueError):  # protobuf cannot say that
            continue
        for _ in range(chance.randint(1, 4) * (fields is sound)):
            data[chance.randrange(len(data))] = chance.randrange(256)
        if imported(data):
            assert attempt("callers", "Cart.total") and attempt("impact", "Gift")


LINES = {
    "executed_lines": [1, 8],
    "missing_lines": [11],
    "contexts": {"8": ["tests/test_web.py::test_checkout|run"]},
}
PLACE = {
    "physicalLocation": {
        "artifactLocation": {"uri": "shop/cart.py"},
        "region": {"startLine": 3, "startColumn": 1},
    }
}
RESULT = {"ruleId": "R1", "level": "error", "message": {"text": "Bad."}, "locations": [PLACE]}
REPORTS = [
    (
        "coverage_import",
        "TN:test_checkout\nSF:shop/cart.py\nFN:7,total\nFNDA:1,total\nDA:8,1\nDA:11,0\nend_of_record\n",
    ),
    ("coverage_import", "mode: set\nshop/cart.py:7.1,8.20 1 1\n"),
    ("coverage_import", {"meta": {"version": "7"}, "files": {"shop/cart.py": LINES}}),
    (
        "problems_import",
        {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "lint"}}, "results": [RESULT]}]},
    ),
    (
        "evidence_import",
        '<?xml version="1.0" encoding="utf-8"?><testsuite name="s" tests="2" timestamp="2030-01-01T00:00:00">'
        '<testcase classname="tests.test_web" name="test_checkout[1]" file="tests/test_web.py" line="3" time="0.1"/>'
        '<testcase classname="tests.test_web" name="test_unrelated"><failure message="no">x.py:3</failure></testcase>'
        "</testsuite>",
    ),
]


@pytest.mark.parametrize(("operation", "sound"), REPORTS, ids=["lcov", "go", "coverage.py", "sarif", "junit"])
def test_reports(attempt, chance, tmp_path, operation, sound):
    def imported(text):
        (report := tmp_path / "report").write_text(text)
        return attempt(operation, [str(report)] if operation == "evidence_import" else str(report))

    assert imported(sound if isinstance(sound, str) else json.dumps(sound))
    for _ in range(30):
        if imported(mutated(chance, sound) if isinstance(sound, str) else json.dumps(altered(chance, sound))):
            assert attempt("tests", "Cart.total") and attempt("problems") and attempt("evidence")


QUERIES = [
    "MATCH (a:Symbol)-[r:CALLS*1..2]->(b) WHERE a.name =~ 'c.*' RETURN a.name, count(b) AS n ORDER BY n LIMIT 3",
    "UNWIND [1, 2] AS x CALL { WITH x RETURN x + 1 AS y } RETURN {k: y}, [z IN range(1, y) | z] // note",
    "MATCH p = shortestPath((a {name: 'checkout'})-[*]->(`b c`)) WHERE EXISTS { (a)--() } RETURN p",
]


def test_cypher_is_answered_or_refused(attempt, chance):
    for _ in range(150):
        attempt("cypher", mutated(chance, chance.choice(QUERIES)), timeout=5)
    assert attempt("cypher", QUERIES[0])


def test_no_spelling_of_a_write_passes_the_guard(chance):
    writes = ["CREATE ( m )", "SET n . x = 1", "DETACH DELETE n", "MERGE ( m : A )", "REMOVE n . name"]
    frames = [
        "MATCH ( n ) % RETURN 1",
        "MATCH ( n ) CALL { WITH n % } RETURN 1",
        "RETURN '//' UNION MATCH ( n ) %",
    ]
    gaps = [" ", "\n", "\t", "\r\n", "/**/", " /* ' */ ", " // `\n", "\u00a0"]
    for _ in range(500):
        words = chance.choice(frames).replace("%", chance.choice(writes)).split()
        query = "".join(
            chance.choice([str, str.lower, str.title])(word) + chance.choice(gaps) for word in words
        )
        with pytest.raises(Refused):
            check_query(query, {})
