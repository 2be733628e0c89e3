"""What the engine and its worker send each other, as MessagePack frames on the worker's standard streams."""

from typing import IO, Any

import msgspec
from msgspec import Struct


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


def send(stream: IO[bytes], message: Struct) -> None:
    data = msgspec.msgpack.encode(message)
    stream.writelines([len(data).to_bytes(8), data])
    stream.flush()


def receive(stream: IO[bytes]) -> Message:
    message: Message = msgspec.msgpack.decode(next_frame(stream), type=Message)
    return message


def next_frame(stream: IO[bytes]) -> bytes:
    size = int.from_bytes(stream.read(8))
    data = stream.read(size)
    if not data or len(data) < size:
        raise EOFError
    return data


def timeout_message(seconds: float) -> str:
    return f"The query did not finish in {seconds:g} s. Narrow it, bound its paths or raise the timeout."
