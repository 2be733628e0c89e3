"""Times every operation through the CLI, MCP and GraphQL, and prints a Markdown table, the slowest first.

python bench/interfaces.py TREE [--state DIR] [--only REGEX] [--skip REGEX] [--seconds S] [--seed N]

It works on a copy of TREE, to which it adds an inferred design and an edit. Before each question the edit changes,
and the servers index it. So a first call has nothing that was worked out for its revision, and the median is of the
later calls, each about another symbol. Memory is that of the MCP server with its workers, and what the row added.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

from cases import CASES, COMMANDS, MCP_CLIENT, UNTIMED, Stage
from graphql import get_named_type, is_leaf_type, is_object_type
from graphql_load import QUERIES, Client

from kg.api.cli import _commands
from kg.api.graphql.schema import schema
from kg.api.graphql.types import camel
from kg.model.caller import Caller
from kg.model.errors import KgError
from kg.model.operation import OPERATIONS
from tools import McpClient, megabytes

KG = [sys.executable, "-P", "-m", "kg"]
MOST_CALLS = 9


class Failed(Exception):
    pass


def forgotten():
    known = {name.partition(":")[0] for name in CASES} | {*COMMANDS, *" ".join(UNTIMED.values()).split()}
    others = _commands().keys() - {each.command for each in OPERATIONS.values()}
    return sorted({*OPERATIONS, *others} - known)


def command_line(operation, arguments):
    def word(value):
        return json.dumps(value) if isinstance(value, dict) else str(value)

    options, positional = [], []
    for each in operation.parameters:
        if (value := arguments.get(each.name)) is None:
            continue
        flag, values = "--" + each.name.replace("_", "-"), value if isinstance(value, list) else [value]
        if each.name == "parameters":
            options += [f"--param={name}={json.dumps(one)}" for name, one in value.items()]
        elif value is True:
            options.append(flag)
        elif each.positional:
            positional += map(word, values)
        else:
            options += [f"{flag}={word(one)}" for one in values]
    return [*operation.command.split(), *options, *["--"] * bool(positional), *positional]


def selection(type, depth):
    """Every field that needs no argument."""
    parts = []
    for name, field in type.fields.items():
        inner = get_named_type(field.type)
        if is_leaf_type(inner):
            parts.append(name)
        elif depth and is_object_type(inner):
            parts.append(f"{name} {selection(inner, depth - 1)}")
    return "{" + " ".join(parts or ["__typename"]) + "}"


def graphql_query(operation, arguments):
    root = schema().query_type if operation.effect == "reads" else schema().mutation_type
    field, variables = root.fields[camel(operation.name)], {camel(k): v for k, v in arguments.items()}
    declared = ", ".join(f"${name}: {field.args[name].type}" for name in variables)
    passed = ", ".join(f"{name}: ${name}" for name in variables)
    body = selection(get_named_type(field.type), 5)
    query = f"{root.name.lower()}({declared}) {{ {camel(operation.name)}({passed}) {body} }}"
    return query.replace("()", ""), variables


def walks():
    """Queries of `graph`: a page of each kind of node, and some steps from one."""
    fields = get_named_type(schema().query_type.fields["graph"].type).fields
    pages = {
        name: f"{{ graph {{ {name}(first: 50) {{ totalCount nodes {{ ref }} }} }} }}"
        for name, field in fields.items()
        if "first" in field.args
    }
    return pages | {name: query for name, query in QUERIES.items() if "graph {" in query}


class Bench:
    def __init__(self, stage, seconds, closing):
        self.stage, self.seconds, self.rows, self.failures = stage, seconds, [], []
        self.name, self.serve = "kg", ["mcp", "--allow-write", "--tools", "all"]  # for McpClient
        started = time.perf_counter()
        self.mcp = McpClient(self)
        closing.callback(self.mcp.close)
        self.mcp.call("index_repository", {})
        middle = time.perf_counter()
        self.http = self.start(["serve", "--allow-write", "--port", "0", "--json"], stdout=subprocess.PIPE)
        closing.callback(self.http.terminate)
        self.server = json.loads(self.http.stdout.readline())
        self.server["token"] = self.server["operator_token"]
        self.ask_graphql("{ index { revision { id } } }", {})
        self.starts = middle - started, time.perf_counter() - middle

    def start(self, arguments, **streams):
        return subprocess.Popen([*KG, *arguments], cwd=self.stage.tree, **streams)

    def ask_cli(self, arguments):
        process = self.start(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        if error := process.communicate()[1]:  # status 1 alone is an answer, such as a failed check
            raise Failed(error.decode())

    def ask_mcp(self, tool, arguments):
        result = self.mcp.request("tools/call", {"name": tool, "arguments": arguments})
        if result["isError"]:
            raise Failed(result["content"][0]["text"])

    def ask_graphql(self, query, variables):
        try:
            Client(self.server).ask(query, variables)
        except ValueError as error:
            raise Failed(error) from None

    def settle(self):
        self.ask_mcp("index_repository", {})
        self.ask_graphql("{ index { revision { id } } }", {})

    def times(self, name, prepare, least):
        """`prepare` gives the call to time."""
        found, started = [], time.perf_counter()
        self.stage.who = MCP_CLIENT if name.endswith("(MCP)") else Caller()
        for sample in self.stage.samples[:MOST_CALLS]:
            spent = time.perf_counter() - started
            if spent > self.seconds and (len(found) >= least or spent > 10 * self.seconds):
                break
            self.stage.sample = sample
            try:
                call, before = prepare(), time.perf_counter()
                call()
            except (Failed, KgError) as error:
                self.failures.append(f"{name}: {' '.join(str(error).split())[:200]}")
                break
            found.append((time.perf_counter() - before) * 1000)
        return found

    def row(self, name, cli=None, mcp=None, graphql=None):
        before = megabytes(self.mcp.process.pid)
        times = [
            self.times(f"{name} ({surface})", prepare, least) if prepare else []
            for surface, prepare, least in [("MCP", mcp, 2), ("GraphQL", graphql, 2), ("CLI", cli, 1)]
        ]
        cells = [median(times[2]) if times[2] else None]
        for each in times[:2]:
            cells += [each[0] if each else None, median(each[1:]) if each[1:] else None]
        after = megabytes(self.mcp.process.pid)
        self.rows.append((name, cells, f"{after:,.0f} ({after - before:+,.0f})" if mcp else ""))
        print(line_of(*self.rows[-1]), file=sys.stderr, flush=True)

    def operation(self, name):
        def arguments():
            given = CASES[name](self.stage)
            self.settle()  # what it wrote is indexed untimed
            return given

        operation = OPERATIONS[name.partition(":")[0]]
        if operation.effect == "reads":
            self.stage.edit()
        has_tool = operation.tool and not operation.operator
        self.row(
            name,
            lambda: partial(self.ask_cli, command_line(operation, arguments())),
            has_tool and (lambda: partial(self.ask_mcp, operation.tool, arguments())),
            lambda: partial(self.ask_graphql, *graphql_query(operation, arguments())),
        )

    def walk(self, name, query):
        def prepare():
            sample = self.stage.sample
            return partial(self.ask_graphql, query, {"symbol": sample.ref, "file": sample.path})

        self.row(name, graphql=prepare)

    def run(self, wanted):
        for name, arguments in COMMANDS.items():
            if wanted(name):
                self.row(name, partial(partial, self.ask_cli, [*name.split(), *arguments]))
        self.settle()
        for name, query in walks().items():
            if wanted(f"graph: {name}"):
                self.walk(f"graph: {name}", query)
        for name in filter(wanted, CASES):
            self.operation(name)

    def report(self):
        print(
            "| ms | CLI | MCP, first | median | GraphQL, first | median | MCP, MB |\n|---" + "|--:" * 6 + "|"
        )
        for row in sorted(self.rows, key=lambda row: -max((each or 0) for each in row[1])):
            print(line_of(*row))
        sizes = (megabytes(each.pid) for each in (self.mcp.process, self.http))
        print()
        for name, seconds, size in zip(("mcp", "serve"), self.starts, sizes, strict=True):
            print(
                f"- `kg {name}`: {seconds:.2f} s from start to first answer, and {size:,.0f} MB at the end."
            )
        for reason, names in UNTIMED.items():
            print(f"- Not in the table ({reason}): {', '.join(names.split())}.")
        for failure in self.failures:
            print(f"- Failed: {failure}")


def line_of(name, cells, memory):
    figures = ("" if each is None else f"{each:,.{int(each < 10)}f}" for each in cells)
    return f"| {name} | {' | '.join(figures)} | {memory} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tree", type=Path, help="a git repository; its last commit is used")
    parser.add_argument("--state", type=Path, help="keeps the copy and its index, for the next run")
    parser.add_argument("--only", default="", metavar="REGEX", help="the rows to time")
    parser.add_argument("--skip", default="$^", metavar="REGEX", help="the rows to leave out")
    parser.add_argument("--seconds", type=float, default=0.25, help="after which a call is not repeated")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if names := forgotten():
        sys.exit(f"bench/cases.py has neither arguments nor a reason for: {', '.join(names)}")
    with ExitStack() as closing:
        state = (options.state or Path(closing.enter_context(tempfile.TemporaryDirectory()))).resolve()
        if not (state / "tree").exists():
            subprocess.run(["git", "clone", "-q", options.tree, state / "tree"], check=True)
        os.environ["KG_HOME"] = str(state / "home")
        for records in state.glob("home/repositories/*/records.db*"):
            records.unlink()
        stage = Stage(state / "tree", options.seed)
        closing.callback(stage.kg.close)
        bench = Bench(stage, options.seconds, closing)
        bench.run(lambda name: re.search(options.only, name) and not re.search(options.skip, name))
        bench.report()
    sys.exit(bool(bench.failures))


if __name__ == "__main__":
    main()
