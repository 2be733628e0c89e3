"""A first look at a code base: its parts, how they depend on each other, and what they use."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from kg.answers.architecture.cycles import knots
from kg.answers.architecture.structure import structure_of
from kg.answers.derived import dependencies_of, files_of, per_revision, sources_of
from kg.answers.design.dependencies import established
from kg.answers.replies import Answer, Page, Window
from kg.answers.status import Tally
from kg.model.graph import GUESS, ref_of
from kg.model.text import counted
from kg.store.reader import GraphReader

_TOP = 8


class ComponentSummary(Struct):
    id: str
    files: int
    lines: int
    depends_on: list[str]  # as observed, the heaviest first
    used_by: int

    def text(self) -> str:
        uses = ", ".join(self.depends_on[:_TOP]) + ", …" * (len(self.depends_on) > _TOP)
        size = f"{counted(self.files, 'file')}, {counted(self.lines, 'line')}"
        return f"{self.id}: {size}; used by {self.used_by}" + f"; uses {uses}" * bool(uses)


class Overview(Answer):
    inferred: bool  # the components come from folders, since the design has none
    languages: list[Tally]  # lines outside tests
    test_files: int
    routes: int
    components: Page[ComponentSummary]
    components_in_cycles: int
    central_files: list[Tally]  # by the files that depend on them
    packages: list[Tally]  # by the files that import them

    def lines(self) -> Iterator[str]:
        def listed(tallies: list[Tally]) -> str:
            return ", ".join(f"{each.label} {each.count:,}" for each in tallies) or "none"

        yield f"Lines outside tests: {listed(self.languages)}"
        yield f"{counted(self.test_files, 'test file')}, {counted(self.routes, 'route')}"
        yield from self.components.lines(
            ComponentSummary.text, "Components, inferred from folders" if self.inferred else "Components"
        )
        yield f"Components in a cycle: {self.components_in_cycles}"
        yield f"Most depended on: {listed(self.central_files)}"
        yield f"Most used packages: {listed(self.packages)}"


def overview(reader: GraphReader, window: Window) -> Overview:
    structure, sources = structure_of(reader), sources_of(reader)
    code = {path: file for path, file in sources.items() if not file.is_test}
    sizes = {id: part.size(reader) for id, part in structure.parts.items()}
    grouped = established({pair: each.crossings for pair, each in structure.dependencies.items()})
    heaviest = sorted(grouped, key=lambda pair: (-sum(each.edge_count for each in grouped[pair]), pair))

    def summary(id: str) -> ComponentSummary:
        return ComponentSummary(
            id,
            *sizes[id],
            [used for user, used in heaviest if user == id][:50],
            sum(used == id for _, used in heaviest),
        )

    lines: Counter[str] = Counter()
    for file in code.values():
        lines[file.get("language")] += file.end_line or 0
    users, files = fan_in(reader), files_of(reader)
    return Overview(
        reader.revision,
        structure.inferred,
        _top(lines),
        len(sources) - len(code),
        sum(not route.is_test for route in reader.nodes_labelled(["Route"])),
        window.page(sorted(sizes, key=lambda id: (-sizes[id][1], id)), summary),
        sum(len(knot.members) for knot in knots(grouped)),
        _top({path: count for path, count in users.items() if path in code}),
        _top({ref_of(id): count for id, count in users.items() if id not in files}),
    )


@per_revision
def fan_in(reader: GraphReader) -> Counter[str]:
    """How many files outside tests import or call each file or package."""
    files = files_of(reader)
    used = (
        {target for target, how, _ in targets if how != GUESS}
        for path, targets in dependencies_of(reader).items()
        if not files[path].is_test
    )
    return Counter(target for targets in used for target in targets)


def _top(counts: dict[str, int]) -> list[Tally]:
    return [Tally(*each) for each in sorted(counts.items(), key=lambda each: (-each[1], each[0]))[:_TOP]]
