"""Which files and components depend on which."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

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
_Between = tuple[tuple[str, str], Crossing]
_Targets = list[tuple[str, str, int]]
# By the kinds of dependency that are left out, and by path.
_by_file: WeakKeyDictionary[Owners, dict[frozenset[str], dict[str, tuple[_Targets, list[_Between]]]]]
_by_file = WeakKeyDictionary()


def crossings(
    reader: GraphReader,
    owners: Owners,
    ignore: Collection[str],
    keep: Callable[[str, str], bool] | None = None,
) -> Iterator[Crossing]:
    """`keep` rules out pairs of files early. It is not asked about a file that several components share."""
    skipped, files, split = _skipped(ignore), files_of(reader), owners.split_files
    if split and CALL not in skipped:
        yield from _unsummarised(reader, owners, ignore)
    for path, targets in _dependents(reader, ignore):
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
    for pair, crossing in (_among_symbols if owners.split_files else _among_files)(reader, owners, ignore):
        grouped[pair].append(crossing)
    return grouped


def _among_symbols(reader: GraphReader, owners: Owners, ignore: Collection[str]) -> Iterator[_Between]:
    owner = owners.files.get
    for crossing in crossings(
        reader, owners, ignore, lambda path, target: owner(path) != owner(target) is not None
    ):
        if crossing.path in owners.split_files or crossing.target in owners.split_files:
            user, used = owners.of(crossing.source_id), owners.of(crossing.target_id)
        else:
            user, used = owner(crossing.path), owner(crossing.target)
        if user and used and user != used:
            yield (user, used), crossing


def _among_files(reader: GraphReader, owners: Owners, ignore: Collection[str]) -> Iterator[_Between]:
    """Most edits leave the owners and other files' dependencies alone, so their crossings are kept."""
    skipped, owner = _skipped(ignore), owners.files.get
    known = _by_file.setdefault(owners, {}).setdefault(skipped, {})
    for path, targets in _dependents(reader, ignore):
        if (kept := known.get(path)) is None or kept[0] is not targets:
            user = owner(path)
            kept = known[path] = (
                targets,
                [
                    ((user, used), Crossing(path, target, how, count, file_id(path), file_id(target)))
                    for target, how, count in targets
                    if user and (used := owner(target)) and used != user and how not in skipped
                ],
            )
        yield from kept[1]


def established_pairs(
    reader: GraphReader, group_of: Callable[[str], str], ignore: Collection[str]
) -> set[tuple[str, str]]:
    """The keys of `established(between_groups(...))`, for groups too many to list their crossings."""
    skipped, groups = _skipped(ignore) | {GUESS}, {path: group_of(path) for path in files_of(reader)}
    return {
        (groups[path], used)
        for path, targets in _dependents(reader, ignore)
        for target, how, _ in targets
        if how not in skipped and (used := groups.get(target)) and used != groups[path]
    }


def _skipped(ignore: Collection[str]) -> frozenset[str]:
    return frozenset(how for name in ignore for how in _IGNORABLE.get(name, ()))


def _dependents(reader: GraphReader, ignore: Collection[str]) -> Iterable[tuple[str, _Targets]]:
    files, found = files_of(reader), dependencies_of(reader).items()
    return (each for each in found if not files[each[0]].is_test) if "tests" in ignore else found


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
