"""What a phrase of a question stands for: a symbol, a file, a folder, a design item or a package."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from kg.answers.ask.cues import sole_name
from kg.answers.ask.inquiry import Inquiry, is_sample
from kg.answers.ask.phrasings import KINDS
from kg.answers.ask.wording import a, kind_of, listed, named
from kg.answers.change.targets import USES, with_members
from kg.answers.derived import sources_of
from kg.answers.design.state import design_of
from kg.answers.naming import matches
from kg.model.graph import Node, path_of
from kg.model.text import counted
from kg.store.reader import GraphReader

_PLACES = "file|module|package|folder|directory|component|library|layer"
_NOUN = rf"(?:{KINDS}|{_PLACES}|requirement|type|symbol|func|decorator|helper|object)"
_PHRASE = re.compile(
    rf"(?:(?:the|an?|our|my|this|that|any) )*(?:(?P<before>{_NOUN}) (?:(?:called|named) )?)?(?P<name>.+?)"
    rf"(?: (?P<after>{_NOUN}))?(?: (?P<link>in|of|on|from) (?:the )?(?:{_NOUN} )?(?P<holder>\S+)(?:"
    rf" {_NOUN})?)?",
    re.IGNORECASE,
)
_ASPECT = re.compile(
    r"^(?:the |an? )?(?:signature|return (?:type|value)|behaviou?r|implementation|body|name|value|type"
    r"|parameters?|arguments?|logic|source|code) (?:of|for) ",
    re.IGNORECASE,
)
_QUOTES = "`'\"“”"
_CODE = re.compile(r"`([^`]+)`|([\w$@./:#-]*[\w/])(\(\))?")
_LOOKS_LIKE_CODE = re.compile(r"[_/.$]|::|[a-z][A-Z]|[A-Z]-\w")
_CALLABLE, _TYPES = ("function", "method"), ("class", "struct", "interface", "trait", "enum")
_VALUES = ("variable", "constant", "type")
_MAX_NAMES, _MAX_RANKED = 8, 200


class Subject(NamedTuple):
    name: str  # as it reads in a sentence
    nodes: list[Node]  # what the name may mean, the likeliest first; for a folder, its files
    paths: frozenset[str] = frozenset()  # for a file, folder or component
    folder: str | None = None

    @property
    def node(self) -> Node:
        return self.nodes[0]

    def inside(self, reader: GraphReader) -> list[Node]:
        """With all that it holds."""
        return reader.nodes_in(self.paths) if self.paths else with_members(reader, self.nodes[:1])


def bare_name(phrase: str) -> str:
    """Without articles, quotes and a word for its kind."""
    parts = _PHRASE.fullmatch(phrase)
    return (parts["name"] if parts and not parts["holder"] else phrase).strip(_QUOTES).removesuffix("()")


def find_subject(inquiry: Inquiry, phrase: str, *, loosely: bool = True, noun: str = "") -> Subject | None:
    """With `loosely`, a name among many words will do. A wrong kind or place is corrected."""
    phrase = _ASPECT.sub("", phrase)
    if not (parts := _PHRASE.fullmatch(phrase)):
        return None
    noun = (parts["before"] or parts["after"] or noun).lower()
    holder = parts["holder"] and _named(inquiry, parts["holder"], "")
    found = None
    if holder or not parts["holder"]:
        # "The session interface" may be `SessionInterface`.
        joined = parts["after"] and _named(inquiry, f"{parts['name']} {noun}", "")
        found = joined or _named(inquiry, parts["name"], noun)
    if found and holder:
        found = _within(inquiry, found, holder, corrects=parts["link"].lower() == "in")
    if found:
        return _of_kind(inquiry, _without_tests(found), noun)
    names = list(_code_names(phrase))[:_MAX_NAMES] if loosely else []
    for name in dict.fromkeys(filter(None, [*names, sole_name(phrase, may_be_a_word=loosely)])):
        if found := _named(inquiry, name, ""):
            return _without_tests(found)
    return None


def _without_tests(subject: Subject) -> Subject:
    """A test's own definition is meant only where there is no other."""
    return subject._replace(nodes=[node for node in subject.nodes if not node.is_test] or subject.nodes)


def tell_of_namesakes(inquiry: Inquiry, subject: Subject) -> None:
    if subject.folder is None and (others := subject.nodes[1:]):
        inquiry.more.append(
            f"This is about `{subject.node.ref}`, the likeliest of"
            f" {counted(len(subject.nodes), 'definition')}"
            f" with that name. You can also ask about {listed((f'`{each.ref}`' for each in others), 3)}."
        )


def _code_names(phrase: str) -> Iterator[str]:
    """The surest first."""
    found = list(_CODE.finditer(phrase))
    yield from (
        each[1] or each[2] for each in found if each[1] or each[3] or _LOOKS_LIKE_CODE.search(each[2])
    )
    yield from (each[2] for each in found if each.start() and re.fullmatch(r"[A-Z]\w+", each[2] or ""))


def _named(inquiry: Inquiry, text: str, noun: str) -> Subject | None:
    reader, name = inquiry.reader, text.strip(_QUOTES).removesuffix("()").removesuffix("'s")
    if not name or name.count(" ") > 3:
        return None
    nodes = inquiry.ran("definitions named", name, matches(reader, name))
    # A module is meant rather than a test's variable, or a method that happens to have its name.
    is_minor = all(
        node.is_test or node.label == "Package" or node.qualified_name != node.name for node in nodes
    )
    is_plain = not any(node.label == "File" for node in nodes)
    if re.fullmatch(_PLACES, noun) or (is_minor and is_plain and noun not in KINDS.split("|")):
        if item := design_of(reader).items.get(f"design:{name}"):
            return _subject(reader, [item])
        if (place := _module(reader, name)) and (not nodes or not place.node.is_test):
            return place
    if not nodes:
        nodes = _respelled(reader, name)
        nodes = [node for node in nodes if node.kind in _TYPES and noun not in _CALLABLE] or nodes
    return _subject(reader, _likeliest_first(reader, nodes)) if nodes else None


def _respelled(reader: GraphReader, name: str) -> list[Node]:
    """In another case, or as one identifier: `request context` for `RequestContext`."""
    holder, _, last = name.rpartition(".")
    spellings = {last.replace(" ", ""), last.replace(" ", "_")}
    found = [
        node
        for node in reader.nodes_named(spellings)
        if node.label == "Symbol"
        and not node.is_test
        and (not holder or f".{node.qualified_name}".lower().endswith(f".{name.lower()}"))
    ]
    return found or [
        item
        for item in design_of(reader).items.values()
        if name.lower() in (item.name.lower(), item.ref.lower())
    ]


def _subject(reader: GraphReader, nodes: list[Node]) -> Subject:
    node, design = nodes[0], design_of(reader)
    if node.label == "File":
        return Subject(named(node), nodes, frozenset([node.ref]))
    owners = {node.id, *design.targets([node.id], "IMPLEMENTED_BY")} if node.id in design.items else ()
    paths = {path for path, owner in design.owners.files.items() if owner in owners}
    paths |= {path_of(id) for id, owner in design.owners.symbols.items() if owner in owners}
    return Subject(named(node), nodes, frozenset(paths))


def _module(reader: GraphReader, name: str) -> Subject | None:
    """A folder, or a file without its extension: `db/models`, `django.db` or `sessions`."""
    end = "/" + name.strip("/").removeprefix("./").replace(".", "/").replace("::", "/")
    sources = sources_of(reader)
    places: dict[str, list[Node]] = {}
    for path, file in sources.items():
        if (at := f"/{path}".find(end + "/")) >= 0:
            places.setdefault(path[: at + len(end)], []).append(file)
        elif f"/{path}".rpartition(".")[0].endswith(end):
            places[path] = [file]
    if not places:
        return None
    best = min(
        places,
        key=lambda each: (
            places[each][0].is_test,
            is_sample(each.rstrip("/")),  # lying in one, not being one
            each.count("/") - each.endswith("/"),
            -len(places[each]),
            each,
        ),
    )
    files = places[best]
    if not best.endswith("/"):
        return _subject(
            reader, files + [sources[each] for each in places if each in sources and each != best]
        )
    return Subject(f"`{best}`", files, frozenset(file.ref for file in files), best)


def _likeliest_first(reader: GraphReader, nodes: list[Node]) -> list[Node]:
    if len(nodes) == 1:
        return nodes
    nodes = sorted(nodes, key=lambda node: (node.is_test, node.id))
    ids = [node.id for node in nodes[:_MAX_RANKED]]
    edges = (edge for edge, _ in reader.neighbours(ids, "in", (*USES, "IMPORTS")))
    uses = Counter(edge.target for edge in edges if edge.label not in ("MAY_CALL", "OVERRIDES"))
    return sorted(
        nodes,
        key=lambda node: (
            node.is_test,
            is_sample(node.path),
            node.kind in _VALUES and not uses[node.id],
            -uses[node.id],
        ),
    )


def _within(inquiry: Inquiry, found: Subject, holder: Subject, *, corrects: bool) -> Subject | None:
    if held := held_by(found, holder):
        return _subject(inquiry.reader, held)
    # It may be inherited or used there, and then the phrase is no mistake.
    mentions = any(found.node.name in inquiry.source(path) for path in sorted(holder.paths)[:200])
    if corrects and holder.paths and found.node.label == "Symbol" and not mentions:
        inquiry.say(
            f"{found.name} is not in {holder.name}: it is defined in `{found.node.path}`.",
            "contradicted",
            inquiry.cite(found.node),
        )
    return found if found.node.label == "Symbol" else None


def held_by(found: Subject, holder: Subject) -> list[Node]:
    prefixes = tuple(node.id + "." for node in holder.nodes)
    paths = holder.paths | {node.ref for node in holder.nodes if node.label == "File"}
    return [node for node in found.nodes if node.path in paths or node.id.startswith(prefixes)]


def is_of_kind(node: Node, noun: str) -> bool:
    """People say function for a method, and class for a struct."""
    return kind_of(node) == noun or any(noun in group and node.kind in group for group in (_CALLABLE, _TYPES))


def _of_kind(inquiry: Inquiry, found: Subject, noun: str) -> Subject:
    if noun not in (*_CALLABLE, *_TYPES) or found.node.label != "Symbol":
        return found
    exact = [node for node in found.nodes if node.kind == noun]
    if fitting := exact or [node for node in found.nodes if is_of_kind(node, noun)]:
        return _subject(inquiry.reader, fitting)
    # A variable may hold a function or a class.
    if found.node.kind in (*_CALLABLE, *_TYPES) and not found.node.name.lower().endswith(noun):
        statement = f"{found.name} is not {a(noun)}: it is {a(kind_of(found.node))}."
        inquiry.say(statement, "contradicted", inquiry.cite(found.node))
    return found
