"""A real Neo4j, which `.ci/with-neo4j` starts. Tests share it, each under repository names of its own."""

import os
import socket
import threading
import uuid
from contextlib import closing, suppress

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


class Flaky:
    """A proxy to the server that drops a connection each time that `every` bytes have been sent to it."""

    def __init__(self, every):
        self.listener, self.every, self.drops = socket.create_server(("127.0.0.1", 0)), every, 0
        self.url = f"bolt://127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with suppress(OSError):
            while True:
                client = self.listener.accept()[0]
                server = socket.create_connection(("127.0.0.1", int(server_url().rpartition(":")[2])))
                for ends in ((client, server, True), (server, client, False)):
                    threading.Thread(target=self.carry, args=ends, daemon=True).start()

    def carry(self, source, target, may_drop):
        sent = 0
        with source, suppress(OSError):
            while data := source.recv(65536):
                sent += len(data)
                if may_drop and sent > self.every and self.drops < 3:
                    self.drops += 1
                    break
                target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)
