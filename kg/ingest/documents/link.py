"""Finds what a document's sections mention. A name that could mean two things means neither."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from kg.ingest.design.layout import design_paths
from kg.ingest.documents.sections import LINK, WORD, Mention, Section
from kg.ingest.view import View, mention_read, pack_reads
from kg.model.graph import Edge, design_id, document_id, file_id
from kg.model.parts import Contents
from kg.model.testfiles import TEST_KINDS, is_test_path

PROVIDER = "documents"
Target = tuple[str, str]  # a node's id, and the precision of an edge to it


class DocumentLinker:
    def __init__(self, view: View) -> None:
        self._view = view
        self._reads: set[int] = set()
        self._symbols: dict[str, list[tuple[str, str, str]]] = {}

    def link(self, path: str) -> Contents:
        sections = map(Section._make, self._view.section(path, "interface").get("sections", ()))
        self._reads = set()
        edges = [
            edge
            for section in sections
            for edge in self.edges(document_id(path, section.anchor), section.mentions, path)
        ]
        return Contents(edges=edges, reads=pack_reads(self._reads))

    def edges(self, source: str, mentions: Iterable[Mention], path: str | None) -> Iterator[Edge]:
        """`path` is None for a document from outside, whose links lead to no file here."""
        found: dict[str, list[tuple[str, int]]] = defaultdict(list)
        for how, text, line in mentions:
            if (target := self._target(how, text, path)) and target[0] != file_id(path or ""):
                found[target[0]].append((target[1], line))
        for id, sites in found.items():
            precision = "declared" if any(each == "declared" for each, _ in sites) else "heuristic"
            yield Edge("MENTIONS", source, id, PROVIDER, precision, tuple(sorted({n for _, n in sites})))

    @cached_property
    def design_ids(self) -> set[str]:
        view = self._view
        files = (view.section(path, "interface") for path in design_paths(view.paths) if view.has_facts(path))
        return {item["id"] for file in files for item in file["items"]}

    def _target(self, how: str, text: str, document: str | None) -> Target | None:
        if how == LINK:
            path = posixpath.normpath(posixpath.join(posixpath.dirname(document or ""), text)).lstrip("/")
            return (file_id(path), "declared") if document and path in self._files_like(path) else None
        self._reads.add(mention_read(text))
        precision = "heuristic" if text.isalpha() else "declared"  # a plain word may mean something else
        design = [(design_id(text), precision)] if text in self.design_ids else []
        if how == WORD:
            return design[0] if design else None
        found = design + (self._files(text) or self._symbols_for(text))
        return found[0] if len(found) == 1 else None

    def _files(self, text: str) -> list[Target]:
        text = text.removeprefix("./")
        if "." not in text and "/" not in text and not text[:1].isupper():  # a word, unlike `Makefile`
            return []
        paths = self._files_like(text)
        if text in paths and "/" in text:
            return [(file_id(text), "declared")]
        return [(file_id(path), "heuristic") for path in paths if f"/{path}".endswith("/" + text)]

    def _symbols_for(self, text: str) -> list[Target]:
        if text.isalpha() and text.islower():  # `name` or `json` is more often a key, a value or a command
            return []
        place, separator, rest = text.removesuffix("()").partition("::")
        place, dotted = (place, rest) if separator and "." in place else ("", text.removesuffix("()"))
        dotted = re.sub(r"::|#", ".", dotted)
        candidates = self._symbols_named(dotted.rpartition(".")[2])
        if place:
            candidates = [each for each in candidates if f"/{each[1]}".endswith("/" + place)]
        else:
            candidates = [each for each in candidates if not is_test_path(each[1])]
        found = [each for each in candidates if f".{each[2]}".endswith("." + dotted)] or [
            each for each in candidates if _is_in_module(dotted, *each[1:])
        ]
        return [(id, "declared" if path == place else "heuristic") for id, path, _ in found]

    def _files_like(self, path: str) -> list[str]:
        name = path.rpartition("/")[2]
        self._reads.add(mention_read(name))
        return self._by_name.get(name, [])

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._view.paths:
            found[path.rpartition("/")[2]].append(path)
        return found

    def _symbols_named(self, name: str) -> list[tuple[str, str, str]]:
        """The id, path and qualified name of each. A constructor only borrows its name."""
        self._reads.add(mention_read(name))
        if name not in self._symbols:
            self._symbols[name] = [
                (id, path, re.sub(r"#\d+$", "", id.removeprefix(f"symbol:{path}::")))
                for id, path, kind, _ in self._view.symbols_named(name)
                if kind != "constructor" and kind not in TEST_KINDS and not path.endswith((".css", ".html"))
            ]
        return self._symbols[name]


def _is_in_module(dotted: str, path: str, qualified: str) -> bool:
    """As in `shop.cart.Cart`: the names before the symbol's own are steps of its path."""
    steps = iter(re.split(r"[./]", path.replace("-", "_")))
    module = dotted.removesuffix("." + qualified)
    return module != dotted and all(step in steps for step in module.split("."))
