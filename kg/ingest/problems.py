"""Problems in the graph. Each file's are a part of their own, so an edit redoes only those it touches."""

from collections import defaultdict
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from kg.ingest.overlays import Overlay
from kg.ingest.version import builder_version
from kg.model.graph import REPOSITORY_ID, Edge, Node, file_id
from kg.model.parts import Contents, Role
from kg.model.problems import ANY, Decisions, Placed, Published, Sighting, Suppression, Version, mark_of
from kg.store.reader import GraphReader

_MEMO = "problems"
_Chosen = list[tuple[Published, Version, bool]]  # with whether it is current


def apply(overlay: Overlay) -> None:
    reader, writer = overlay.reader(), overlay.writer
    suppressions, published = overlay.records.all(Suppression), overlay.records.all(Published)
    overlay.set_shared("suppressions", Contents([each.node() for each in suppressions]))
    needed = {path for each in published for version in each.versions for path in version.needs}
    files = {file.ref: file for file in reader.nodes([file_id(path) for path in needed]).values()}
    hashes = {path: file.get("sha256") for path, file in files.items()} | {ANY: overlay.digests.id}
    by_path: dict[str, _Chosen] = defaultdict(list)
    for each in sorted(published, key=lambda each: each.id):
        if (each.path is None or each.path in files) and len((version := each.version_for(hashes)).items) > 2:
            by_path[each.path or ""].append((each, version, version.holds(hashes)))
    shared = _digest(builder_version(), suppressions)
    keys = {
        path: _digest(shared, hashes.get(path), [(each.id, *rest) for each, *rest in chosen])
        for path, chosen in by_path.items()
    }
    known: dict[str, int] = msgspec.json.decode(writer.recall(_MEMO) or b"{}")
    stored, decisions, made = writer.parts_among(list(known.values())), Decisions(suppressions), {}
    for path, key in keys.items():
        part = stored.get(known.get(key, 0)) or writer.part_with(
            Role.SHARED, f"/problems/{path}", _contents(reader, files.get(path), by_path[path], decisions)
        )
        overlay.manifest.set_links(part)
        made[key] = part.id
    writer.remember(_MEMO, msgspec.json.encode(made))


def _digest(*values: object) -> str:
    return xxh3_64_hexdigest(msgspec.json.encode(values))


def _contents(reader: GraphReader, file: Node | None, chosen: _Chosen, decisions: Decisions) -> Contents:
    present = {node.id for node in reader.nodes_in([file.ref])} if file else set()
    nodes: dict[str, Node] = {}
    edges: dict[str, Edge] = {}
    for published, version, is_current in chosen:
        if published.origin.source == "drift" and not is_current:  # it is worked out anew, so never stale
            continue
        if published.test and f"symbol:{published.test}" not in present:
            continue
        origin, items = published.origin, version.placed()
        if file and version.needs.get(file.ref) != file.get("sha256"):
            items = list(_followed(items, reader.source(file) or ""))
        sighting = Sighting(origin, version.revision, version.time, version.provenance, is_current)
        for each in items:
            node = nodes[each.id] = sighting.node(each, decisions)
            target = each.about if each.about in present else file.id if file else REPOSITORY_ID
            precision = {"lsp": "semantic", "test": "runtime"}.get(origin.source, "declared")
            edges[each.id] = Edge("FOUND_IN", node.id, target or REPOSITORY_ID, "problems", precision)
    return Contents(list(nodes.values()), list(edges.values()))


def _followed(items: list[Placed], text: str) -> Iterator[Placed]:
    """Each at the nearest line with its text. Where that is gone it has no line, and never a wrong one."""
    lines = defaultdict(list)
    for number, line in enumerate(text.split("\n"), 1):
        lines[mark_of(line)].append(number)
    for each in items:
        was = each.found.line or 0
        now = min(((abs(line - was), line) for line in lines.get(each.mark or "", ())), default=(0, None))[1]
        yield replace(each, found=replace(each.found, line=now, column=None))
