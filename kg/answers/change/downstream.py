"""How a change reaches the other repositories that import this one's packages."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from kg.model.graph import Edge, Node, path_of
from kg.store.reader import GraphReader

PROVIDER = "packages"


class Dependent(NamedTuple):
    """Another repository, at the head of its shown branch."""

    name: str
    reader: GraphReader
    published: Mapping[str, Sequence[str]]  # the files of each package of the repository that it depends on


Dependents = Callable[[Sequence[GraphReader]], Sequence[Dependent]]


class Crossing(NamedTuple):
    packages: list[str]  # those that are affected, and that the dependent imports
    importers: list[Node]
    uses: list[tuple[Node, Edge]]  # each edge ends in the other repository


def crossing(dependent: Dependent, affected: Iterable[Node]) -> Crossing:
    """A call is known only by its name and by its file's import of the package, so each is a guess."""
    package_of = {path: package for package, paths in dependent.published.items() for path in paths}
    named: dict[str, list[Node]] = defaultdict(list)
    packages = set()
    for node in affected:
        is_api = node.label == "File" or (node.is_public and not node.is_test)
        if is_api and (package := package_of.get(node.path or "")):
            packages.add(package)
            if node.label == "Symbol":
                named[_called_as(node)].append(node)
    reader = dependent.reader
    imports = reader.neighbours(packages, "in", ["IMPORTS"])
    imported = {(file.path, edge.target) for edge, file in imports}
    edges = [
        Edge("MAY_CALL", site.source, node.id, PROVIDER, "heuristic", site.lines)
        for external in ((True, False) if imports else ())
        for site in reader.sites_named(named, external=external)
        for node in named[site.name]
        if (path_of(site.source), package_of[node.path or ""]) in imported
    ]
    users = reader.nodes({edge.source for edge in edges})
    return Crossing(
        sorted({edge.target for edge, _ in imports}),
        list({file.id: file for _, file in imports}.values()),
        [(users[edge.source], edge) for edge in edges],
    )


def _called_as(node: Node) -> str:
    """A constructor is called by the name of its class."""
    *holders, _ = (node.qualified_name or "").split(".")
    return holders[-1] if holders and node.kind == "constructor" else node.name
