"""docs/limits.md states the code's limits, and input far past each is refused under a cap on memory."""

import http.client
import json
import pkgutil
import re
import resource
import socket
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path
from unittest import mock
from urllib.parse import urlsplit

import msgspec.inspect
import pytest
from past_limits import CASES, CLIENT, MEMORY_BYTES, attempted
from support import KG, wait_until

from kg import Workspace  # noqa: F401  it declares the operations
from kg.api.http import MAX_CONNECTIONS
from kg.model.caller import called_by
from kg.model.errors import BadInput
from kg.model.operation import OPERATIONS

# For each row, where its numbers are: `module:NAME`, the bound of `operation.argument`, or its `=default`.
SOURCES = {
    "A name, path, revision or question": "callers.symbol",
    "A goal": "context.goal",
    "`limit` of a list": "callers.limit",
    "Calls in `kg parallel`": "parallel.calls",
    "A reply over MCP, and each field's over `kg serve`": "api.session:MAX_REPLY_BYTES",
    "Any other reply": "workspace.revisions:MAX_REPLY_BYTES",
    "A file that is read": "repo.snapshot:MAX_FILE_BYTES",
    "A file that is hashed": "repo.snapshot:MAX_HASHED_BYTES",
    "Average line of a larger source file": "ingest.syntax.extract.extraction:_MINIFIED_LINE,_MINIFIED_BYTES",
    "Parsing a file": "ingest.workers.pool:FILE_SECONDS",
    "`.kg/config.toml`": "repo.settings:MAX_BYTES,MAX_PATTERNS,MAX_PATTERN_LENGTH",
    "A dotted key in TOML": "model.toml:MAX_KEY_PARTS",
    "`.aiignore`": "repo.snapshot:MAX_FILE_BYTES",
    "A design file, with aliases expanded": "ingest.design.yaml_reader:MAX_BYTES,MAX_VALUES,MAX_DEPTH",
    "A path or pattern in a design file": "model.design:MAX_PATH_LENGTH",
    "Errors of a design file": "ingest.design.parse:MAX_DIAGNOSTICS ingest.design.yaml_reader:MAX_SYNTAX_ERRORS",
    "Entries in `.kg/executors.yaml`": "actions.verification.executors:_MAX_EXECUTORS",
    "A symbol's name": "ingest.syntax.extract.reader:MAX_NAME",
    "One git command": "repo.git:MAX_SECONDS,MAX_OUTPUT_BYTES",
    "A Cypher or SPARQL query": "store.cypher.limits:QUERY_CHARACTERS",
    "Its time": "=cypher.timeout =sparql.timeout cypher.timeout",
    "Its memory, beyond the graph": "store.cypher.limits:QUERY_MEMORY_BYTES",
    "Its result": "store.cypher.limits:RESULT_BYTES",
    "Cypher's parameters": "store.cypher.limits:PARAMETER_BYTES",
    "Nesting of Cypher's brackets, parameters and results": "store.cypher.limits:NESTING",
    "Paths of `allShortestPaths` between two nodes": "store.cypher.shortest:_PATHS_A_PAIR",
    "Loading a revision for Cypher": "store.cypher.limits:BUILD_SECONDS",
    "A design rule in Cypher": "workspace.revisions:_RULE_SECONDS,_RULE_ROWS",
    "A GraphQL query": "api.graphql.documents:MAX_CHARACTERS,MAX_TOKENS,MAX_DEPTH,MAX_ALIASES",
    "A GraphQL page": "api.graphql.paging:MAX_PAGE",
    "A GraphQL request": "api.graphql.request:Limits",
    "A search pattern": "grep.pattern",
    "A search's time": "=grep.timeout =match.timeout grep.timeout",
    "Hits that are counted": "answers.search.code:_COUNTED",
    "Text that a server keeps in memory for searches": "store.sqlite.database:_KEPT_TEXT_BYTES",
    "A SCIP index, JSON facts, a coverage report or a SARIF log": "actions.providers:_MAX_BYTES",
    "Lines in coverage.py's data, counted for each test that ran them": "ingest.providers.coverage.formats:MAX_HITS",
    "Results in a SARIF log": "actions.problems.sarif_format:MAX_RESULTS",
    "Findings of one producer": "actions.problems.publishing:MAX_FINDINGS",
    "Findings in `kg problems publish`": "problems_publish.findings",
    "A finding's message": "answers.problems.identity:_MAX_MESSAGE",
    "A JUnit report": "actions.verification.junit:MAX_BYTES,_MAX_DEPTH",
    "A folder of documents": "actions.documents:MAX_FILES,MAX_BYTES",
    "One of those documents": "repo.snapshot:MAX_FILE_BYTES",
    "Scenarios for `kg eval`": "ingest.scenarios:MAX_SCENARIOS,MAX_BYTES",
    "A file that is read or written": "repo.tree:MAX_BYTES actions.changes.text:MAX_LINES",
    "Its path": "repo.tree:_MAX_PATH,_MAX_DEPTH",
    "Edits of one file in a call": "file_edit.edits",
    "Places that one edit replaces": "actions.changes.text:MAX_REPLACEMENTS",
    "A change set": "actions.changes.draft:MAX_FILES,MAX_SET_BYTES",
    "Pending change sets": "actions.changes.ledger:MAX_PENDING",
    "Change sets that can be undone": "actions.changes.ledger:KEPT",
    "Files that are checked after an edit": "actions.changes.diagnostics:MAX_CHANGED,MAX_USERS",
    "That check's time": "actions.changes.diagnostics:SERVER_SECONDS",
    "An image or audio that is returned": "actions.changes.reading:MAX_MEDIA_BYTES",
    "Facts that are not retired": "actions.facts:MAX_FACTS",
    "Clients' claims of evidence at one revision": "actions.verification.ledger:MAX_CLAIMS",
    "Places in which clients claim problems": "actions.problems.publishing:MAX_CLAIMED_PLACES",
    "Clients' proposals to hide problems that no person has accepted": "actions.problems.suppressing:MAX_OF_CLIENTS",
    "A review": "plan_submit.submission.findings actions.plans.reviews:_MAX_PROSE_BYTES",
    "Open tasks of a reconciliation": "actions.plans.reconciling:MAX_OPEN_TASKS",
    "Pending requests to run a program": "actions.trust:_MAX_PENDING",
    "Revisions in the local history": "store.sqlite.pruning:KEPT_REVISIONS",
    "Revisions in Neo4j": "=store_prune.days",
    "A command that a person approves": "repo.command:_MAX_SHOWN",
    "`kg run`": "=run.timeout run.timeout",
    "A check": "actions.verification.checks:DEFAULT_SECONDS verify.timeout",
    "A check's output": "actions.verification.running:_MAX_OUTPUT_BYTES",
    "Any other program": "repo.runner:SECONDS,OUTPUT_BYTES",
    "A document for a language server": "ingest.lsp.client:MAX_DOCUMENT_BYTES",
    "A language server's message": "ingest.lsp.connection:MAX_MESSAGE_BYTES",
    "A language server's answer": "ingest.lsp.client:patience",
    "A language server's loading": "ingest.lsp.client:LOADING_PATIENCE",
    "An idle language server": "ingest.lsp.pool:IDLE_SECONDS",
    "Files in `kg problems refresh`": "workspace.problems:_MAX_ASKED",
    "An MCP message on standard input": "api.pipes:MAX_MESSAGE_BYTES",
    "A request to `/mcp`": "api.mcp.endpoint:DEFAULT_MAX_REQUEST_BODY_SIZE",
    "A request to `/graphql`": "api.graphql.routes:MAX_BODY_BYTES",
    "A request to OAuth's endpoints": "api.oauth.routes:_MAX_BODY_BYTES",
    "Open connections": "api.http:MAX_CONNECTIONS",
    "GraphQL subscriptions": "api.graphql.routes:MAX_SUBSCRIBERS",
    "Running MCP tasks": "api.mcp.tasks:MAX_RUNNING_FOR_CLIENT,MAX_RUNNING",
    "Ended MCP tasks": "api.mcp.tasks:MAX_KEPT_FOR_CLIENT,MAX_KEPT",
    "OAuth clients that are not approved": "api.oauth.grants:MAX_UNAPPROVED",
    "OAuth grants": "api.oauth.grants:MAX_GRANTS",
    "For another process that is indexing": "store.sqlite.database:WRITER_WAIT_SECONDS",
    "For another process that is writing records": "store.records:_WAIT_SECONDS",
    "For another process that is writing files": "repo.journal:_WAIT_SECONDS",
    "For Neo4j, when it answers neither a request nor a new connection": "store.neo4j.server:SILENT_SECONDS",
    "Retries of Neo4j's transient errors": "store.neo4j.server:RETRY_SECONDS",
}
UNITS = {"": 1, "kB": 10**3, "MB": 10**6, "MiB": 2**20, "GiB": 2**30}


def values_of(source):
    module, _, names = source.partition(":")
    if names:
        for value in (pkgutil.resolve_name(f"kg.{module}:{name}") for name in names.split(",")):
            value = value() if callable(value) else value
            yield from value if isinstance(value, tuple) else [value]
        return
    operation, argument, *fields = source.lstrip("=").split(".")
    [parameter] = [each for each in OPERATIONS[operation].parameters if each.name == argument]
    kind = bare(msgspec.inspect.type_info(parameter.annotation))
    for name in fields:
        [kind] = [bare(each.type) for each in kind.fields if each.name == name]
    yield parameter.default if source[0] == "=" else getattr(kind, "max_length", None) or kind.le


def bare(kind):
    """Without its description, and not optional."""
    if isinstance(kind, msgspec.inspect.UnionType):
        return bare(kind.types[0])
    return bare(kind.type) if isinstance(kind, msgspec.inspect.Metadata) else kind


def test_the_page_states_the_limits_of_the_code(monkeypatch):
    monkeypatch.delenv("KG_SERVER_TIMEOUT", raising=False)
    page = (Path(__file__).parents[1] / "docs/limits.md").read_text()
    stated = {
        what: [
            int(number.replace(",", "")) * UNITS[unit]
            for number, unit in re.findall(rf"(\d+(?:,\d{{3}})*) ?({'|'.join(reversed(UNITS))})", limit)
        ]
        for what, limit in re.findall(r"(?m)^\| (?!What )(.+?) \| (.+?) \| .+ \|$", page)
    }
    assert stated == {
        what: [value for source in sources.split() for value in values_of(source)]
        for what, sources in SOURCES.items()
    }


def test_every_bound_of_an_argument_holds():
    tried = 0
    for operation in OPERATIONS.values():
        for parameter in operation.parameters:
            kind = bare(msgspec.inspect.type_info(parameter.annotation))
            if bound := getattr(kind, "max_length", None):
                past = ("a" if isinstance(kind, msgspec.inspect.StrType) else ["a"]) * (bound + 1)
            elif bound := getattr(kind, "le", None):
                past = bound + 1
            else:
                continue
            others = {each.name: "a" for each in operation.parameters if each.required and each != parameter}
            with pytest.raises(BadInput, match=f"Bad argument '{parameter.name}': Expected") as refusal:
                operation.checked({parameter.name: past} | others)
            assert len(str(refusal.value)) < 200
            tried += 1
    assert tried > 300


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    found, errors = attempted(tmp_path_factory.mktemp("limits"))
    assert errors == ""
    return found


def test_input_far_past_a_limit_is_refused_by_name_and_changes_nothing(outcomes):
    wrong = {
        name: outcome
        for name, (expected, _) in CASES.items()
        if expected not in (outcome := outcomes[name])["said"]
        or len(outcome["said"]) > 2000
        or not outcome["is_intact"]
    }
    assert wrong == {}


def capped(project, *words):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))

    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([*KG, *words], cwd=project.root, preexec_fn=cap, **pipes)


def test_an_mcp_message_past_the_limit_is_answered_and_the_server_goes_on(folder):
    def reply(start, megabytes, end):
        server.stdin.writelines([start, *[b"a" * 2**20] * megabytes, end + b"\n"])
        server.stdin.flush()
        return json.loads(server.stdout.readline())

    with capped(folder, "mcp") as server:
        replies = [
            reply(b'{"jsonrpc": "2.0", "id": 7, "method": "ping", "params": {"a": "', 450, b'"}}'),
            reply(b'{"method":"ping","params":{"id":1,"a":"', 65, b'"},"jsonrpc":"2.0","id":"x-8"}'),
        ]
        assert reply(b'{"jsonrpc": "2.0", "id": 9, "method": "ping"', 0, b"}")["result"] == {}
        assert server.communicate()[1] == b""
    said = "The message is over the limit of 64 MiB."
    assert [(each["id"], each["error"]["message"]) for each in replies] == [(7, said), ("x-8", said)]


def test_a_connection_past_the_limit_is_refused_until_another_ends(folder):
    def status():
        with closing(http.client.HTTPConnection(address.netloc, timeout=60)) as connection:
            connection.request("GET", "/graphql")
            return connection.getresponse().status

    with folder.serving() as announced, ExitStack() as held:
        address = urlsplit(announced["url"])
        for _ in range(MAX_CONNECTIONS):
            last = held.enter_context(socket.create_connection((address.hostname, address.port)))
        wait_until(lambda: status() == 503)
        last.close()
        wait_until(lambda: status() == 401)


def test_a_request_past_the_limit_is_refused_before_it_ends(folder):
    with capped(folder, "serve", "--port", "0", "--json") as server:
        try:
            announced = json.loads(server.stdout.readline())
            for path, limit in {"/mcp": 4 << 20, "/graphql": 10**6, "/token": 16_000}.items():
                connection = http.client.HTTPConnection(urlsplit(announced["url"]).netloc, timeout=60)
                headers = {"Authorization": f"Bearer {announced['token']}", "Content-Length": str(10**12)}
                connection.request("POST", path, b" " * (limit + 1), headers)
                with connection.getresponse() as response:
                    assert (response.status, f"{limit:,} bytes" in response.read().decode()) == (413, True)
                connection.close()
        finally:
            server.terminate()
        assert b"Traceback" not in server.communicate()[1]


def test_a_subscription_past_the_limit_is_refused(folder):
    code = "import kg.api.cli, kg.api.graphql.routes as r; r.MAX_SUBSCRIBERS = 0; kg.api.cli.main()"
    with mock.patch("support.KG", [KG[0], "-P", "-c", code]), folder.serving() as announced:
        connection = http.client.HTTPConnection(urlsplit(announced["url"]).netloc, timeout=60)
        headers = {"Authorization": f"Bearer {announced['token']}", "Accept": "text/event-stream"}
        connection.request(
            "POST", "/graphql", '{"query": "subscription { revisions { __typename } }"}', headers
        )
        with closing(connection), connection.getresponse() as response:
            assert (response.status, b"0 subscriptions, which is the limit" in response.read()) == (503, True)


def test_many_wildcards_in_a_rule_do_not_stall_a_model(folder):
    near, covered = "a" * 80 + ".py", "é/" + "a" * 80 + "b.py"
    folder.write({".aiignore": "*a" * 30 + "*b.py\n", near: "word", covered: "word"})
    with called_by(CLIENT):
        found = folder.kg.grep("word").text()
    assert near in found and covered not in found
