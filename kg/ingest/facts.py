"""Lays the recorded facts over a revision."""

from kg.ingest.overlays import Overlay
from kg.model.facts import Fact
from kg.model.graph import Edge
from kg.model.parts import Contents


def apply(overlay: Overlay) -> None:
    facts = [(fact, fact.node()) for fact in overlay.records.all(Fact)]
    present = overlay.reader().nodes({id for fact, _ in facts for id in fact.about})
    edges = [
        Edge("MENTIONS", node.id, id, "facts", "declared" if fact.status == "confirmed" else "heuristic")
        for fact, node in facts
        for id in fact.about
        if id in present and fact.status != "retired"
    ]
    overlay.set_shared("facts", Contents([node for _, node in facts], edges))
