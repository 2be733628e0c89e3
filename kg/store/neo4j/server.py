"""The connection to Neo4j: routing, bookmarks, retries, and errors in our words."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import neo4j
from neo4j import exceptions

from kg.model.errors import KgError, Refused
from kg.store.neo4j.address import Address

T = TypeVar("T")
Transaction = neo4j.ManagedTransaction

RETRY_SECONDS = 30.0
_CONNECT_SECONDS = 5.0

logging.getLogger("neo4j").addHandler(logging.NullHandler())  # the driver would print each retry


class Server:
    """Threads may share one. Each read sees all that this connection has read or written before."""

    def __init__(self, address: Address) -> None:
        self.address = address
        user = os.environ.get("NEO4J_USERNAME") or os.environ.get("NEO4J_USER") or "neo4j"
        password = os.environ.get("NEO4J_PASSWORD")
        self._driver = neo4j.GraphDatabase.driver(
            address.server,
            auth=(user, password) if password else None,
            connection_timeout=_CONNECT_SECONDS,
            max_transaction_retry_time=RETRY_SECONDS,
            initial_retry_delay=0.1,
            notifications_min_severity="OFF",
            telemetry_disabled=True,
        )
        self._was_reached = False

    def close(self) -> None:
        self._driver.close()

    def read(self, query: str, **parameters: Any) -> list[Any]:
        with self._explained():
            return self._driver.execute_query(
                query, parameters, neo4j.RoutingControl.READ, self.address.database, result_transformer_=list
            )

    def write(self, query: str, **parameters: Any) -> list[Any]:
        return self.writing(lambda transaction: list(transaction.run(query, parameters)))

    def reading(self, work: Callable[[Transaction], T]) -> T:
        """The server refuses a write in it. It is run again after a transient error."""
        with self._session() as session:
            return session.execute_read(work)

    def writing(self, work: Callable[[Transaction], T]) -> T:
        """One transaction, which is run again after a transient error."""

        def attempt(transaction: Transaction) -> T:
            try:
                return work(transaction)
            except exceptions.TransientError as error:
                if "Memory" in error.code:  # trying again would take as long, and end the same way
                    raise Refused(
                        "Neo4j lacks the memory to store this revision in one transaction. Raise"
                        " server.memory.heap.max_size. Nothing that readers see has changed."
                    ) from None
                raise

        with self._session() as session:
            return session.execute_write(attempt)

    @contextmanager
    def _session(self) -> Iterator[neo4j.Session]:
        bookmarks = self._driver.execute_query_bookmark_manager
        with (
            self._explained(),
            self._driver.session(database=self.address.database, bookmark_manager=bookmarks) as session,
        ):
            yield session

    @contextmanager
    def _explained(self) -> Iterator[None]:
        server = self.address.server
        try:
            if not self._was_reached:  # a wrong address is not worth the retries
                self._driver.verify_connectivity()
                self._was_reached = True
            yield
        except exceptions.AuthError:
            raise Refused(
                f"Neo4j at {server} refused the credentials. Set NEO4J_USERNAME and NEO4J_PASSWORD."
            ) from None
        except exceptions.Neo4jError as error:
            raise KgError(f"Neo4j at {server}: {error.message}") from None
        except (exceptions.DriverError, OSError, ValueError) as error:
            self._was_reached = False
            raise KgError(f"Cannot reach Neo4j at {server}: {str(error).splitlines()[0]}") from None
