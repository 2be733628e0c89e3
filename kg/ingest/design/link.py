"""Parsed design files to nodes and edges, with the checks that need more than one file."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from msgspec import Struct

from kg.ingest.design.layout import in_design_folder
from kg.ingest.design.parsed import REFERENCE_FIELDS, Entry, Item, ParsedFile
from kg.ingest.design.targets import Code, Targets, Unmatched
from kg.ingest.design.wording import did_you_mean, quoted
from kg.model.globs import specificity
from kg.model.graph import REPOSITORY_ID, Diagnostic, Edge, Node, design_id

__all__ = ["Code", "LinkedDesign", "link_design"]


class LinkedDesign(Struct):
    nodes: list[Node]  # the repository, then the items by id
    edges: list[Edge]
    diagnostics: list[Diagnostic]  # those of the parsed files too


def link_design(files: Mapping[str, ParsedFile], code: Code) -> LinkedDesign:
    """The result depends on the content of `files` and `code`, never on their order."""
    return _Linker(dict(sorted(files.items())), code).link()


class _Declared(NamedTuple):
    path: str
    item: Item


class _Match(NamedTuple):
    path: str
    item: Item
    entry: Entry
    targets: list[str]


class _Linker:
    def __init__(self, files: dict[str, ParsedFile], code: Code) -> None:
        self._files = files
        self._targets = Targets(code)
        self._items: dict[str, _Declared] = {}
        self._invalid_ids = {id for file in files.values() for id in file["invalid_ids"]}
        self._broken: dict[str, list[list[str | int]]] = {}
        self._edges: dict[tuple[str, str, str], Edge] = {}
        self._diagnostics = [Diagnostic(*found) for file in files.values() for found in file["diagnostics"]]

    def link(self) -> LinkedDesign:
        repository = self._repository()
        self._declare_items()
        self._link_references()
        matches = self._match_entries()
        self._link_owners([match for match in matches if match.item["label"] == "Component"])
        for path, item, entry, targets in matches:
            if entry["kind"] == "test":
                if not any(self._targets.is_test(entry["path"], target) for target in targets):
                    message = f"{item['id']}: {quoted(entry['symbol'])} is not a test, so no run can prove it"
                    self._report(path, entry["line"], "not-a-test", message, "warning")
                for target in targets:
                    self._add_edge("VERIFIED_BY", design_id(item["id"]), target, entry["line"], entry["text"])
        return LinkedDesign(
            nodes=[repository, *(self._node(*self._items[id]) for id in sorted(self._items))],
            edges=[self._edges[key] for key in sorted(self._edges)],
            diagnostics=sorted(set(self._diagnostics)),
        )

    def _repository(self) -> Node:
        projects = [(path, *project) for path, file in self._files.items() for project in file["projects"]]
        if not projects:
            return Node(REPOSITORY_ID, "Repository", "repository")
        path, line, name, fields = projects[0]
        for other, other_line, _, _ in projects[1:]:
            message = f"the project is already described at {path}:{line}"
            self._report(other, other_line, "repeated-project", message)
        if not any(map(in_design_folder, self._files)):
            message = f"there are no design files in {path.partition('/')[0]}/design/"
            self._report(path, 0, "no-design-folder", message, "warning")
        names = [
            each.lower() for scope in fields.get("scopes", ()) for each in (scope["id"], *scope["aliases"])
        ]
        for repeated in sorted({each for each in names if names.count(each) > 1}):
            self._report(path, line, "repeated-id", f"the scope name {quoted(repeated)} is used twice")
        return Node(REPOSITORY_ID, "Repository", name, extra=fields or None)

    def _declare_items(self) -> None:
        """Where two items clash, the first by path and line stays."""
        product = None
        for path, file in self._files.items():
            for item in file["items"]:
                if first := self._items.get(item["id"]):
                    message = f"id {quoted(item['id'])} is already used at {first.path}:{first.item['line']}"
                    self._report(path, item["line"], "repeated-id", message)
                elif item["label"] == "Product" and product:
                    message = f"there can be only one product, and it is declared at {product}"
                    self._report(path, item["line"], "repeated-product", message)
                    self._invalid_ids.add(item["id"])
                else:
                    self._items[item["id"]] = _Declared(path, item)
                    if item["label"] == "Product":
                        product = f"{path}:{item['line']}"

    def _link_references(self) -> None:
        reverse: list[tuple[str, str, str, int]] = []
        for path, item in self._items.values():
            seen: set[tuple[str, str]] = set()
            for field, id, line in item["references"]:
                relation = REFERENCE_FIELDS[field]
                if (field, id) in seen:
                    self._report(path, line, "repeated-reference", f"'{field}' already lists {quoted(id)}")
                elif self._check_reference(path, field, id, line):
                    if relation.reverse:
                        reverse.append((relation.edge, design_id(id), design_id(item["id"]), line))
                    else:
                        self._add_edge(relation.edge, design_id(item["id"]), design_id(id), line)
                seen.add((field, id))
        # Last, so that an edge declared at both ends keeps the line in its source's own file.
        for edge in reverse:
            self._add_edge(*edge)

    def _check_reference(self, path: str, field: str, id: str, line: int) -> bool:
        wanted = REFERENCE_FIELDS[field].target
        if found := self._items.get(id):
            label = found.item["label"]
            if wanted is None or wanted == label:
                return True
            message = f"'{field}' takes {wanted.lower()} ids, not the {label.lower()} {quoted(id)}"
            self._report(path, line, "wrong-reference-kind", message)
        elif id not in self._invalid_ids:
            options = (item["id"] for _, item in self._items.values() if wanted in (None, item["label"]))
            message = f"'{field}' names {quoted(id)}, which is not declared{did_you_mean(id, options)}"
            self._report(path, line, "unknown-reference", message)
        return False

    def _match_entries(self) -> list[_Match]:
        matches = []
        for path, item in self._items.values():
            seen: set[str] = set()
            for entry in item["entries"]:
                text, line = entry["text"], entry["line"]
                if text in seen:
                    self._report(path, line, "repeated-reference", f"{quoted(text)} is already listed")
                    continue
                seen.add(text)
                try:
                    matches.append(_Match(path, item, entry, self._targets.find(entry)))
                except Unmatched as error:
                    self._report(path, line, error.code, f"{item['id']}: {error.reason}")
                    self._broken.setdefault(item["id"], []).append([text, line, error.reason])
        return matches

    def _link_owners(self, matches: list[_Match]) -> None:
        owners: dict[str, _Match] = {}
        for match in sorted(matches, key=_precedence):
            path, item, entry, targets = match
            for target in targets:
                owner = owners.setdefault(target, match)
                if owner is match:
                    self._add_edge("MAPS_TO", design_id(item["id"]), target, entry["line"], entry["text"])
                # Losing to a narrower mapping is by design. Losing to the same one is down to a tie-break.
                elif owner.item is not item and (entry["symbol"] or entry["text"] == owner.entry["text"]):
                    message = f"{item['id']}: {owner.item['id']} maps {quoted(entry['text'])} too and owns it"
                    self._report(path, entry["line"], "shared-mapping", message, "warning")
                    break

    def _node(self, path: str, item: Item) -> Node:
        extra: dict[str, Any] = {"design_id": item["id"], **item["properties"]}
        if item["id"] in self._broken:
            extra["broken"] = self._broken[item["id"]]
        return Node(design_id(item["id"]), item["label"], item["name"], path, line=item["line"], extra=extra)

    def _add_edge(self, label: str, source: str, target: str, line: int, mapping: str | None = None) -> None:
        edge = Edge(label, source, target, "design", "declared", (line,), mapping)
        self._edges.setdefault((label, source, target), edge)

    def _report(self, path: str, line: int, code: str, message: str, severity: str = "error") -> None:
        self._diagnostics.append(Diagnostic(path, line, code, message, severity))


def _precedence(match: _Match) -> tuple[object, ...]:
    """Sorts exact entries first, then globs from narrow to wide."""
    entry = match.entry
    if entry["kind"] != "glob":
        return 0, match.item["id"], entry["text"]
    return 1, [-measure for measure in specificity(entry["path"])], match.item["id"], entry["text"]
