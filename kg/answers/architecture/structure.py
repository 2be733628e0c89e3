"""A revision's components and their dependencies: as declared, or else as its folders suggest."""

from collections.abc import Callable
from typing import NamedTuple

from kg.answers.architecture.inference import IGNORED, Proposal, infer
from kg.answers.derived import files_of, per_revision, sources_of
from kg.answers.design.dependencies import Judged, against_design, between_groups, established
from kg.answers.design.state import design_of
from kg.model.errors import NotFound
from kg.model.graph import path_of, ref_of
from kg.store.reader import GraphReader

Owner = Callable[[str], str | None]
_SUGGESTED = 30


class Part(NamedTuple):
    name: str
    mappings: list[str]
    lines: dict[str, int]  # by path: the file's, or those of the symbols that are mapped by name

    def code(self, reader: GraphReader) -> list[int]:
        """The lines of each file that is no test, and not empty."""
        files = files_of(reader)
        return [lines for path, lines in self.lines.items() if lines and not files[path].is_test]

    def size(self, reader: GraphReader) -> tuple[int, int]:
        """Files and lines. Tests count only where they are all that it has."""
        lines = self.code(reader) or list(self.lines.values())
        return len(lines), sum(lines)


class Structure(NamedTuple):
    inferred: bool
    parts: dict[str, Part]  # by the component's own id, as are the dependencies
    dependencies: dict[tuple[str, str], Judged]  # an inferred one is `observed`
    owner: Owner  # of a file's or symbol's id

    def part(self, id: str) -> Part:
        if id not in self.parts:
            raise NotFound(f"There is no component {id!r}.", sorted(self.parts)[:_SUGGESTED])
        return self.parts[id]


@per_revision
def structure_of(reader: GraphReader) -> Structure:
    return _declared(reader) if design_of(reader).labelled("Component") else _inferred(reader, *infer(reader))


def structure_before(before: GraphReader, after: GraphReader) -> Structure:
    """Folders are grouped as they are later, so that one that merely grew is no new component."""
    if design_of(before).labelled("Component") or design_of(after).labelled("Component"):
        return structure_of(before)
    (earlier, earlier_owner), (later, later_owner) = infer(before), infer(after)
    return _inferred(before, earlier + later, lambda path: later_owner(path) or earlier_owner(path))


def _declared(reader: GraphReader) -> Structure:
    design, sources = design_of(reader), sources_of(reader)
    owners = design.owners
    parts = {
        each.ref: Part(each.name, each.get("implementation") or [], {})
        for each in design.labelled("Component")
    }
    for path, component in owners.files.items():
        if path in sources:
            parts[ref_of(component)].lines[path] = sources[path].end_line or 0
    for id, symbol in reader.nodes(owners.symbols).items():
        component, path = owners.symbols[id], path_of(id)
        if component not in (owners.files.get(path), owners.by_name(id.rpartition(".")[0])):
            lines = parts[ref_of(component)].lines
            lines[path] = lines.get(path, 0) + (symbol.end_line or 0) - (symbol.line or 1) + 1
    dependencies = {(ref_of(a), ref_of(b)): each for (a, b), each in against_design(reader).items()}
    return Structure(False, parts, dependencies, lambda id: ref_of(owners.of(id) or "") or None)


def _inferred(reader: GraphReader, proposals: list[Proposal], owner: Owner) -> Structure:
    globs = {each.id: [f"glob:{glob}" for glob in each.globs] for each in proposals}
    parts: dict[str, Part] = {}
    for path, file in sources_of(reader).items():
        if id := owner(path):
            parts.setdefault(id, Part(id, globs[id], {})).lines[path] = file.end_line or 0
    parts = {id: part for id, part in parts.items() if part.code(reader)}
    grouped = established(between_groups(reader, owner, IGNORED))
    dependencies = {
        pair: Judged("observed", grouped[pair]) for pair in sorted(grouped) if parts.keys() >= set(pair)
    }
    return Structure(True, parts, dependencies, lambda id: owner(path_of(id)))
