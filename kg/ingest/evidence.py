"""Evidence in the graph: what counts at this revision and, on every other subject, the newest there is."""

from collections.abc import Iterable

from kg.ingest.overlays import Overlay
from kg.model.evidence import Evidence, Standing
from kg.model.graph import REPOSITORY_ID, Edge, Node, design_id
from kg.model.parts import Contents
from kg.model.vocabulary import NODE_PROPERTIES

_COPIED = [
    name for name in NODE_PROPERTIES["Evidence"] if name in Evidence.__struct_fields__ and name != "kind"
]


def apply(overlay: Overlay) -> None:
    reader, revision = overlay.reader(), overlay.digests.id
    current, newest = (
        found.evidence if (found := overlay.records.get(Standing, id)) else []
        for id in (revision, Standing.NEWEST)
    )
    known = {(each.kind, each.subject) for each in current}
    stale = [
        each for each in newest if (each.kind, each.subject) not in known and each.digests != overlay.digests
    ]
    subjects = {each.id: _subject_id(each) for each in (*current, *stale)}
    checks = sorted({id for id in subjects.values() if id.startswith("check:")})
    present = reader.nodes(set(subjects.values())).keys() | checks
    nodes = [Node(id, "Check", id.removeprefix("check:")) for id in checks]
    edges = list(_checked_by(reader.nodes_labelled(["Acceptance"]) if checks else (), present))
    for is_current, group in ((True, current), (False, stale)):
        for each in group:
            subject = subjects[each.id]
            if subject in present or each.kind != "test":
                nodes.append(node_of(each, is_current))
                precision = "runtime" if each.basis in ("run", "import") else "declared"
                target = subject if subject in present else REPOSITORY_ID
                edges.append(Edge("ABOUT", nodes[-1].id, target, "evidence", precision))
    overlay.set_shared("evidence", Contents(nodes, edges))


def _subject_id(evidence: Evidence) -> str:
    if evidence.kind in ("check", "stage"):
        return "check:" + evidence.subject
    return "symbol:" + evidence.subject if evidence.kind == "test" else design_id(evidence.subject)


def _checked_by(criteria: Iterable[Node], present: set[str]) -> Iterable[Edge]:
    for criterion in sorted(criteria, key=lambda node: node.id):
        for entry in criterion.get("verification") or ():
            if entry.startswith("check:") and entry in present:
                yield Edge("CHECKED_BY", criterion.id, entry, "design", "declared", mapping=entry)


def node_of(evidence: Evidence, is_current: bool) -> Node:
    extra = {name: value for name in _COPIED if (value := getattr(evidence, name))}
    extra.update(
        current=is_current,
        revision=evidence.digests.id,
        code_digest=evidence.digests.code,
        design_digest=evidence.digests.design,
    )
    return Node("evidence:" + evidence.id, "Evidence", evidence.id, kind=evidence.kind, extra=extra)
