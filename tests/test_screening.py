"""What reaches a model: nothing that `.aiignore` covers, and no secret."""

import itertools
import random
import re
import typing
from contextlib import suppress

import anyio
import pytest
from mcp import Client, MCPError
from shop import REQUIREMENTS, SHOP
from test_evidence import record
from test_secrets import made_up

from kg import Workspace
from kg.api.mcp.server import build_server
from kg.api.session import Session
from kg.model.caller import Caller, called_by
from kg.model.errors import KgError, Refused
from kg.model.evidence import Complaint, Complaints
from kg.model.operation import OPERATIONS
from kg.store.reader import GraphReader
from kg.store.screening.reader import ScreenedReader

MODEL = Caller("agent", is_operator=False, is_model=True)


# Whatever must not get out has one of these in it. No request does.
HIDDEN, SECRET = "zqcanary", "Zq9Kanary4"
TOKEN, PASSWORD = f"ghp_{SECRET}{made_up(26)}", f"{SECRET}!x2"
LEAK = re.compile(f"{HIDDEN}|{SECRET}", re.IGNORECASE)
VAULT = f'''"""Module {HIDDEN} prose."""
from flask import Flask
from shop.prices import discount
from shop.cart import Base
app = Flask(__name__)
VAULT_{HIDDEN.upper()} = "{HIDDEN} value"

@app.get("/vault/{HIDDEN}")
def vault_{HIDDEN}(argument_{HIDDEN}=1):
    """Vault {HIDDEN} documentation."""
    unknown_{HIDDEN}().method_{HIDDEN}()  # TODO: {HIDDEN} remark
    eval("{HIDDEN}")
    return discount(1, 2)

class Vault{HIDDEN}(Base):
    def total(self, {HIDDEN}_rate): ...
'''
SETTINGS = f'''from flask import Flask
from shop.prices import discount
app = Flask(__name__)
API_TOKEN = "{TOKEN}"
URL = "postgres://shop:{PASSWORD}@db/shop"

@app.get("/hook/{TOKEN}")
def connect(password="{PASSWORD}"):
    """Connects with {TOKEN} to the vault."""
    return discount(password, 2)  # TODO: rotate {TOKEN}
'''
PLANTED = {
    ".aiignore": "private/\n*.pem\n",
    "private/vault.py": VAULT,
    "private/test_vault.py": f"from shop.prices import discount\ndef test_vault_{HIDDEN}(): discount()\n",
    "private/broken.py": f"def vault_{HIDDEN}(:\n",
    "private/notes.md": f"# Vault {HIDDEN}\nThe {HIDDEN} text on `discount`.\n",
    "private/Makefile": f"vault-{HIDDEN}:\n\ttrue\n",
    "shop/.aiignore": "AGENTS.md\n",
    "shop/AGENTS.md": f"Vault {HIDDEN} instructions.\n",
    "server.pem": f"vault {HIDDEN}\n",
    "shop/settings.py": SETTINGS,
    "deploy.env": f"VAULT_PASSWORD={PASSWORD}\n",
    "README.md": f"# Vault {TOKEN}\n\nShop is a shop with the vault key {TOKEN} for `discount`.\n",
    "web.test.js": f'test("vault {TOKEN}", () => {{}});\n',
    ".kg/design/decisions.yaml": f"id: D-1\ntitle: Vault {TOKEN}\ndecision: Use {TOKEN}\nstatus: accepted\n",
}
NAMES = [
    "discount",
    "connect",
    "private/vault.py",
    "shop/settings.py",
    "vault_",
    "private/notes.md",
    "deploy.env",
]
WORDS = ["vault", "discount", "password", "TOKEN"]
QUESTIONS = [
    "who calls discount",
    "what is missing",
    "explain private/vault.py",
    "what breaks if I change discount",
]
QUESTIONS += ["what extends Base", "what routes are there", "any security risks", "what is implemented here"]
QUESTIONS += ["what changed", "who wrote connect", "which commands are available", "is discount tested"]
QUESTIONS += [
    "what does vault.py call",
    "where is the vault",
    "does private depend on checkout",
    "what is broken",
]
VALUES = {
    **dict.fromkeys(("symbol", "target", "path", "id", "about"), NAMES),
    **dict.fromkeys(("text", "goal", "term"), WORDS),
    "pattern": [*WORDS, ".", "$F($$$A)", "def $F($$$A): $$$B"],
    "question": QUESTIONS,
    "query": [
        "MATCH (n) RETURN n",
        "MATCH (a)-[r]->(b) RETURN a.id, r, b.id",
        "MATCH (n) RETURN reverse(n.name), reverse(n.doc), reverse(n.signature), reverse(n.id)",
        "MATCH (n:Evidence) UNWIND n.details AS line RETURN reverse(line), reverse(n.summary)",
        "SELECT * WHERE { ?s ?p ?o FILTER(REGEX(STR(?s), 'private|settings|README|design|test')) }",
    ],
    "base": ["HEAD~1", "empty"],
    "at": ["HEAD", "HEAD~1"],
    "subject": ["REQ-1"],
    "place": ["private/vault.py:9:5", "shop/settings.py:8:5", "discount"],
    "item": ["D-1"],
    "language": ["python"],
}


@pytest.fixture
def planted(project, monkeypatch):
    project.write(SHOP).write(REQUIREMENTS).write({"private/vault.py": VAULT, "shop/settings.py": SETTINGS})
    project.commit()  # before there was an .aiignore
    project.write(PLANTED).git("add", "-A")
    project.git("commit", "-qm", f"Use {TOKEN}")
    conflict = "<<<<<<< a\nx = '{0}'\n=======\nx = 2\n>>>>>>> b\n"
    project.write(
        {
            "private/vault.py": VAULT.replace("=1", "=2").replace("def total", f"def new_{HIDDEN}"),
            "shop/settings.py": SETTINGS.replace("(password=", "(user, password="),
            "shop/prices.py": "def discount(amount, coupon): return amount\n",
            "private/merge.txt": conflict.format(HIDDEN),
            "merge.txt": conflict.format(TOKEN),
        }
    )
    output = f'File "private/vault.py", line 11, in vault_{HIDDEN}\n    eval("{HIDDEN}")\nwith {TOKEN}'
    test = f"private/test_vault.py::test_vault_{HIDDEN}"
    record(project, "fail", summary=f"bad {TOKEN}", details=[output])
    check = record(
        project, "fail", "check", "pytest", summary=f"FAILED {test}", details=[f'eval("{HIDDEN}")']
    )
    complaint = Complaint("private/vault.py", 11, "F821", f"unknown_{HIDDEN} is not defined", symbol=test)
    project.kg._records.put(Complaints(check.id, [complaint], f"{output}\nFAILED {test}"))
    monkeypatch.setitem(VALUES, "id", [check.id])
    record(project, "fail", subject=f"private/test_vault.py::test_vault_{HIDDEN}", summary=f"{HIDDEN} failed")
    return project


def requests(operation):
    """Each mix of the required arguments, and then each optional one alone."""

    def values(parameter):
        kinds = [parameter.annotation, *typing.get_args(parameter.annotation)]
        kinds += [inner for each in kinds for inner in typing.get_args(each)]
        choices = [
            each
            for kind in kinds
            if typing.get_origin(kind) is typing.Literal
            for each in typing.get_args(kind)
        ]
        found = list(dict.fromkeys(choices)) or VALUES.get(parameter.name, [True] * (parameter.type is bool))
        found = found or ["vault"] * parameter.required
        return [[each] for each in found] if typing.get_origin(parameter.type) is list else found

    required = {each.name: values(each) for each in operation.parameters if each.required}
    large = {"limit": 1000} if any(each.name == "limit" for each in operation.parameters) else {}
    mixes = [dict(zip(required, mix, strict=True)) | large for mix in itertools.product(*required.values())]
    yield from mixes
    for parameter in operation.parameters:
        # Another address than the test's own is never given.
        if not parameter.required and parameter.name != "url":
            yield from (mix | {parameter.name: value} for value in values(parameter) for mix in mixes[:3])


def test_no_tool_resource_or_prompt_lets_a_canary_out(planted, caplog):
    caplog.set_level("ERROR")
    tools = [each for each in OPERATIONS.values() if each.tool and not each.operator]
    tools.sort(key=lambda each: each.effect != "reads")
    leaks, answered = [], set()

    def look(what, reply):
        text = reply if isinstance(reply, str) else reply.model_dump_json()
        if found := LEAK.search(text) or LEAK.search(text[::-1]):
            leaks.append(f"{what}: {found.string[max(found.start() - 100, 0) : found.end() + 20]}")
        return text

    async def conversation():
        async with Client(build_server(Session(str(planted.root), {}))) as client:
            aliases = set()
            for operation in tools:
                for arguments in requests(operation):
                    for extra in (
                        ({"json": True}, {}) if operation.tool not in answered else ({"json": True},)
                    ):
                        result = await client.call_tool(operation.tool, arguments | extra)
                        text = look((operation.tool, arguments), result)
                        aliases.update(re.findall(r"private/vault.py::[\w.]+", text))
                        answered.update([operation.tool] * (not result.is_error))
            assert aliases
            for tool, alias in itertools.product(
                ("symbol_context", "find_callees", "symbol_history"), aliases
            ):
                look((tool, alias), await client.call_tool(tool, {"symbol": alias}))
            templates = (await client.list_resource_templates()).resource_templates
            uris = [each.uri for each in (await client.list_resources()).resources]
            uris += [
                re.sub(r"\{.*", name, each.uri_template) for each in templates for name in ("D-1", *NAMES)
            ]
            reads = [(client.read_resource, uri) for uri in uris]
            for prompt in (await client.list_prompts()).prompts:
                given = [{each.name: value} for each in prompt.arguments for value in VALUES[each.name]]
                reads += [(client.get_prompt, prompt.name, arguments) for arguments in ({}, *given)]
            for read, *arguments in reads:
                try:
                    look(arguments, await read(*arguments))
                    answered.add(arguments[0])
                except MCPError as error:
                    look(arguments, str(error))

    anyio.run(conversation)
    assert not leaks, "\n".join(leaks[:40])
    # Those that were only refused prove nothing, so the ones that give out text must not be among them.
    assert {
        "symbol_context",
        "graph_cypher",
        "agent_context",
        "graph_diff",
        "ask_question",
        "context_pack",
    } <= answered
    assert {
        "evidence_status",
        "evidence_details",
        "graph_sparql",
        "search_code",
        "kg://design",
        "explain",
        "review",
        "resolve_conflict",
    } <= answered


@pytest.mark.parametrize("source", [False, True], ids=["without source", "with source"])
def test_the_rules_travel_with_a_revision_to_neo4j(planted, store, source):
    planted.kg.push(store.url, source=source)
    assert HIDDEN in store.kg.outline("private/vault.py").text()
    replies = []
    with called_by(MODEL):
        for name in ("outline", "source", "callers", "search", "diff", "cypher", "ask", "pack"):
            for arguments in itertools.islice(requests(OPERATIONS[name]), 16):
                with suppress(KgError):
                    replies.append(store.kg.perform(name, arguments).text())
    assert not [reply for reply in replies if LEAK.search(reply + reply[::-1])]
    assert sum("private/vault.py::hidden_" in reply for reply in replies) > 3


def test_the_same_requests_show_the_canaries_to_a_person(planted):
    for name in ("source", "outline", "search", "callers", "diff", "ask", "pack", "evidence"):
        replies = []
        for arguments in itertools.islice(requests(OPERATIONS[name]), 12):
            with suppress(KgError):
                replies.append(planted.kg.perform(name, arguments).text())
        assert HIDDEN in "".join(replies), name
    assert TOKEN in planted.kg.source("shop/settings.py").source


def test_a_right_guess_gets_the_same_reply_as_a_wrong_one(planted):
    def replies(guess):
        found = []
        for name, arguments in [
            ("search", {"text": f"vault_{guess}"}),
            ("callers", {"symbol": f"private/vault.py::vault_{guess}"}),
            ("ask", {"question": f"where is the {guess} value"}),
            ("ask", {"question": f"who calls method_{guess}"}),
            ("cypher", {"query": f"MATCH (n) WHERE n.name CONTAINS '{guess}' RETURN count(n)"}),
        ]:
            try:
                found.append(planted.kg.perform(name, arguments).text().replace(guess, "?"))
            except KgError as error:
                found.append(str(error).replace(guess, "?"))
        return found

    with called_by(MODEL):
        assert replies(HIDDEN) == replies("zqcanarx")
        assert planted.kg.callers("discount").callers.total == 4  # the hidden ones still count


def test_every_method_of_a_reader_is_screened_or_known_to_hold_no_text():
    plain = {
        "revision",
        "totals",
        "files",
        "dependencies",
        "count_edges",
        "count_provenance",
        "count_symbols",
        "count_calls",
    }
    declared = {name for name in vars(GraphReader) if not name.startswith("_")}
    assert declared - vars(ScreenedReader).keys() == plain


def test_an_alias_lasts_but_cannot_be_worked_out_elsewhere(project, tmp_path, monkeypatch):
    project.write({".aiignore": "a.py\n", "a.py": "def payroll(): ...\n"})

    def alias():
        with Workspace.open(project.root) as kg, called_by(MODEL):
            return re.findall(r"hidden_\w+", kg.outline("a.py").text())[0]

    first = alias()
    assert alias() == first
    monkeypatch.setenv("KG_HOME", str(tmp_path / "elsewhere"))
    assert alias() != first


def hidden_paths(project):
    with called_by(MODEL), project.kg._reading(None) as [reader]:
        return {path for path in reader.files() if reader.hides(path)}


@pytest.mark.parametrize("seed", range(3))
def test_patterns_mean_what_they_mean_to_git(project, seed):
    draw, names = random.Random(seed), ["a", "b", "ab"]
    paths = [
        "/".join(each) + end
        for n in (1, 2, 3)
        for each in itertools.product(names, repeat=n)
        for end in (".x", ".y")
    ]
    project.write(dict.fromkeys(paths, ""))
    pieces = [*names, "*", "**", "a*", "?", "[ab]", "*.x", "a.x", "b.*"]

    def pattern():
        body = "/".join(draw.choices(pieces, k=draw.choice([1, 1, 2, 3])))
        return (
            draw.choice(["", "", "!"]) + draw.choice(["", "", "/"]) + body + draw.choice(["", "", "/", " "])
        )

    for _ in range(12):
        texts = {folder: "\n".join(pattern() for _ in range(3)) for folder in ("", "a/")}
        project.write({f"{folder}.aiignore": text for folder, text in texts.items()})
        listed = project.git("ls-files", "--others", "--ignored", "--exclude-per-directory=.aiignore")
        assert hidden_paths(project) == set(listed.split()), texts


def test_rules_hold_however_they_were_saved_and_even_if_git_ignores_them(project):
    project.write({"a.py": "", "b c.py": "", "d.py": "", ".gitignore": ".aiignore\n"})
    for saved in ("a.py\nb c.py", "\ufeffa.py\r\n\r\n# note\r\nb c.py  \r\n", "a.py\rb c.py\r"):
        assert hidden_paths(project.write({".aiignore": saved})) == {"a.py", "b c.py"}
    project.write({".aiignore": "a.py\n".encode("utf-16")})
    with pytest.raises(Refused, match="Nothing is shown"):
        hidden_paths(project)
    assert project.kg.status().totals.files


def test_the_rules_of_a_commit_hold_for_it_after_they_are_gone(project):
    commit = project.write({".aiignore": "a.py\n", "a.py": f"X = '{HIDDEN}'\n"}).commit()
    project.write({".aiignore": None})
    with called_by(MODEL):
        assert HIDDEN in project.kg.source("a.py").source
        with pytest.raises(KgError):
            project.kg.perform("source", {"symbol": "a.py", "at": commit})
