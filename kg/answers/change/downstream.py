"""How a change reaches the other repositories that import this one's packages."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from kg.answers.caveats import is_implicit
from kg.model.graph import Edge, Node, Site, path_of
from kg.store.reader import GraphReader

PROVIDER = "packages"
_MAX_NAMESAKES = 3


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


def crossing(library: GraphReader, dependent: Dependent, affected: Iterable[Node]) -> Crossing:
    """A use is known only by its name and by its file's import of the package, so each is a guess."""
    package_of = {path: package for package, paths in dependent.published.items() for path in paths}
    named: dict[str, list[Node]] = defaultdict(list)
    packages = set()
    for node in affected:
        is_api = node.label == "File" or (node.is_public and not node.is_test)
        if is_api and (package := package_of.get(node.path or "")):
            packages.add(package)
            if node.label == "Symbol" and not is_implicit(node):
                named[_holder(node) if node.kind == "constructor" else node.name].append(node)
    reader = dependent.reader
    imports = reader.neighbours(packages, "in", ["IMPORTS"])
    imported = {(file.path, edge.target) for edge, file in imports}
    candidates = [
        (site, node)
        for external in ((True, False) if imports else ())
        for site in reader.sites_named(named, external=external)
        for node in named[site.name]
        if (path_of(site.source), package_of[node.path or ""]) in imported
        and (site.is_call or node.kind != "constructor")
    ]
    edges = [
        Edge(
            "MAY_CALL" if site.is_call else "REFERENCES",
            site.source,
            node.id,
            PROVIDER,
            "heuristic",
            site.lines,
        )
        for site, node in _likely(library, reader, candidates)
    ]
    users = reader.nodes({edge.source for edge in edges})
    return Crossing(
        sorted({edge.target for edge, _ in imports}),
        list({file.id: file for _, file in imports}.values()),
        [(users[edge.source], edge) for edge in edges],
    )


def _likely(
    library: GraphReader, user: GraphReader, uses: list[tuple[Site, Node]]
) -> list[tuple[Site, Node]]:
    """A member with a name such as `get` counts only in a file that names its class."""
    members = {
        node.id: node for _, node in uses if node.kind != "constructor" and "." in (node.qualified_name or "")
    }
    names = {node.name for node in members.values()}
    namesakes = Counter(
        node.name for node in library.nodes_named(names) if node.label == "Symbol" and not node.is_test
    )
    common = {id: _holder(node) for id, node in members.items() if namesakes[node.name] > _MAX_NAMESAKES}
    classes = {
        (path_of(site.source), site.name) for site in user.sites_named({*common.values()}, external=True)
    }
    return [
        (site, node)
        for site, node in uses
        if node.id not in common or (path_of(site.source), common[node.id]) in classes
    ]


def _holder(node: Node) -> str:
    """The name of its class, or else its own."""
    return (node.qualified_name or node.name).split(".")[-2:][0]
