"""What the engine and its worker send each other."""

from typing import IO, Any

from msgspec import Struct

from kg.store import workers


class Open(Struct, tag=True):
    """The first request. The reply is `Ready`, or `NeedsGraph` to ask for batches."""

    cache_dir: str
    revision: str
    query_memory: int


class Batch(Struct, tag=True):
    statement: str
    rows: list[list[Any]]


class Amend(Struct, tag=True):
    """Batches follow that turn the graph into another revision's."""


class Built(Struct, tag=True):
    """Follows the last batch. The reply is `Ready`."""


class Statement(Struct):
    """A query in kglite's dialect."""

    text: str
    probes: list[str]  # if one has a row, `text` would lose some of its shortest paths
    disabled_passes: list[str]  # of kglite's optimizer
    sort_columns: bool  # Neo4j sorts those of `RETURN *`


class Query(Struct, tag=True):
    statement: Statement
    parameters: dict[str, Any]
    timeout: float
    max_rows: int
    typed: str = ""  # before the rewrite, for errors to quote


class NeedsGraph(Struct, tag=True):
    pass


class Ready(Struct, tag=True):
    pass


class Answer(Struct, tag=True):
    columns: list[str]
    rows: list[list[Any]]
    truncated: bool


class Failure(Struct, tag=True):
    code: str  # of a KgError
    message: str


Message = Open | Amend | Batch | Built | Query | NeedsGraph | Ready | Answer | Failure


def receive(stream: IO[bytes]) -> Message:
    message: Message = workers.receive(stream, Message)
    return message


def timeout_message(seconds: float) -> str:
    return f"The query did not finish in {seconds:g} s. Narrow it, bound its paths or raise the timeout."
