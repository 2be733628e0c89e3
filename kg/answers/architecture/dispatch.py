"""The ways in which a method is run with no edge to show it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from kg.answers.derived import files_of, text_of
from kg.model.digraph import reachable
from kg.model.graph import Edge, Node, path_of
from kg.store.reader import GraphReader

_CALLING_NOTHING = ("ABC", "ABCMeta", "Any", "Generic", "NamedTuple", "Protocol", "TypedDict", "object")
# The fixed start of a name, as in `getattr(self, f"on_{kind}")` and `getattr(self, "on_" + kind)`.
_COMPUTED_NAME = re.compile(r"""getattr\(\s*(?:self|cls),\s*f?["'](\w+)(?:\{|%s|["']\s*\+)""")


class Dispatch:
    def __init__(self, reader: GraphReader, nodes: Collection[Node], inheriting: Iterable[Edge]) -> None:
        classes = {node.id: node for node in nodes if node.kind == "class"}
        self._bases: dict[str, list[str]] = defaultdict(list)
        for edge in inheriting:
            self._bases[edge.source].append(edge.target)
        self._members: dict[str, set[str]] = defaultdict(set)
        for node in nodes:
            if node.kind in ("method", "property"):
                self._members[_class_of(node.id)].add(node.name)
        self._outside_bases: dict[str, list[str]] = defaultdict(list)
        for site in reader.sites_from(classes):
            if site.external and not site.is_call and classes[site.source].line in site.lines:
                self._outside_bases[site.source].append(site.name)
        self._protocols = [id for id, names in self._outside_bases.items() if "Protocol" in names]
        self._prefixes = _computed_prefixes(reader, classes)

    def reaches(self, method: Node) -> bool:
        """Whether its class computes such names, or has most of a protocol that declares it."""
        lineage = self._lineage(method)
        if any(method.name.startswith(prefix) for id in lineage for prefix in self._prefixes.get(id, ())):
            return True
        protocols = (self._members[id] for id in self._protocols if id not in lineage)
        if not (declaring := [declared for declared in protocols if method.name in declared]):
            return False
        own = set().union(*(self._members[id] for id in lineage))
        is_proxy = "__getattr__" in own  # it passes the rest on
        return is_proxy or any(2 * len(declared & own) > len(declared) for declared in declaring)

    def outside_base(self, method: Node) -> str | None:
        """A library's class that its own extends, at any remove."""
        names = (name for id in self._lineage(method) for name in self._outside_bases.get(id, ()))
        return min((name for name in names if name not in _CALLING_NOTHING), default=None)

    def _lineage(self, method: Node) -> set[str]:
        return reachable(
            [_class_of(method.id)], lambda ids: (base for id in ids for base in self._bases.get(id, ()))
        )


def _computed_prefixes(reader: GraphReader, classes: Collection[str]) -> dict[str, list[str]]:
    """By class, the starts of the names that its methods look up on it."""
    by_path = defaultdict(list)
    for site in reader.sites_named(["getattr"], external=True):
        if _class_of(site.source) in classes:
            by_path[path_of(site.source)].append(site)
    prefixes: dict[str, list[str]] = defaultdict(list)
    for path, sites in by_path.items():
        lines = text_of(reader, files_of(reader)[path]).split("\n")
        for site in sites:
            for line in site.lines:  # a formatter may put the arguments on the next
                prefixes[_class_of(site.source)] += _COMPUTED_NAME.findall(
                    "".join(lines[line - 1 : line + 2])
                )
    return prefixes


def _class_of(method_id: str) -> str:
    return method_id.rpartition(".")[0]
