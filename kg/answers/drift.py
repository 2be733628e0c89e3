"""Where the code has left its design."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from kg.answers.naming import matches
from kg.answers.ownership import Owners
from kg.answers.replies import Answer, Page, Window
from kg.model.graph import Edge, Node, path_of
from kg.model.revision import DESIGN_FOLDERS
from kg.model.text import counted, shorten
from kg.model.vocabulary import DESIGN_LABELS
from kg.store.reader import GraphReader

_DEPENDENCIES = ("IMPORTS", "CALLS", "MAY_CALL")
_MAX_SITES, _MAX_PLACES = 5, 3


class Place(Struct, order=True):
    path: str
    line: int
    detail: str


class Finding(Struct):
    id: str  # the same in every run
    kind: str  # broken-mapping or undeclared-dependency
    blocking: bool
    subject: str  # a design item's id
    target: str  # the mapping, or the component that is depended on
    message: str
    next_step: str
    sites: list[Place]
    total_sites: int

    def text(self) -> str:
        more = [f"… {self.total_sites - len(self.sites):,} more"] * (self.total_sites > len(self.sites))
        details = [*(f"{site.path}:{site.line} {site.detail}" for site in self.sites), *more, self.next_step]
        return "\n    ".join(
            [f"{'blocking' if self.blocking else 'advisory'} {self.kind}: {self.message}", *details]
        )


class Drift(Answer):
    design_items: int
    design_errors: int  # items that could not be loaded are not judged
    blocking: int
    findings: Page[Finding]

    def lines(self) -> Iterator[str]:
        if self.design_errors:
            yield f"The design has {counted(self.design_errors, 'error')}, which may hide drift: see status."
        if not self.design_items:
            yield "There is no design to compare with. Describe components in .kg/design/components.yaml."
        elif not self.findings.total:
            yield f"No drift from {counted(self.design_items, 'design item')}."
        yield from self.findings.lines(Finding.text, f"Findings, {self.blocking} blocking")


def drift(reader: GraphReader, window: Window) -> Drift:
    items = sorted(reader.nodes_labelled(DESIGN_LABELS), key=lambda node: node.id)
    findings = [*_broken_mappings(reader, items), *_undeclared_dependencies(reader, items)]
    findings.sort(key=lambda finding: not finding.blocking)
    errors = sum(
        each.severity == "error"
        and each.path.startswith(DESIGN_FOLDERS)
        and not each.code.endswith("-mapping")
        for each in reader.diagnostics()
    )
    blocking = sum(finding.blocking for finding in findings)
    return Drift(
        reader.revision, len(items), errors, blocking, window.page(findings, lambda finding: finding)
    )


def _finding_id(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:12]


def _broken_mappings(reader: GraphReader, items: list[Node]) -> Iterator[Finding]:
    for item in items:
        for entry, line, reason in item.get("broken") or ():
            kind, _, target = entry.partition(":")
            name = target.partition("::")[2] or target.rpartition("/")[2]
            namesakes = [] if kind == "glob" else [node.ref for node in matches(reader, name)]
            hint = f" The name is now at {', '.join(namesakes)}." if 0 < len(namesakes) <= _MAX_PLACES else ""
            yield Finding(
                _finding_id("broken-mapping", item.ref, entry),
                *("broken-mapping", True, item.ref, shorten(entry, 500)),
                shorten(f"{item.ref}: {reason}", 500),
                f"Correct or remove the mapping.{hint}",
                [Place(item.path or "", line, shorten(entry, 500))],
                1,
            )


def _undeclared_dependencies(reader: GraphReader, items: list[Node]) -> Iterator[Finding]:
    components = {item.id: item for item in items if item.label == "Component"}
    if len(components) < 2:
        return
    design = list(reader.all_edges(["MAPS_TO", "DEPENDS_ON"]))
    owners = Owners(edge for edge in design if edge.label == "MAPS_TO")
    declared = {(edge.source, edge.target) for edge in design if edge.label == "DEPENDS_ON"}
    crossing: dict[tuple[str, str], list[Edge]] = defaultdict(list)
    for edge in reader.all_edges(_DEPENDENCIES):
        user, used = owners.of(edge.source), owners.of(edge.target)
        if user and used and user != used and (user, used) not in declared:
            crossing[user, used].append(edge)
    for (user, used), edges in sorted(crossing.items()):
        edges.sort(
            key=lambda edge: (edge.precision == "heuristic", path_of(edge.source), edge.lines, edge.target)
        )
        source, target, blocking = components[user], components[used].ref, edges[0].precision != "heuristic"
        yield Finding(
            _finding_id("undeclared-dependency", source.ref, target),
            *("undeclared-dependency", blocking, source.ref, target),
            f"{source.ref} {'depends' if blocking else 'may depend'} on {target}, and does not declare it",
            f"Remove the dependency, or add {target} to `depends_on` at {source.path}:{source.line}.",
            [
                Place(path_of(edge.source), edge.lines[0], f"{edge.label} {edge.target.partition(':')[2]}")
                for edge in edges[:_MAX_SITES]
            ],
            len(edges),
        )
