"""A real Neo4j, which `.ci/with-neo4j` starts. Tests share it, each under repository names of its own."""

import os
import uuid
from contextlib import closing

import msgspec
from support import leave_out

from kg import Workspace
from kg.store.neo4j.address import parse_address
from kg.store.neo4j.server import Server


def server_url():
    if url := os.environ.get("KG_TEST_NEO4J"):
        return url
    return leave_out("needs Neo4j, which `make test` starts where there are Java 17 and Maven")


class Store:
    """One repository in it."""

    def __init__(self):
        self.name = "test/" + uuid.uuid4().hex
        self.url = f"{server_url()}/{self.name}"
        self.kg = Workspace.open(store=self.url)
        self.server = Server(parse_address(self.url))

    def close(self):
        self.kg.close()
        self.server.close()

    def plain(self, query, **parameters):
        """As Neo4j Browser would run it."""
        return [list(row) for row in self.server.read(query, name=self.name, **parameters)]


def opened_store():
    with closing(Store()) as store:
        yield store


def whole_graph(workspace, **arguments):
    """As Cypher sees it."""
    queries = ("MATCH (n) RETURN n ORDER BY n.id", "MATCH (a)-[r]->(b) RETURN r ORDER BY a.id, type(r), b.id")
    return [workspace.cypher(query, limit=100_000, timeout=60, **arguments).rows for query in queries]


def without_place(workspace, answer):
    """All of an answer but where it was read."""
    return msgspec.json.decode(msgspec.json.encode(answer).replace(workspace.root.encode(), b"ROOT"))
