"""Many GraphQL clients against one `kg serve`: errors, throughput and latency.

python bench/graphql_load.py REPOSITORY [--clients 50] [--seconds 10]

Each client sends its next request as soon as it has a reply, about a symbol or file picked at random.
"""

import argparse
import json
import random
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

import psutil

from tools import serving

QUERIES = {
    "symbol page": """query($symbol: String!) { graph { node(ref: $symbol) { ... on SymbolNode {
        signature doc source unresolvedCalls component { name }
        callers(first: 20) { totalCount edges { provider precision lines node { ref } } }
        callees(first: 20) { nodes { ref } } } } } }""",
    "three steps": """query($file: String!) { graph { node(ref: $file) { ... on FileNode {
        symbols(first: 10) { nodes { name callers(first: 5) { nodes { ref callers(first: 5) { totalCount nodes { ref } } } } } } } } } }""",
    "callers": "query($symbol: String!) { callers(symbol: $symbol) { callers { total items { symbol { ref } lines } } } }",
    "find": "query($name: String!) { find(text: $name) { results { items { ref } } } }",
    "search": "query($name: String!) { search(text: $name) { results { items { ref } } } }",
}
SYMBOLS = """query($after: String) { graph { symbols(first: 1000, after: $after) {
    nodes { symbol: ref name file: path } pageInfo { hasNextPage endCursor } } } }"""


class Client:
    def __init__(self, server):
        self.connection = HTTPConnection(urlsplit(server["url"]).netloc, timeout=600)
        self.headers = {"Authorization": f"Bearer {server['token']}", "Content-Type": "application/json"}

    def ask(self, query, variables):
        body = json.dumps({"query": query, "variables": variables}).encode()
        self.connection.request("POST", "/graphql", body, self.headers)
        response = self.connection.getresponse()
        reply = json.load(response)
        if response.status != 200 or "errors" in reply:
            raise ValueError(f"{response.status} {reply['errors'][0]['message']}")
        return reply["data"]


def all_symbols(client):
    found, info = [], {"hasNextPage": True, "endCursor": None}
    while info["hasNextPage"]:
        page = client.ask(SYMBOLS, {"after": info["endCursor"]})["graph"]["symbols"]
        found, info = found + page["nodes"], page["pageInfo"]
    return found


def load(server, queries, symbols, clients, seconds):
    times, errors, end = [], [], time.monotonic() + seconds

    def run(seed):
        client, chance = Client(server), random.Random(seed)
        while (started := time.monotonic()) < end:
            try:
                client.ask(chance.choice(queries), chance.choice(symbols))
                times.append(time.monotonic() - started)
            except (ValueError, OSError, HTTPException) as error:
                errors.append(str(error))
                client = Client(server)

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(run, range(clients)))
    return times, errors


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository")
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=10)
    options = parser.parse_args()
    failures = []
    with serving(options.repository) as (process, server):
        usage = psutil.Process(process.pid)
        symbols = all_symbols(Client(server))
        print(f"{len(symbols):,} symbols, {options.clients} clients, {options.seconds:g} s a row\n")
        print(
            "| Query | Requests | Errors | Requests/s | p50 ms | p95 ms | Server CPU ms a request |\n"
            + "|---" * 7
            + "|"
        )
        for name, queries in [
            *((name, [query]) for name, query in QUERIES.items()),
            ("mixed", list(QUERIES.values())),
        ]:
            Client(server).ask(queries[0], symbols[0])
            started, cpu = time.monotonic(), sum(usage.cpu_times()[:2])
            times, errors = load(server, queries, symbols, options.clients, options.seconds)
            rate, cpu = len(times) / (time.monotonic() - started), sum(usage.cpu_times()[:2]) - cpu
            cuts = statistics.quantiles(times, n=20)
            print(
                f"| {name} | {len(times):,} | {len(errors)} | {rate:.0f} | {cuts[9] * 1000:.0f} | {cuts[18] * 1000:.0f} | {cpu / len(times) * 1000:.1f} |"
            )
            failures += errors
    sys.exit("\n".join(sorted(set(failures))[:10]) or 0)


if __name__ == "__main__":
    main()
