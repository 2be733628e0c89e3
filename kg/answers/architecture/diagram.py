"""All that a diagram of the architecture shows."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from kg.answers.architecture.structure import Part, Structure, structure_before, structure_of
from kg.answers.change.comparison import Comparison
from kg.answers.derived import sources_of
from kg.answers.design.dependencies import Judged
from kg.answers.proof.rollup import proofs_of
from kg.answers.replies import Answer, Page, Window
from kg.model.graph import CALL, GUESS, IMPORT, TYPE_IMPORT, design_id, ref_of
from kg.model.revision import Revision
from kg.model.text import counted, shorten
from kg.store.reader import GraphReader


class Box(Struct):
    id: str
    name: str
    files: int
    lines: int
    proof: str | None  # of the requirements that it implements
    change: str | None = None  # added, removed or changed since the base

    def text(self) -> str:
        notes = [counted(self.files, "file"), counted(self.lines, "line"), self.proof, self.change]
        return f"{self.id}: {', '.join(filter(None, notes))}"


class Arrow(Struct):
    source: str
    target: str
    state: str  # aligned, undeclared or unobserved; with no design, observed
    imports: int
    calls: int
    guesses: int
    change: str | None = None  # added, removed, or changed from another state

    @staticmethod
    def of(pair: tuple[str, str], judged: Judged) -> "Arrow":
        counts: Counter[str] = Counter()
        for crossing in judged.crossings:
            counts[crossing.how] += crossing.edge_count
        return Arrow(*pair, judged.state, counts[IMPORT] + counts[TYPE_IMPORT], counts[CALL], counts[GUESS])

    def text(self) -> str:
        counts = {"import": self.imports, "call": self.calls, "possible call": self.guesses}
        notes = [self.state, *(counted(count, what) for what, count in counts.items() if count), self.change]
        return f"{self.source} → {self.target}: {', '.join(filter(None, notes))}"


class Architecture(Answer):
    base: Revision | None
    inferred: bool  # the components come from folders, since the design has none
    source_files: int  # outside tests
    owned_files: int  # those of them that are in a component
    components: Page[Box]  # the largest first
    dependencies: Page[Arrow]  # drift and changes first, then the heaviest

    def lines(self) -> Iterator[str]:
        if self.base:
            yield f"Changes are marked since {self.base.text()}."
        yield f"Source files in a component: {self.owned_files:,} of {self.source_files:,}"
        yield from self.components.lines(Box.text, "Components" + ", inferred from folders" * self.inferred)
        yield from self.dependencies.lines(Arrow.text, "Dependencies")


def architecture(reader: GraphReader, change: Comparison | None, window: Window) -> Architecture:
    structure = structure_of(reader)
    boxes = {id: box_of(reader, id, part) for id, part in structure.parts.items()}
    arrows = {pair: Arrow.of(pair, judged) for pair, judged in structure.dependencies.items()}
    if change:
        _mark(change, structure, boxes, arrows)
    code = {path for path, file in sources_of(reader).items() if file.end_line and not file.is_test}
    window = window.shared_by(2)
    return Architecture(
        reader.revision,
        change and change.before.revision,
        structure.inferred,
        len(code),
        len(code & {path for part in structure.parts.values() for path in part.lines}),
        window.cut(sorted(boxes.values(), key=lambda each: (-each.lines, each.id))),
        window.cut(sorted(arrows.values(), key=pressing_first)),
    )


def box_of(reader: GraphReader, id: str, part: Part) -> Box:
    proof = proofs_of(reader).get(design_id(id))
    return Box(id, shorten(part.name, 200), *part.size(reader), proof.state if proof else None)


def pressing_first(arrow: Arrow) -> tuple[object, ...]:
    is_plain = arrow.state in ("aligned", "observed") and not arrow.change
    return is_plain, -arrow.imports - arrow.calls, arrow.source, arrow.target


def _mark(
    change: Comparison, later: Structure, boxes: dict[str, Box], arrows: dict[tuple[str, str], Arrow]
) -> None:
    earlier = structure_before(change.before, change.after)
    touched: set[str | None] = set(map(ref_of, change.design_changes()))
    for old, new, _ in (each for each in change.nodes if each.node.label in ("File", "Symbol", "Route")):
        touched.update(side.owner(node.id) for side, node in ((earlier, old), (later, new)) if node)
    for id, box in boxes.items():
        box.change = "added" if id not in earlier.parts else "changed" if id in touched else None
    for id in earlier.parts.keys() - later.parts.keys():
        boxes[id] = replace(box_of(change.before, id, earlier.parts[id]), change="removed")
    for pair, arrow in arrows.items():
        was = earlier.dependencies.get(pair)
        is_restated = was and was.state != arrow.state and earlier.inferred == later.inferred
        arrow.change = "added" if was is None else "changed" if is_restated else None
    for pair in earlier.dependencies.keys() - later.dependencies.keys():
        arrows[pair] = replace(Arrow.of(pair, earlier.dependencies[pair]), change="removed")
