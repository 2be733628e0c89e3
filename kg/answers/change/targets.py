"""Where impact starts: the nodes that a name or a change stands for."""

import re
from typing import NamedTuple

from kg.answers.change.comparison import Comparison
from kg.answers.naming import find_one
from kg.answers.replies import in_reading_order
from kg.model.graph import FUNCTIONS, Edge, Node
from kg.model.revision import DESIGN_FOLDERS
from kg.store.reader import GraphReader

USES = ("CALLS", "MAY_CALL", "REFERENCES", "INHERITS", "IMPLEMENTS", "OVERRIDES")
# What separates declarations, with comments; and the names that one declares.
_C = re.compile(r"//[^\n]*|/\*.*?\*/|[;{}]", re.DOTALL), re.compile(r"(\w+) ?\(")
_OCAML = re.compile(r"\(\*.*?\*\)|(?=\bval\b)", re.DOTALL), re.compile(r"^val (\w+)")
_DECLARING = {"c-header": _C, "cpp": _C, "ocaml-interface": _OCAML}


class Orphan(NamedTuple):
    """A node that used something which is gone. It has no such edge any more, so the base revision tells."""

    node: Node
    edge: Edge
    gone: Node


class Targets(NamedTuple):
    reader: GraphReader
    change: Comparison | None
    named: list[Node]  # what was asked about, or what changed
    seeds: list[Node]  # those that still exist, with what is inside them
    orphans: list[Orphan]


def targets_named(reader: GraphReader, text: str) -> Targets:
    node = find_one(reader, text)
    seeds = [node]
    if node.label == "Route":
        seeds = [handler for _, handler in reader.neighbours([node.id], "in", ["HANDLES"])]
    elif node.label not in ("File", "Symbol", "Package"):
        components = [other.id for _, other in reader.neighbours([node.id], "out", ["IMPLEMENTED_BY"])]
        seeds = [
            mapped
            for _, mapped in reader.neighbours([node.id, *components], "out", ["MAPS_TO", "VERIFIED_BY"])
        ]
    files = {seed.ref for seed in seeds if seed.label == "File"}
    return Targets(
        reader, None, [node], with_members(reader, seeds) + (reader.nodes_in(files) if files else []), []
    )


def targets_changed(change: Comparison) -> Targets:
    before, after = change.before, change.after
    pairs = [
        pair
        for pair in change.nodes
        if pair.node.label in ("Symbol", "File", "Route") and not pair.node.ref.startswith(DESIGN_FOLDERS)
    ]
    gone = {pair.old.id: pair.old for pair in pairs if pair.old and pair.change != "changed"}
    users = before.neighbours(gone, "in", (*USES, "IMPORTS"))
    # The same text now leads elsewhere, or nowhere, as when an import is redirected.
    # What only a provider adds, or vouches for, was so before too.
    edges = (
        old or new
        for old, new in change.edges
        if not new or (not old and new.precision not in ("runtime", "semantic"))
    )
    rebound = {
        edge.source
        for edge in edges
        if edge and edge.label in USES and edge.precision != "heuristic" and edge.target not in gone
    }
    survivors = after.nodes(rebound | {user.id for _, user in users})
    orphans = [
        Orphan(survivors[user.id], edge, gone[edge.target]) for edge, user in users if user.id in survivors
    ]
    rebound -= {pair.node.id for pair in pairs} | {orphan.node.id for orphan in orphans}
    others = [survivors[id] for id in rebound if id in survivors]
    known = {node.id for node in (*others, *(pair.node for pair in pairs))}
    others += [
        node for node in _redeclared(change, {pair.node.path for pair in pairs}) if node.id not in known
    ]
    seeds = with_members(after, [pair.new for pair in pairs if pair.new])
    named = sorted([*(pair.node for pair in pairs), *others], key=in_reading_order)
    return Targets(after, change, named, seeds + others, orphans)


def _redeclared(change: Comparison, paths: set[str | None]) -> list[Node]:
    """The functions whose declarations changed in a header or interface, which has no node for them."""
    found: dict[str, Node] = {}
    for old, new, _ in change.files:
        syntax = _DECLARING.get(new.get("language")) if new else None
        if old and new and syntax and new.path in paths:
            separator, declared = syntax
            before, after = (
                {" ".join(piece.split()) for piece in separator.split(reader.source(file) or "")}
                for reader, file in ((change.before, old), (change.after, new))
            )
            names = {name for piece in before ^ after for name in declared.findall(piece)}
            importers = change.after.neighbours([new.id], "in", ["IMPORTS"])
            definitions = change.after.neighbours([new.id], "out", ["REFERENCES"])
            places = {other.path for _, other in (*importers, *definitions)}
            named = change.after.nodes_named(names)
            found |= {
                node.id: node
                for node in named
                if node.name in names and node.path in places and node.label == "Symbol"
            }
    return list(found.values())


def with_members(reader: GraphReader, nodes: list[Node]) -> list[Node]:
    """A type's fields and bases matter to each of its methods."""
    found, inner = list(nodes), nodes
    while holders := [node.id for node in inner if node.label == "Symbol" and node.kind not in FUNCTIONS]:
        inner = [member for _, member in reader.neighbours(holders, "out", ["CONTAINS"])]
        found += inner
    return found
