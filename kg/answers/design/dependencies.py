"""Which files and components depend on which."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from msgspec import Struct

from kg.answers.derived import dependencies_of, files_of, per_revision
from kg.answers.design.ownership import Owners
from kg.answers.design.state import design_of
from kg.model.graph import (
    CALL,
    GUESS,
    IMPORT,
    TYPE_IMPORT,
    Edge,
    dependence_of,
    file_id,
    path_of,
    ref_of,
)
from kg.store.reader import GraphReader

_IGNORABLE = {"type-only": (TYPE_IMPORT,), "guesses": (GUESS,), "calls": (CALL, GUESS)}


class Crossing(NamedTuple):
    """The edges of one kind from one file to another, or to a package."""

    path: str
    target: str
    how: str
    edge_count: int
    # In a file that several components share: the edge's own ends. Otherwise the files' ids.
    source_id: str
    target_id: str

    @property
    def name(self) -> str:
        return f"{self.path} -> {self.target}"

    def edges(self, reader: GraphReader) -> list[Edge]:
        edges = reader.edges_between(self.path, self.target)
        found = [edge for edge in edges if dependence_of(edge) == self.how]
        ends = (self.source_id, self.target_id)
        exact = [
            edge
            for edge in edges
            if (edge.source, edge.target) == ends and (edge in found or edge.label == "REFERENCES")
        ]
        return sorted(
            exact if self.edge_count == 1 and exact else found, key=lambda edge: (edge.lines, edge.target)
        )


Grouped = dict[tuple[str, str], list[Crossing]]


def crossings(
    reader: GraphReader,
    owners: Owners,
    ignore: Collection[str],
    keep: Callable[[str, str], bool] | None = None,
) -> Iterator[Crossing]:
    """`keep` rules out pairs of files early. It is not asked about a file that several components share."""
    skipped = {how for name in ignore for how in _IGNORABLE.get(name, ())}
    files, split = files_of(reader), owners.split_files
    if split and CALL not in skipped:
        yield from _unsummarised(reader, owners, ignore)
    for path, targets in dependencies_of(reader).items():
        if "tests" in ignore and files[path].is_test:
            continue
        for target, how, count in targets:
            if how in skipped:
                continue
            if path in split or target in split:
                # Which component an import is for shows in the calls, if there are any.
                if (
                    how in (IMPORT, TYPE_IMPORT)
                    and CALL not in skipped
                    and any(each[:2] == (target, CALL) for each in targets)
                ):
                    continue
                edges = (edge for edge in reader.edges_between(path, target) if dependence_of(edge) == how)
                yield from (Crossing(path, target, how, 1, edge.source, edge.target) for edge in edges)
            elif keep is None or keep(path, target):
                yield Crossing(
                    path,
                    target,
                    how,
                    count,
                    file_id(path),
                    target if target not in files else file_id(target),
                )


def _unsummarised(reader: GraphReader, owners: Owners, ignore: Collection[str]) -> Iterator[Crossing]:
    """A symbol that is mapped by name is also used by being named, and from its own file."""
    inside = (edge for path in sorted(owners.split_files) for edge in reader.edges_between(path, path))
    edges = [edge for edge in inside if dependence_of(edge) == CALL or edge.label == "REFERENCES"]
    for edge, user in reader.neighbours(owners.symbols, "in", ["REFERENCES"]):
        path, target = path_of(edge.source), path_of(edge.target)
        for_types = any(each[:2] == (target, TYPE_IMPORT) for each in dependencies_of(reader).get(path, ()))
        if (
            path != target
            and not (user.is_test and "tests" in ignore)
            and not (for_types and "type-only" in ignore)
        ):
            edges.append(edge)
    for edge in edges:
        yield Crossing(path_of(edge.source), path_of(edge.target), CALL, 1, edge.source, edge.target)


def between_components(reader: GraphReader, owners: Owners, ignore: Collection[str]) -> Grouped:
    grouped: Grouped = defaultdict(list)
    owner = owners.files.get
    for crossing in crossings(
        reader, owners, ignore, lambda path, target: owner(path) != owner(target) is not None
    ):
        if crossing.path in owners.split_files or crossing.target in owners.split_files:
            user, used = owners.of(crossing.source_id), owners.of(crossing.target_id)
        else:
            user, used = owner(crossing.path), owner(crossing.target)
        if user and used and user != used:
            grouped[user, used].append(crossing)
    return grouped


class Judged(NamedTuple):
    state: str  # aligned, undeclared or unobserved
    crossings: list[Crossing]


@per_revision
def against_design(reader: GraphReader) -> dict[tuple[str, str], Judged]:
    """Every declared or actual dependency between components, by their node ids and in that order."""
    design = design_of(reader)
    components, ignore = design.labelled("Component"), design.project.get("ignore", ())
    if len(components) < 2:
        return {}
    actual = between_components(reader, design.owners, ignore)
    declared = {(each.id, used) for each in components for used in design.targets([each.id], "DEPENDS_ON")}
    if ignore and (unseen := declared - actual.keys()):  # what is ignored need not be declared, but may be
        everything = between_components(reader, design.owners, ())
        actual |= {pair: everything[pair] for pair in unseen & everything.keys()}
    return {
        pair: Judged(
            "unobserved" if pair not in actual else "aligned" if pair in declared else "undeclared",
            actual.get(pair, []),
        )
        for pair in sorted(declared | actual.keys())
    }


def between_groups(
    reader: GraphReader, group_of: Callable[[str], str | None], ignore: Collection[str]
) -> Grouped:
    """As between components, for any grouping of files."""
    owners = Owners(())
    owners.files = {path: group for path in files_of(reader) if (group := group_of(path))}
    return between_components(reader, owners, ignore)


def established(grouped: Grouped) -> Grouped:
    """Without guesses."""
    certain = {pair: [each for each in found if each.how != GUESS] for pair, found in grouped.items()}
    return {pair: found for pair, found in certain.items() if found}


class ComponentDependency(Struct):
    source: str
    target: str
    state: str  # aligned, undeclared or unobserved
    edges: int


def component_dependencies(reader: GraphReader) -> list[ComponentDependency]:
    judged = against_design(reader)
    certain = established({pair: each.crossings for pair, each in judged.items()})
    return [
        ComponentDependency(
            ref_of(pair[0]),
            ref_of(pair[1]),
            state=state,
            edges=sum(each.edge_count for each in certain.get(pair, ())),
        )
        for pair, (state, _) in judged.items()
        if pair in certain or state != "undeclared"
    ]
