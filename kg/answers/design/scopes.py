"""The areas that a project declares, and its conventions of size."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from kg.answers.derived import per_revision, sources_of, tree_of
from kg.answers.design.state import design_of
from kg.answers.replies import Answer, Page, Window
from kg.model.errors import NotFound
from kg.model.text import counted
from kg.model.vocabulary import CONVENTIONS
from kg.store.reader import GraphReader


class ScopeSummary(Struct):
    id: str
    aliases: list[str]
    roots: list[str]
    source_files: int

    def text(self) -> str:
        names = " = ".join([self.id, *self.aliases])
        return f"{names}: {counted(self.source_files, 'source file')} in {', '.join(self.roots)}"


class Scopes(Answer):
    scopes: Page[ScopeSummary]
    unmapped: Page[str]  # source outside tests that is in no scope

    def lines(self) -> Iterator[str]:
        yield from self.scopes.lines(
            ScopeSummary.text, "Scopes", empty="No scopes are declared. Add `scopes` to .kg/project.yaml."
        )
        yield from self.unmapped.lines(str, "Source in no scope")


class Breach(Struct):
    code: str  # oversized-module, long-function, crowded-folder or unscoped-source
    subject: str
    size: int
    limit: int


class Conventions(Answer):
    breaches: Page[Breach]  # the worst first

    def lines(self) -> Iterator[str]:
        if not self.breaches.total:
            yield "All conventions are kept."
        yield from self.breaches.lines(
            lambda each: f"{each.code}: {each.subject} has {each.size:,}, over {each.limit:,}", "Warnings"
        )


@per_revision
def scope_files(reader: GraphReader) -> dict[str, set[str]]:
    scopes = design_of(reader).project.get("scopes", ())
    return {
        scope["id"]: {path for root in scope["roots"] for path in tree_of(reader).match(root)}
        for scope in scopes
    }


def files_in_scopes(reader: GraphReader, names: str | None) -> set[str] | None:
    """`names` are scopes or their aliases, with commas between. None stands for every file."""
    if not names or not names.strip(", "):
        return None
    scopes = design_of(reader).project.get("scopes", ())
    ids = {name.lower(): scope["id"] for scope in scopes for name in (scope["id"], *scope["aliases"])}
    wanted = [name.strip().lower() for name in names.split(",") if name.strip()]
    if unknown := [name for name in wanted if name not in ids]:
        raise NotFound(
            f"There is no scope {unknown[0]!r}." + (" The scopes are:" if ids else ""),
            sorted(set(ids.values()))[:50],
        )
    return {path for name in wanted for path in scope_files(reader)[ids[name]]}


def scope_status(reader: GraphReader, window: Window) -> Scopes:
    sources, files, window = sources_of(reader), scope_files(reader), window.shared_by(2)
    summaries = [
        ScopeSummary(scope["id"], scope["aliases"], scope["roots"], len(files[scope["id"]] & sources.keys()))
        for scope in design_of(reader).project.get("scopes", ())
    ]
    return Scopes(reader.revision, window.cut(summaries), window.page(_unscoped(reader), str))


def _unscoped(reader: GraphReader) -> list[str]:
    if not (files := scope_files(reader)):
        return []
    scoped = set().union(*files.values())
    return [path for path, file in sources_of(reader).items() if not file.is_test and path not in scoped]


def convention_status(reader: GraphReader, window: Window) -> Conventions:
    limits = CONVENTIONS | design_of(reader).project.get("conventions", {})
    lengths = {path: file.end_line or 0 for path, file in sources_of(reader).items() if not file.is_test}
    long_enough = [path for path, lines in lengths.items() if lines > limits["max_function_lines"]]
    functions = (
        node for node in reader.nodes_in(long_enough) if node.kind in ("function", "method", "constructor")
    )
    measures = [
        ("oversized-module", lengths, limits["max_file_lines"]),
        (
            "long-function",
            {node.ref: (node.end_line or 0) - (node.line or 0) + 1 for node in functions},
            limits["max_function_lines"],
        ),
        (
            "crowded-folder",
            Counter(path.rpartition("/")[0] or "." for path in lengths),
            limits["max_folder_files"],
        ),
        ("unscoped-source", Counter(path.partition("/")[0] for path in _unscoped(reader)), 0),
    ]
    breaches = [
        Breach(code, subject, size, limit)
        for code, sizes, limit in measures
        for subject, size in sorted(sizes.items(), key=lambda each: (-each[1], each[0]))
        if size > limit
    ]
    return Conventions(reader.revision, window.cut(breaches))
