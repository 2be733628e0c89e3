"""A revision as a model may see it.

An ignored file keeps its path, lines and edges, so counts stay true. It loses its text, and its symbols
get names that say nothing. Everywhere else, secrets are redacted.
"""

import hashlib
import re
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, Self, TypeVar, cast

from msgspec.structs import replace

from kg.model.graph import Diagnostic, Edge, Node, Site, path_of
from kg.model.secrets import REDACTED, keyed, redact
from kg.store.reader import Direction, GraphReader, Subgraph, WordCounts
from kg.store.screening.reply import HIDDEN, Withheld, without_ignored
from kg.store.screening.rules import IgnoreRules

Reader = TypeVar("Reader", bound=GraphReader)

_ALIAS = re.compile(r"hidden_[0-9a-f]{10}")
_PLACED_ID = re.compile(r"(\w+:)(.+?)(::|#)(.+)", re.DOTALL)  # a label, a path and a name within it
# The properties that answers compute with, and that quote no prose or code.
_STRUCTURE = frozenset(
    {"design_id", "priority", "status", "risk", "rule", "implementation", "verification", "method"}
    | {"sha256", "language", "severity", "provider", "precision", "outcome", "result", "state"}
    | {"source", "producer", "basis", "revision", "time", "suppression"}
)
_RECORDED = ("Evidence", "Problem", "Suppression", "Fact")  # they come from records, which may quote any file
_OUTPUT = ("summary", "details")
_CODE_HASHES = ("body_hash", "signature_hash")
_MAX_REMEMBERED = 200_000
_clean_files: set[str] = set()  # the hashes of those with no secret


def screened(reader: Reader, rules: IgnoreRules, secret: bytes) -> Reader:
    """The same one each time, so that what answers work out from it is kept."""
    kept = vars(reader)
    if "screened" not in kept or kept["screened"].rules is not rules:
        kept["screened"] = ScreenedReader(reader, rules, secret)
    return cast(Reader, kept["screened"])


def is_hidden(reader: GraphReader, path: str | None) -> bool:
    """Whether this reader withholds the file's text and names."""
    return isinstance(reader, ScreenedReader) and reader.hides(path)


def as_shown(reader: GraphReader, node: Node) -> Node:
    """A node that was made from a record, as this reader would give it."""
    return reader._nodes([node])[0] if isinstance(reader, ScreenedReader) else node


def copies_in_pieces(reader: GraphReader) -> bool:
    """Whether look-ups give what a whole copy has. An alias can be looked up only once it was given out."""
    return not (isinstance(reader, ScreenedReader) and reader.rules)


def as_copied(reader: GraphReader, nodes: Iterable[Node]) -> Iterable[Node]:
    """Nodes that were looked up, as `all_nodes` gives them."""
    return map(reader._with_shown_hashes, nodes) if isinstance(reader, ScreenedReader) else nodes


def unscreened(reader: GraphReader) -> GraphReader:
    """For what is kept, and never for a reply."""
    return reader.unscreened if isinstance(reader, ScreenedReader) else reader


def hides_any(reader: GraphReader) -> bool:
    return isinstance(reader, ScreenedReader) and bool(reader.ignored_files)


class ScreenedReader:
    def __init__(self, reader: GraphReader, rules: IgnoreRules, secret: bytes) -> None:
        self.unscreened, self.rules, self._secret = reader, rules, secret
        self._real: dict[str, str] = {}  # the ids and names that were given out, to what they stand for
        self._shown: dict[str, str] = {}  # ids with a secret in them, to what is given out
        self._clean: set[str] = set()  # the ids of nodes with nothing to withhold
        self._withheld: dict[str, Withheld] = {}
        self._has_seen_all = False

    def __getattr__(self, name: str) -> Any:
        """What holds only paths and counts, and what belongs to a store, is passed on."""
        return getattr(self.unscreened, name)

    @cached_property
    def build_id(self) -> str:
        """Its own, so that Cypher runs on a copy of what a model may see."""
        return self._digest(repr((self.__getattr__("build_id"), self.rules.key)))

    def over(self, reader: GraphReader) -> GraphReader:
        """Another reader of this revision, screened alike."""
        return cast(GraphReader, ScreenedReader(reader, self.rules, self._secret))

    def hides(self, path: str | None) -> bool:
        return bool(path and self.rules and self.rules.ignores(path))

    @property
    def _is_plain(self) -> bool:
        """So far, every id and name has been given out as it is."""
        return not (self.rules or self._shown)

    @cached_property
    def ignored_files(self) -> list[Node]:
        return [file for path, file in self.unscreened.files().items() if self.hides(path)]

    @cached_property
    def _lacks_ignored_text(self) -> bool:
        """As in a store that was sent no source. A quotation of it then cannot be recognised."""
        code = (file for file in self.ignored_files if file.get("language") and file.end_line)
        return any(self.unscreened.source(file) is None for file in islice(code, 1))

    def withheld(self, file: Node) -> Withheld:
        """What to look for in other text."""
        if file.id not in self._withheld:
            lines = (self.unscreened.source(file) or "").split("\n")
            names = {node.name for node in self.unscreened.nodes_in([file.ref]) if node.label == "Symbol"}
            self._withheld[file.id] = Withheld({line.strip() for line in lines}, names)
        return self._withheld[file.id]

    def design_version(self) -> Hashable:
        return self.unscreened.design_version(), self.rules.key

    def nodes(self, ids: Collection[str]) -> dict[str, Node]:
        found = self._nodes(self.unscreened.nodes(self._real_ids(ids)).values())
        return {node.id: node for node in found}

    def nodes_named(self, names: Collection[str]) -> list[Node]:
        wanted = {name.lower() for name in names}
        found = self._nodes(self.unscreened.nodes_named([self._real.get(name, name) for name in names]))
        return [node for node in found if node.name.lower() in wanted]

    def nodes_labelled(self, labels: Collection[str]) -> list[Node]:
        return self._nodes(self.unscreened.nodes_labelled(labels))

    def nodes_in(self, paths: Collection[str]) -> list[Node]:
        return self._nodes(self.unscreened.nodes_in(paths))

    def nodes_containing(self, fragments: Sequence[str]) -> list[Node]:
        found = self.unscreened.nodes_containing(fragments)
        # One that matched by a withheld name must not show that it did.
        return [new for old, new in zip(found, self._nodes(found), strict=True) if new.name == old.name]

    def names(self) -> list[str]:
        return self._names

    @cached_property
    def _names(self) -> list[str]:
        if self.rules:
            return list(
                {
                    node.name
                    for node in self._nodes(self.unscreened.all_nodes())
                    if not _ALIAS.fullmatch(node.name)
                }
            )
        return redact("\0\n".join(self.unscreened.names())).split("\0\n")

    def neighbours(
        self, ids: Collection[str], direction: Direction, labels: Collection[str]
    ) -> list[tuple[Edge, Node]]:
        found = self.unscreened.neighbours(self._real_ids(ids), direction, labels)
        if self._is_plain and self._clean.issuperset([node.id for _, node in found]):
            return found
        distinct = {node.id: node for _, node in found}
        shown = dict(zip(distinct, self._nodes(distinct.values()), strict=True))
        nodes = (shown[node.id] for _, node in found)
        return list(zip(self._edges(edge for edge, _ in found), nodes, strict=True))

    def edges_between(self, path: str, target: str) -> list[Edge]:
        return self._edges_alone(self.unscreened.edges_between(path, target))

    def sites_named(self, names: Collection[str], *, external: bool = False) -> list[Site]:
        asked = {self._real.get(name, name): name for name in names}
        found = self.unscreened.sites_named(asked, external=external)
        self._meet({site.source for site in found})
        if self._is_plain:
            return found
        shown = [
            replace(site, source=self._id(site.source), name=asked.get(site.name, site.name))
            for site in found
        ]
        # An ignored file's calls count for what a model can see. Others would confirm a guess at its text.
        withheld = {site.name for site in shown if self.hides(path_of(site.source))}
        withheld -= {node.name for node in self.nodes_named(withheld)} if withheld else set()
        return [site for site in shown if not (site.name in withheld and self.hides(path_of(site.source)))]

    def count_sites(self, names: Collection[str], but: Collection[str]) -> int:
        if self._is_plain:
            return self.unscreened.count_sites(names, but)
        return GraphReader.count_sites(self, names, but)

    def sites_from(self, ids: Collection[str]) -> list[Site]:
        return [
            replace(site, source=self._id(site.source), name=self._alias(site.name))
            if self.hides(path_of(site.source))
            else replace(site, source=self._id(site.source))
            for site in self.unscreened.sites_from(self._real_ids(ids))
        ]

    def word_counts(self, words: Collection[str]) -> WordCounts:
        found, ignores = self.unscreened.word_counts(words), self.rules.ignores
        if not self.rules:
            return found
        counts = {
            word: {path: count for path, count in paths.items() if not ignores(path)}
            for word, paths in found.counts.items()
        }
        in_path = {
            word: {path for path in paths if not ignores(path)} for word, paths in found.in_path.items()
        }
        return found._replace(counts=counts, in_path=in_path)

    def source(self, file: Node) -> str | None:
        text = None if self.hides(file.path) else self.unscreened.source(file)
        return text and self._without_secrets(file, text)

    def sources(
        self, files: Sequence[Node], wanted: Callable[[bytes], object]
    ) -> Iterable[tuple[Node, bytes]]:
        """Only what is wanted is redacted. It is then tried again, so that a secret cannot be guessed."""
        shown = [file for file in files if not self.hides(file.path)] if self.rules else files
        for file, data in self.unscreened.sources(shown, wanted):
            if file.get("sha256") not in _clean_files:
                data = self._without_secrets(file, data.decode(errors="replace")).encode()
            if file.get("sha256") in _clean_files or wanted(data):
                yield file, data

    def _without_secrets(self, file: Node, text: str) -> str:
        if file.get("sha256") in _clean_files:
            return text
        shown = redact(text)
        if shown is text:
            if len(_clean_files) > _MAX_REMEMBERED:
                _clean_files.clear()
            _clean_files.add(file.get("sha256"))
        return shown

    def diagnostics(self) -> list[Diagnostic]:
        return [
            replace(each, message=HIDDEN if self.hides(each.path) else redact(each.message))
            for each in self.unscreened.diagnostics()
        ]

    def all_nodes(self) -> Iterator[Node]:
        """For a copy that a model queries, so with the hashes that it may see."""
        return map(self._with_shown_hashes, self._all_nodes())

    def _all_nodes(self) -> list[Node]:
        found = self._nodes(self.unscreened.all_nodes())
        self._has_seen_all = True
        return found

    def _with_shown_hashes(self, node: Node) -> Node:
        hashes = {name: self.property_of(node, name) for name in _CODE_HASHES}
        if node.extra and node.extra.get("sha256"):
            hashes["extra"] = node.extra | {"sha256": self._hash_of(node)}
        return replace(node, **hashes)

    def property_of(self, node: Node, name: str) -> Any:
        """For a reply. Answers compute with the plain hashes that nodes hold."""
        if (value := node.get(name)) and name in _CODE_HASHES:
            return keyed(value, self._secret)[: len(value)]
        return self._hash_of(node) if value and name == "sha256" else value

    def _hash_of(self, file: Node) -> str:
        plain: str = file.get("sha256")
        if not self.hides(file.path):
            text = None if plain in _clean_files else self.unscreened.source(file)
            if not text or self._without_secrets(file, text) is text:
                return plain
        return keyed(plain, self._secret)

    def all_edges(self, labels: Collection[str] | None = None) -> Iterator[Edge]:
        # In a whole copy, both ends must have the ids that the nodes have.
        if labels is None and not self._has_seen_all:
            self._all_nodes()
        edges = self.unscreened.all_edges(labels)
        return edges if self._is_plain else iter(self._edges(edges))

    def apart_from(self, other: Self) -> Subgraph:
        found = self.unscreened.apart_from(other.unscreened)
        return Subgraph(self._nodes(found.nodes), self._edges_alone(found.edges))

    def _nodes(self, nodes: Iterable[Node]) -> list[Node]:
        found, clean = list(nodes), self._clean
        new = [at for at, node in enumerate(found) if node.id not in clean and node.label != "File"]
        # One pass over many costs far less than one for each.
        for start in range(0, len(new), 200):
            batch = new[start : start + 200]
            text = "\0\n".join([_text_of(found[at]) for at in batch])
            has_secret = redact(text) is not text
            if not (has_secret or self.rules):
                clean.update([found[at].id for at in batch])
                continue
            for at in batch:
                node = found[at]
                if self.hides(node.path):
                    found[at] = self._hidden(node)
                elif self.rules and node.extra and node.label in _RECORDED:
                    found[at] = self._redacted(self._recorded(node))
                elif has_secret and REDACTED in redact(_text_of(node)):
                    found[at] = self._redacted(node)
                else:
                    clean.add(node.id)
        return found

    def _hidden(self, node: Node) -> Node:
        extra = node.extra and {
            name: value if name in _STRUCTURE else _each_text(value, lambda _: HIDDEN)
            for name, value in node.extra.items()
        }
        return replace(
            node,
            id=self._id(node.id),
            name=self._alias(node.name),
            qualified_name=node.qualified_name and self._alias(node.qualified_name),
            signature=node.signature and HIDDEN,
            doc=None,
            extra=extra,
        )

    def _recorded(self, node: Node) -> Node:
        """Screened here and not only in the reply, since a query can transform text before it gets there."""
        extra = dict(node.extra or {})
        subject = str(extra.pop("subject", ""))
        if "::" in subject and self.hides(subject.partition("::")[0]):
            subject = self._id(f"symbol:{subject}").partition(":")[2]
        if self._lacks_ignored_text or ("::" in subject and self.hides(subject.partition("::")[0])):
            extra |= {name: _each_text(extra[name], lambda _: HIDDEN) for name in _OUTPUT if extra.get(name)}
        if details := extra.get("details"):  # each starts with its place, if it has one
            extra["details"] = [HIDDEN if self.hides(each.partition(":")[0]) else each for each in details]
        may_quote = node.label == "Problem" and extra["source"] in ("test", "review")
        extra = without_ignored(extra, self, ran_code=may_quote or any(map(extra.get, _OUTPUT)))
        return replace(node, extra=extra | ({"subject": subject} if subject else {}))

    def _redacted(self, node: Node) -> Node:
        if (id := redact(node.id)) is not node.id:  # the number keeps two such ids apart
            shown = self._shown[node.id] = f"{id}#{int(self._digest(node.id)[:8], 16)}"
            self._real[shown] = node.id
        texts = ("name", "qualified_name", "signature", "doc")
        return replace(
            node,
            id=self._id(node.id),
            extra=node.extra and {name: _each_text(value, redact) for name, value in node.extra.items()},
            **{name: _each_text(getattr(node, name), redact) for name in texts},
        )

    def _edges(self, edges: Iterable[Edge]) -> list[Edge]:
        if self._is_plain:
            return list(edges)
        return [replace(edge, source=self._id(edge.source), target=self._id(edge.target)) for edge in edges]

    def _edges_alone(self, edges: list[Edge]) -> list[Edge]:
        """For those whose ends may not have been given out."""
        self._meet({edge.source for edge in edges} | {edge.target for edge in edges})
        return self._edges(edges)

    def _meet(self, ids: set[str]) -> None:
        """An id with a secret in it has its stand-in only once its node has been screened."""
        new = ids - self._clean
        if redact(text := "\0\n".join(new)) is not text:
            self._nodes(self.unscreened.nodes(new).values())

    def _id(self, id: str) -> str:
        if id in self._clean:
            return id
        if (shown := self._shown.get(id)) is None:
            parts = self.rules and not id.startswith("file:") and _PLACED_ID.fullmatch(id)
            if parts and id.startswith(("symbol:", "route:")):  # a path may have a # in it
                parts = re.fullmatch(r"(\w+:)(.+?)(::)(.+)", id, re.DOTALL)
            if not parts or not self.hides(parts[2]):
                return id
            shown = self._shown[id] = "".join([*parts.groups()[:3], self._alias(parts[4])])
            self._real[shown] = id
        return shown

    def _alias(self, name: str) -> str:
        """The same for the same name, so that a diff can follow a symbol."""
        shown = ".".join(
            # Answers know what such names as `__init__` mean, and they tell nothing.
            part if re.fullmatch(r"__[a-z]+__", part) else f"hidden_{self._digest(part)[:10]}"
            for part in name.split(".")
        )
        self._real[shown] = name
        return shown

    def _digest(self, text: str) -> str:
        """Keyed, or a model could hash a guess and compare."""
        return hashlib.blake2b(text.encode(), key=self._secret, digest_size=16).hexdigest()

    def _real_ids(self, ids: Collection[str]) -> Collection[str]:
        """Without the true ids of what is withheld, which a model could otherwise test its guesses on."""
        unknown = [id for id in ids if id not in self._clean and id not in self._real]
        # It may have been given out by the reader of another revision.
        if paths := {
            parts[2]
            for id in unknown
            if ("hidden_" in id or REDACTED in id) and (parts := _PLACED_ID.fullmatch(id))
        }:
            self.nodes_in(paths)
        if not self._real and not self.rules:
            return ids
        return [self._real.get(id, id) for id in ids if self._id(id) == id or id in self._real]


def _text_of(node: Node) -> str:
    text = f"{node.id}\0\n{node.signature or ''}\0\n{node.doc or ''}"
    if node.label == "Symbol" and not node.extra:
        return text
    values = (each if isinstance(each, list) else [each] for each in (node.extra or {}).values())
    return "\0\n".join([text, node.name, *(str(one) for each in values for one in each)])


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, list):
        return [_each_text(each, change) for each in value]
    return change(value) if isinstance(value, str) else value
