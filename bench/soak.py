"""One server follows many edits of a copy of a Python repository, and is asked after each. Does it grow?

python bench/soak.py TREE [--edits 1000] [--every 100] [--http] [--seed 0]

The server is `kg mcp`, or with --http `kg serve`, which also has GraphQL queries and a subscriber.
It fails if a question does, or if the last graph differs from that of a clean build.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import psutil
from graphql_load import QUERIES, Client
from soak_edits import Editor

from tools import Kg, McpClient, megabytes

CYPHER = "MATCH (a:Symbol {path: $path})<-[:CALLS]-(b) RETURN a.name, count(b) ORDER BY a.name LIMIT 10"
SUBSCRIPTION = "subscription { revisions { revision { id } totals { files symbols } } }"


class HttpClient(McpClient):
    """The same tools over HTTP, with a subscriber that counts its events."""

    def __init__(self, tool):
        self.tool, self.events = tool, 0
        self.process = tool.start(["serve", "--allow-write", "--port", "0", "--json"], stdout=subprocess.PIPE)
        self.server = json.loads(self.process.stdout.readline())
        threading.Thread(target=self._subscribe, daemon=True).start()

    def graphql(self, query, variables):
        with closing((client := Client(self.server)).connection):
            return client.ask(query, variables)

    def close(self):
        self.process.terminate()
        self.process.wait()

    def _post(self, path, body, accept):
        client = Client(self.server)
        headers = {**client.headers, "Accept": accept, "MCP-Protocol-Version": "2025-11-25"}
        client.connection.request("POST", path, json.dumps(body).encode(), headers)
        return client.connection

    def _subscribe(self):
        connection = self._post("/graphql", {"query": SUBSCRIPTION}, "text/event-stream")
        for line in connection.getresponse():
            self.events += line.startswith(b"event: next")

    def request(self, method, parameters):
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}
        with closing(self._post("/mcp", body, "application/json, text/event-stream")) as connection:
            return json.load(connection.getresponse())["result"]


def ask(client, editor, chance):
    """Two questions. The first is what an agent asks most, and its time includes following the edit."""
    path, _ = editor.pick()
    started = time.perf_counter()
    outline = client.call("file_outline", {"path": path, "json": True})
    waited = time.perf_counter() - started
    symbols = outline["symbols"]["items"]
    symbol = chance.choice(symbols)["ref"] if symbols else path
    name = symbol.rpartition(":")[2]
    questions = [
        (20, "find_callers", {"symbol": symbol}),
        (10, "impact_analysis", {"target": symbol}),
        (10, "impact_analysis", {}),
        (10, "agent_context", {"goal": f"fix {name} after step {editor.number}"}),
        (5, "symbol_context", {"symbol": symbol}),
        (5, "search_everywhere", {"text": name}),
        (5, "search_code", {"pattern": f"step{editor.number}"}),
        (3, "ask_question", {"question": f"who calls {symbol}?"}),
        (1, "graph_cypher", {"query": CYPHER, "parameters": {"path": path}}),
        (8, "drift_status", {}),
        (8, "review_changes", {}),
        (5, "list_problems", {}),
        (8, "graph_diff", {}),
    ]
    client.call(*chance.choices(questions, [each[0] for each in questions])[0][1:])
    if isinstance(client, HttpClient) and symbols:
        client.graphql(chance.choice(list(QUERIES.values())), {"symbol": symbol, "name": name, "file": path})
    return waited


def sample(client, waits):
    """The workers of Cypher and of search leave when idle, so the children's figure goes up and down."""
    server = psutil.Process(client.process.pid)
    own, watches, files = server.memory_info().rss / 1e6, 0, Counter()
    for info in Path(f"/proc/{server.pid}/fdinfo").glob("*"):
        with suppress(FileNotFoundError):
            watches += info.read_text().count("inotify wd:")
    for file in client.tool.state.rglob("*"):
        with suppress(FileNotFoundError):
            if file.is_file():
                files[next((k for k in ("cypher", "stat") if file.name.startswith(k)), file.name)] += (
                    file.stat().st_size / 1e6
                )
    return {
        "Server's memory, MB": own,
        "Its children's, MB": megabytes(server.pid) - own,
        "Children": len(server.children(recursive=True)),
        "Open files": server.num_fds(),
        "Threads": server.num_threads(),
        "Watches": watches,
        "Edit to answer, median, ms": statistics.median(waits) * 1000,
        "Server's CPU time so far, s": sum(server.cpu_times()[:2]),
        "State folder, MB": sum(files.values()),
        **{f"`{name}`, MB": size for name, size in sorted(files.items()) if size > 0.05},
    }


def export(tool):
    command = [tool.binary, "export", "--format", "jsonl"]
    done = subprocess.run(command, cwd=tool.tree, env=tool.environment, stdout=subprocess.PIPE, check=True)
    return done.stdout.splitlines()


def print_table(samples):
    print("| Edits |", " | ".join(f"{edits:,}" for edits in samples), "|\n|---" + "|--:" * len(samples) + "|")
    for row in dict.fromkeys(name for each in samples.values() for name in each):
        values = (each.get(row, 0) for each in samples.values())
        print(
            f"| {row} |", " | ".join(f"{v:,.1f}" if v % 1 and v < 100 else f"{v:,.0f}" for v in values), "|"
        )


def soak(client, options):
    chance = random.Random(options.seed)
    editor, samples, waits = Editor(client.tool.tree, chance, client.call), {}, []
    for edits in range(1, options.edits + 1):
        editor.edit()
        waits.append(ask(client, editor, chance))
        if edits % options.every == 0 or edits == options.edits:
            samples[edits], waits = sample(client, waits), []
            print(edits, *(f"{value:.1f}" for value in samples[edits].values()), file=sys.stderr)
    return samples


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--edits", type=int, default=1000)
    parser.add_argument("--every", type=int, default=100, help="edits between samples")
    parser.add_argument("--http", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--kg", type=Path, default=Path(sys.executable).with_name("kg"))
    parser.add_argument("--keep", type=Path, help="work in this new folder, and leave it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        tool = Kg(options.kg.absolute(), options.tree, (options.keep or Path(scratch)).absolute())
        tool.serve = ("mcp", "--allow-write", "--tools", "all")
        if not (tool.tree / ".kg").exists():
            tool.run(["design", "init", "--infer"])
        with closing(HttpClient(tool) if options.http else McpClient(tool)) as client:
            print_table(soak(client, options))
        if options.http:
            print(f"\nThe subscriber had {client.events:,} events.")
        # The clean build gets the records, since they are in the graph and are no part of what is built.
        followed = export(tool)
        for file in [*tool.state.rglob("graph-*"), *tool.state.rglob("stat-*")]:
            file.rename(tool.home / file.name)
        if different := sorted(set(followed) ^ set(export(tool))):
            sys.exit(f"{len(different):,} rows differ from a clean build, such as {different[0].decode()}")
        print(f"\nAll {len(followed):,} nodes and edges equal those of a clean build.")


if __name__ == "__main__":
    main()
