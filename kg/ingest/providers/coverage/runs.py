"""One coverage report as it is kept, and the hashes that say which of it still holds."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

import msgspec
from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from kg.ingest.providers.places import Outline
from kg.model.graph import FUNCTIONS, Node
from kg.model.record import Record
from kg.store.records import Records

KEPT_VERSIONS = 3  # of a report of one name, so that a base and a branch each find their own


class Source(Struct, array_like=True):
    sha256: str
    frame: str  # see `frame_of`


class Suite(Struct, array_like=True):
    """The tests of one file."""

    needs: list[str]  # the paths whose frames decide what they run
    tests: dict[str, str]  # the id of each, to the functions that it ran


class Measured(Struct, array_like=True):
    ran: list[int]  # the functions that ran with no test named
    missed: list[str]  # the ids of those that never ran


class CoverageRun(Record):
    KIND: ClassVar[str] = "coverage"
    IN_GRAPH: ClassVar[bool] = True

    name: str
    provider: str
    code: str  # see `code_digest`
    sources: dict[str, Source]
    functions: list[tuple[str, str]]  # the id and hash of each that ran
    measured: dict[str, Measured]
    suites: dict[str, Suite]

    @property
    def group(self) -> str:
        return self.name


def packed(numbers: Iterable[int]) -> str:
    """A set of places in `functions`, as the bits of a hexadecimal number."""
    return f"{sum(1 << number for number in numbers):x}"


def unpacked(bits: str) -> list[int]:
    return [number for number, bit in enumerate(f"{int(bits, 16):b}"[::-1]) if bit == "1"]


def hash_of(node: Node) -> str:
    return f"{node.signature_hash}{node.body_hash}"


def frame_of(outline: Outline) -> str:
    """All of a file that can change what a test runs, apart from the functions that it ran.

    That is its top level, types and constants, and which methods there are, since a new one may override.
    In a test file it is everything, since reports often leave those out.
    """
    return digest_of(
        sorted(
            (node.id, hash_of(node) if outline.file.is_test or node.kind not in FUNCTIONS else "")
            for node in outline.nodes
            if outline.file.is_test or node.kind != "function"
        )
    )


def code_digest(hashes: Mapping[str, str | None]) -> str:
    """Of every source file. Only on this very code does a report show that nothing runs a function."""
    return digest_of(sorted(hashes.items()))


def digest_of(value: object) -> str:
    return xxh3_64_hexdigest(msgspec.json.encode(value))


def keep(records: Records, run: CoverageRun) -> None:
    """As the newest. It replaces one of the same name that was made on the same code."""
    with records.changing():
        earlier = records.all(CoverageRun, run.name)
        kept = {old.id for old in [old for old in earlier if old.code != run.code][1 - KEPT_VERSIONS :]}
        for old in earlier:
            if old.id not in kept:
                records.delete(CoverageRun, old.id)
        records.add(run)
