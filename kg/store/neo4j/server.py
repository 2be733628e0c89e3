"""The connection to Neo4j: routing, bookmarks, retries, and errors in our words."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager, suppress
from contextvars import copy_context
from typing import Any, TypeVar

import neo4j
from neo4j import exceptions

from kg.model.errors import Cancelled, KgError, Refused
from kg.store.neo4j.address import Address

T = TypeVar("T")
Transaction = neo4j.ManagedTransaction

RETRY_SECONDS = 30.0
SILENT_SECONDS = 30.0  # for which a server may answer neither a request nor a new connection
_CONNECT_SECONDS = 5.0

logging.getLogger("neo4j").addHandler(logging.NullHandler())  # the driver would print each retry


class Server:
    """Threads may share one. Each read sees all that this connection has read or written before."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager()
        self._driver = _driver_of(address)
        self._was_reached = False

    def close(self) -> None:
        self._driver.close()

    def read(self, query: str, **parameters: Any) -> list[Any]:
        return self._watched(
            lambda driver: driver.execute_query(
                query,
                parameters,
                neo4j.RoutingControl.READ,
                self.address.database,
                bookmark_manager_=self._bookmarks,
                result_transformer_=list,
            )
        )

    def write(self, query: str, **parameters: Any) -> list[Any]:
        return self.writing(lambda transaction: list(transaction.run(query, parameters)))

    def reading(self, work: Callable[[Transaction], T]) -> T:
        """The server refuses a write in it. It is run again after a transient error."""
        return self._in_session(lambda session: session.execute_read(work))

    def writing(self, work: Callable[[Transaction], T]) -> T:
        """One transaction, which is run again after a transient error."""
        is_over = threading.Event()

        def attempt(transaction: Transaction) -> T:
            try:
                done = work(transaction)
            except exceptions.TransientError as error:
                if "Memory" in error.code:  # trying again would take as long, and end the same way
                    raise Refused(
                        "Neo4j lacks the memory to store this revision in one transaction. Raise"
                        " server.memory.heap.max_size. Nothing that readers see has changed."
                    ) from None
                raise
            if is_over.is_set():  # the caller has been told that it failed
                raise Cancelled("The transaction was given up.")
            return done

        try:
            return self._in_session(lambda session: session.execute_write(attempt))
        finally:
            is_over.set()

    def _in_session(self, use: Callable[[neo4j.Session], T]) -> T:
        def request(driver: neo4j.Driver) -> T:
            with driver.session(database=self.address.database, bookmark_manager=self._bookmarks) as session:
                return use(session)

        return self._watched(request)

    def _watched(self, request: Callable[[neo4j.Driver], T]) -> T:
        """A request may take any time, while the server still answers others.

        The driver has no setting for this: it waits for as long as the server once told it to, or for ever.
        """
        driver = self._driver

        def explained() -> T:
            with self._explained(driver):
                return request(driver)

        outcome, heard = _started(explained), time.monotonic()
        while not wait([outcome], SILENT_SECONDS / 6).done:
            greeting = _started(self._greet)
            left = heard + SILENT_SECONDS - time.monotonic()
            either: list[Future[Any]] = [outcome, greeting]
            wait(either, max(left, 0), FIRST_COMPLETED)
            if greeting.done() and greeting.result():
                heard = time.monotonic()
            elif not outcome.done() and time.monotonic() >= heard + SILENT_SECONDS:
                # The other connections in its pool are as dead.
                self._driver, self._was_reached = _driver_of(self.address), False
                outcome.add_done_callback(lambda _: driver.close())
                raise KgError(
                    f"Cannot reach Neo4j at {self.address.server}: it has been silent for"
                    f" {SILENT_SECONDS:g} s, which is the limit."
                )
        return outcome.result()

    def _greet(self) -> bool:
        with suppress(exceptions.DriverError, OSError, ValueError):
            with _driver_of(self.address) as driver, suppress(exceptions.Neo4jError):  # an answer too
                driver.verify_connectivity()
            return True
        return False

    @contextmanager
    def _explained(self, driver: neo4j.Driver) -> Iterator[None]:
        server = self.address.server
        try:
            if not self._was_reached:  # a wrong address is not worth the retries
                driver.verify_connectivity()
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
            cause = str(error).partition("\n")[0] or type(error).__name__
            raise KgError(f"Cannot reach Neo4j at {server}: {cause}") from None


def _driver_of(address: Address) -> neo4j.Driver:
    user = os.environ.get("NEO4J_USERNAME") or os.environ.get("NEO4J_USER") or "neo4j"
    password = os.environ.get("NEO4J_PASSWORD")
    return neo4j.GraphDatabase.driver(
        address.server,
        auth=(user, password) if password else None,
        connection_timeout=_CONNECT_SECONDS,
        max_transaction_retry_time=RETRY_SECONDS,
        initial_retry_delay=0.1,
        notifications_min_severity="OFF",
        telemetry_disabled=True,
    )


def _started(work: Callable[[], T]) -> Future[T]:
    """An executor's thread would keep the process from ending."""
    outcome = Future[T]()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
    return outcome
