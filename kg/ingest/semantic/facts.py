"""What one provider says of one file, and what that rests on."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import ClassVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from kg.ingest.semantic.reach import Reach
from kg.model.graph import Node, file_id, path_of
from kg.model.parts import Contents
from kg.model.record import Record
from kg.store.reader import GraphReader
from kg.store.records import Records

_KEPT_ABSENT = 5000
KEPT_VERSIONS = 3  # of a provider's facts about a file, so that an undo or another branch finds its own
ABSENT = ""  # in place of the hash of a file that must not exist


class Call(Struct, frozen=True, order=True, array_like=True):
    """Settles the calls of one name on one line: they lead to these targets and to nothing else."""

    line: int  # of the name
    name: str  # as written, without its receiver
    source: str  # the id of the symbol around it, or of the file
    targets: tuple[str, ...]  # none if it certainly leaves the repository
    count: int = 1  # how often the line calls this name

    @property
    def place(self) -> tuple[int, str]:
        return self.line, self.name


class Link(Struct, frozen=True, order=True, array_like=True):
    """An edge to confirm or add. It settles nothing."""

    label: str
    source: str  # the file, or a symbol in it
    target: str
    lines: tuple[int, ...] = ()

    @property
    def place(self) -> tuple[int, str]:
        return min(self.lines, default=0), self.target


class FileFacts(Record):
    """Make one with `facts_about`. It counts only while each of its hashes matches the revision."""

    KIND: ClassVar[str] = "file-facts"
    IN_GRAPH: ClassVar[bool] = True

    provider: str
    precision: str
    path: str
    calls: list[Call]
    links: list[Link]
    files: dict[str, str]  # path to sha256, of this file and of others
    signatures: dict[str, str]  # symbol id to hash
    syntax: str | None  # the `syntax_digest` of the file's links
    basis: str  # the provider's own note of how they were made, such as its version
    # The places that rest on a type which it inferred, perhaps from any file that this one depends on.
    inferred: tuple[tuple[int, str], ...] = ()
    reach: str | None = None  # the digest of those files
    is_partial: bool = False  # they have changed, so it is read without what was inferred
    lacks_links: bool = False  # and not only calls

    @property
    def group(self) -> str:
        return self.path

    def ends(self) -> set[str]:
        ids = {id for call in self.calls for id in (call.source, *call.targets)}
        return ids.union([id for link in self.links for id in (link.source, link.target)])

    def needs(self) -> set[str]:
        """The ids of the nodes that decide whether it is fresh."""
        return self.ends().union(map(file_id, self.files))

    def paths(self) -> set[str]:
        return set(map(path_of, self.needs()))

    def within(self, reach: Reach) -> "FileFacts":
        """What still holds of fresh facts."""
        if self.reach is None or self.reach == reach.digest(self.paths()):
            return self
        inferred = set(self.inferred)
        calls = [call for call in self.calls if call.place not in inferred]
        links = [link for link in self.links if link.place not in inferred]
        return replace(self, calls=calls, links=links, is_partial=True, lacks_links=links != self.links)

    def is_fresh(self, nodes: Mapping[str, Node], syntax: Contents) -> bool:
        """`nodes` has those of `needs()` that exist."""
        return (
            all(_hash_of(nodes.get(file_id(path))) == known for path, known in self.files.items())
            and all(id in nodes for id in self.ends())
            and all((nodes[id].signature_hash or "") == known for id, known in self.signatures.items())
            and (self.syntax is None or self.syntax == syntax_digest(syntax))
        )


def facts_about(
    reader: GraphReader,
    path: str,
    provider: str,
    precision: str,
    *,
    calls: Iterable[Call] = (),
    links: Iterable[Link] = (),
    files: Iterable[str] = (),
    syntax: Contents | None = None,
    reach: Reach | None = None,
    inferred: Iterable[tuple[int, str]] = (),
    basis: str = "",
) -> FileFacts:
    """Ties facts to the reader's revision, in which every id must exist.

    They go stale when the file changes, or a target's signature, or one of the other `files`, or what
    `syntax` found in the file. With `reach`, those that rest on an inferred type, and those at the places in
    `inferred`, also go when a file that they depend on changes.
    """
    made = FileFacts(
        *("", provider, precision, path, sorted(set(calls)), sorted(set(links)), {}, {}),
        *(None if syntax is None else syntax_digest(syntax), basis),
    )
    sources = [call.source for call in made.calls] + [link.source for link in made.links]
    if strays := [id for id in sources if path_of(id) != path]:
        raise ValueError(f"{strays[0]} is not in {path}")
    if strange := [id for id in made.ends() if not id.startswith(("file:", "symbol:", "route:"))]:
        raise ValueError(f"{min(strange)} is no file, symbol or route")
    paths = sorted({path, *files})
    outside = sorted(id for id in made.ends() if path_of(id) != path)
    nodes = reader.nodes([*map(file_id, paths), *outside])
    made.files = {each: _hash_of(nodes.get(file_id(each))) for each in paths}
    made.signatures = {id: nodes[id].signature_hash or "" for id in outside}
    if reach and (places := {*inferred, *_beyond_syntax(reader, made)}):
        made.inferred, made.reach = tuple(sorted(places)), reach.digest(made.paths())
    made.id = f"{made.files[path]} {xxh3_64_hexdigest(msgspec.json.encode(made))} {path}"
    return made


def _beyond_syntax(reader: GraphReader, facts: FileFacts) -> Iterator[tuple[int, str]]:
    sources = {call.source for call in facts.calls} | {link.source for link in facts.links}
    edges = reader.neighbours(sources, "out", {"CALLS", *(link.label for link in facts.links)})
    lines = {(edge.label, edge.source, edge.target): set(edge.lines) for edge, _ in edges}
    for link in facts.links:
        if (key := (link.label, link.source, link.target)) not in lines or not lines[key] >= set(link.lines):
            yield link.place
    namesakes: dict[tuple[int, str], set[str]] = {}
    for edge, target in edges:
        for line in edge.lines if edge.label == "CALLS" else ():
            namesakes.setdefault((line, target.name), set()).add(target.id)
    sites = [site for site in reader.sites_from(sources) if site.is_call]
    external = {(line, site.name) for site in sites if site.external for line in site.lines}
    doubted = {(line, site.name) for site in sites if not site.external for line in site.lines}
    # Syntax may have chosen among methods of one name by luck, and would not notice when that runs out.
    methods = {target.name for edge, target in edges if edge.label == "CALLS" and target.kind == "method"}
    rivals = Counter(node.name for node in reader.nodes_named(methods) if node.kind == "method")
    doubted |= {call.place for call in facts.calls if call.targets and rivals[call.name] > 1}
    for call in facts.calls:
        is_bound = all(call.line in lines.get(("CALLS", call.source, id), ()) for id in call.targets)
        is_same = is_bound if call.targets else call.place in external
        if not is_same or call.place in doubted or namesakes.get(call.place, set()).difference(call.targets):
            yield call.place


def subject_of(id: str) -> tuple[str, str]:
    """The path and sha256 of the file that a record is about, without reading the record."""
    sha256, _, path = id.split(" ", 2)
    return path, sha256


def store(records: Records, facts: Iterable[FileFacts]) -> None:
    """All or none. Each becomes its provider's newest word on its file."""
    with records.changing():
        for new in facts:
            earlier = [old for old in records.all(FileFacts, new.path) if old.provider == new.provider]
            if earlier and earlier[-1].id == new.id:
                continue
            others = [old for old in earlier if old.id != new.id]
            for id in (new.id, *(old.id for old in others[: 1 - KEPT_VERSIONS])):
                records.delete(FileFacts, id)
            records.add(new)


def forget_absent(records: Records, paths: Container[str]) -> None:
    """All but the latest records about other files, which a revert or another branch may bring back."""
    absent = [id for id in records.ids_in_order(FileFacts) if subject_of(id)[0] not in paths]
    if old := absent[:-_KEPT_ABSENT]:
        with records.changing():
            for id in old:
                records.delete(FileFacts, id)


def forget(records: Records, providers: Iterable[str]) -> int:
    """Removes all that these providers said, and returns about how many files."""
    names = set(providers)
    with records.changing():
        gone = [facts for facts in records.all(FileFacts) if facts.provider in names]
        for facts in gone:
            records.delete(FileFacts, facts.id)
    return len({facts.path for facts in gone})


def fresh_among(
    versions: Sequence[FileFacts], reader: GraphReader, syntax: Contents, reach: Reach
) -> list[FileFacts]:
    """Each provider's newest fresh facts, whole if any are. `versions` are of one file, the oldest first."""
    nodes = reader.nodes(set().union(*(facts.needs() for facts in versions)))
    fresh = [facts.within(reach) for facts in versions if facts.is_fresh(nodes, syntax)]
    fresh.sort(key=lambda facts: not facts.is_partial)
    return list({facts.provider: facts for facts in fresh}.values())


def syntax_digest(syntax: Contents) -> str:
    edges = sorted((edge.label, edge.source, edge.target, edge.lines) for edge in syntax.edges)
    sites = sorted((site.source, site.name, site.lines, site.external) for site in syntax.sites)
    return xxh3_64_hexdigest(msgspec.msgpack.encode((edges, sites)))


def _hash_of(file: Node | None) -> str:
    return ABSENT if file is None else file.get("sha256") or file.body_hash or ABSENT
