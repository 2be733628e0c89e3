"""What is larger than a project's conventions allow, or lies in none of its scopes."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from kg.answers.derived import per_revision, sources_of
from kg.answers.design.scopes import unscoped
from kg.answers.design.state import design_of
from kg.answers.replies import Answer, Page, Window
from kg.model.graph import Node
from kg.model.text import counted
from kg.model.vocabulary import CONVENTIONS
from kg.store.reader import GraphReader


class Breach(Struct):
    code: str  # oversized-module, long-function, crowded-folder or unscoped-source
    subject: str
    size: int
    limit: int

    def text(self) -> str:
        size = counted(
            self.size, "line" if self.code in ("oversized-module", "long-function") else "source file"
        )
        wrong = " in no scope" if self.code == "unscoped-source" else f", over {self.limit:,}"
        return f"{self.code}: {self.subject} has {size}{wrong}"


class Conventions(Answer):
    breaches: Page[Breach]  # the worst first

    def lines(self) -> Iterator[str]:
        yield from self.breaches.lines(Breach.text, "Warnings", empty="All conventions are kept.")


def convention_status(reader: GraphReader, window: Window) -> Conventions:
    return Conventions(reader.revision, window.cut(_breaches(reader)))


@per_revision
def _breaches(reader: GraphReader) -> list[Breach]:
    from kg.store.screening.reader import as_shown, unscreened

    limits = CONVENTIONS | design_of(reader).project.get("conventions", {})
    lengths = {path: file.end_line or 0 for path, file in sources_of(reader).items() if not file.is_test}
    long_enough = [path for path, lines in lengths.items() if lines > limits["max_function_lines"]]
    # Only the few that are too long are screened.
    functions = (
        as_shown(reader, node)
        for node in unscreened(reader).nodes_in(long_enough)
        if node.kind in ("function", "method", "constructor") and _length(node) > limits["max_function_lines"]
    )
    measures = [
        ("oversized-module", lengths, limits["max_file_lines"]),
        (
            "long-function",
            {node.ref: _length(node) for node in functions},
            limits["max_function_lines"],
        ),
        (
            "crowded-folder",
            Counter(path.rpartition("/")[0] or "." for path in lengths),
            limits["max_folder_files"],
        ),
        ("unscoped-source", Counter(path.partition("/")[0] for path in unscoped(reader)), 0),
    ]
    return [
        Breach(code, subject, size, limit)
        for code, sizes, limit in measures
        for subject, size in sorted(sizes.items(), key=lambda each: (-each[1], each[0]))
        if size > limit
    ]


def _length(node: Node) -> int:
    return (node.end_line or 0) - (node.line or 0) + 1
