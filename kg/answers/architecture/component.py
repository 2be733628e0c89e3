"""One component, declared or inferred."""

from collections.abc import Iterator

from msgspec import Struct

from kg.answers.architecture.diagram import Arrow, Box, box_of, pressing_first
from kg.answers.architecture.structure import structure_before, structure_of
from kg.answers.change.comparison import Comparison
from kg.answers.derived import files_of
from kg.answers.design.scopes import scope_files
from kg.answers.design.state import design_of
from kg.answers.problems.listing import published
from kg.answers.problems.replies import ProblemItem
from kg.answers.proof.rollup import proofs_of
from kg.answers.proof.status import ItemProof
from kg.answers.replies import Answer, Page, Window
from kg.answers.status import Tally
from kg.model.graph import design_id
from kg.model.revision import Revision
from kg.model.text import shorten


class ChangedPath(Struct):
    path: str
    change: str  # added, removed or changed


class ComponentDetails(Answer):
    base: Revision
    inferred: bool
    component: Box
    responsibilities: Page[str]
    mappings: Page[str]
    scopes: Page[str]  # those that have one of its files
    requirements: Page[ItemProof]
    problems: Page[ProblemItem]  # the open ones in its files, apart from drift
    files: Page[Tally]  # with their lines, the largest first
    changed: Page[ChangedPath]
    uses: Page[Arrow]
    used_by: Page[Arrow]

    def lines(self) -> Iterator[str]:
        yield self.component.text() + ", inferred from folders" * self.inferred
        yield from self.responsibilities.lines(str, "Responsibilities")
        yield from self.mappings.lines(str, "Mappings")
        yield from self.scopes.lines(str, "Scopes")
        yield from self.requirements.lines(
            lambda each: f"{each.id} {each.title}: {each.state}", "Requirements"
        )
        yield from self.problems.lines(ProblemItem.text, "Problems")
        yield from self.uses.lines(Arrow.text, "Uses")
        yield from self.used_by.lines(Arrow.text, "Used by")
        yield from self.changed.lines(
            lambda each: f"{each.change} {each.path}", f"Changed since {self.base.text()}"
        )
        yield from self.files.lines(lambda each: f"{each.label} ({each.count:,})", "Files, with their lines")


def component_details(change: Comparison, id: str, window: Window) -> ComponentDetails:
    reader, window = change.after, window.shared_by(9)
    structure, design, proofs = structure_of(reader), design_of(reader), proofs_of(reader)
    part = structure.part(id)
    item = None if structure.inferred else design.items[design_id(id)]
    arrows = [Arrow.of(pair, judged) for pair, judged in structure.dependencies.items() if id in pair]
    arrows.sort(key=pressing_first)
    problems = [each for each in published(reader) if each.path in part.lines and each.get("state") == "open"]

    def texts(found: list[str]) -> Page[str]:
        return window.page(found, lambda text: shorten(text, 2000))

    return ComponentDetails(
        reader.revision,
        change.before.revision,
        structure.inferred,
        box_of(reader, id, part),
        texts((item and item.get("responsibilities")) or []),
        texts(part.mappings),
        texts([scope for scope, paths in scope_files(reader).items() if not paths.isdisjoint(part.lines)]),
        window.page(
            design.sources([item.id] if item else [], "IMPLEMENTED_BY"),
            lambda id: ItemProof.of(design.items[id], proofs[id]),
        ),
        window.page(problems, ProblemItem.of),
        window.page(
            sorted(part.lines.items(), key=lambda each: (-each[1], each[0])), lambda each: Tally(*each)
        ),
        window.cut(_changed_paths(change, id)),
        window.cut([each for each in arrows if each.source == id]),
        window.cut([each for each in arrows if each.target == id]),
    )


def _changed_paths(change: Comparison, id: str) -> list[ChangedPath]:
    """In a file that components share, a change belongs to the owner of the symbol."""
    if not change.files:
        return []
    earlier, later = structure_before(change.before, change.after), structure_of(change.after)
    paths = {
        node.path
        for old, new, _ in (*change.files, *change.nodes)
        for node, structure in ((old, earlier), (new, later))
        if node and node.path and node.label in ("File", "Symbol") and structure.owner(node.id) == id
    }
    was, now = files_of(change.before), files_of(change.after)
    return [
        ChangedPath(path, "added" if path not in was else "removed" if path not in now else "changed")
        for path in sorted(paths)
    ]
