"""Finds the one node that a user means, or says why it cannot."""

import re

from kg.answers.replies import Item, in_reading_order
from kg.model.errors import Ambiguous, BadInput, NotFound
from kg.model.graph import Node, design_id, file_id
from kg.model.vocabulary import PROSE_LABELS
from kg.store.reader import GraphReader

MAX_CANDIDATES = 20
_MAX_SUGGESTIONS = 5
_SEPARATOR = re.compile(r"::|->|\\|(?<=\w)[#:](?=[^\W\d])")
_DECORATION = re.compile(
    r"^\(\*?(?=\w+\)\.)|(?<=\w)\)(?=\.)|(?<=\w)(\([^()]*\)|/\d+)$"
)  # `(*T).m`, `f(int)`, `f/2`
_SIMILAR = 70  # percent


def find_one(reader: GraphReader, text: str) -> Node:
    """`text` is `name`, `Class.name`, `path::Class.name`, a path, or an id."""
    if text != text.strip() and (exact := reader.nodes([file_id(text), f"symbol:{text}"])):
        return next(iter(exact.values()))  # a file's name may have a space at either end
    text = text.strip().removesuffix("()")
    if not text:
        raise BadInput("Name a symbol as `name`, `Class.name` or `path::Class.name`, or a file by its path.")
    found = matches(reader, text)
    if len(found) == 1:
        return found[0]
    if not found:
        similar = suggestions(reader, text)
        raise NotFound(f"{text!r} was not found." + (" Did you mean:" if similar else ""), similar)
    overloads = len({(node.path, node.qualified_name) for node in found}) < len(found)
    options = [Item.of(node).text() + f"  {node.signature}" * overloads for node in found[:MAX_CANDIDATES]]
    shown = f" The first {MAX_CANDIDATES} follow; a search lists all." if len(found) > MAX_CANDIDATES else ""
    raise Ambiguous(
        f"{text!r} is ambiguous: it has {len(found)} definitions.{shown} Ask with one of:", options
    )


def find_file(reader: GraphReader, text: str) -> Node:
    node = find_one(reader, text)
    if node.label != "File":
        place = f" of {node.path}" if node.path else ""
        raise BadInput(
            f"{text!r} is not a file, but a {node.kind or node.label.lower()}{place}. Give a file's path."
        )
    return node


def matches(reader: GraphReader, text: str) -> list[Node]:
    place, separator, name = text.partition("::")
    path = _relative(reader, place)
    exact = [f"symbol:{path}::{name}"] if separator else [file_id(path)]
    if found := reader.nodes([*exact, text] if ":" in text else exact):
        return [next(iter(found.values()))]
    if not separator or not re.search(r"[./]", place):  # `Type::method` has no path
        path, name = "", text
    dotted = _SEPARATOR.sub(".", _DECORATION.sub("", name)).lstrip(".")
    last, file_name = dotted.rpartition(".")[2], _relative(reader, text).rpartition("/")[2]
    named = [
        node
        for node in reader.nodes_named({last, name, file_name})
        if not path or _ends_with(node.path, path, "/")
    ]
    symbols = [node for node in named if node.label in ("Symbol", "Route") and node.name in (last, name)]
    candidates = (
        [
            node
            for node in symbols
            if node.qualified_name == dotted and (path or "." in dotted) and node.kind != "suite"
        ]
        or [node for node in symbols if node.name == name or _ends_with(node.qualified_name, dotted, ".")]
        or [
            node
            for node in named
            if node.label == "File" and _ends_with(node.path, _relative(reader, text), "/")
        ]
        or [node for node in symbols if _in_module(node, dotted)]
        or [node for node in named if node.label == "Package" and node.name == text]
        or list(reader.nodes([design_id(text), f"package:{text}", f"document:{text}"]).values())
    )
    # A constructor, a test group and an inline handler only borrow their name.
    routes = {node.name for node in candidates if node.label == "Route"}
    own = [
        node
        for node in candidates
        if node.kind not in ("constructor", "suite") and (node.label == "Route" or node.name not in routes)
    ]
    return sorted(own or candidates, key=in_reading_order)


def suggestions(reader: GraphReader, text: str) -> list[str]:
    from rapidfuzz import fuzz, process

    is_path = "/" in text and "::" not in text
    wanted = (
        text.rpartition("/")[2]
        if is_path
        else _SEPARATOR.sub(".", _DECORATION.sub("", text)).rpartition(".")[2] or text
    )
    names, start = reader.names(), wanted.lower()
    folded = list(map(str.lower, names))
    alike = process.extract(start, folded, scorer=fuzz.ratio, score_cutoff=_SIMILAR, limit=None)
    close = sorted((-score, names[at]) for _, score, at in alike)
    longer = sorted(
        (len(name), name) for name, lower in zip(names, folded, strict=True) if lower.startswith(start)
    )
    ranked = list(dict.fromkeys(name for _, name in (*close[:_MAX_SUGGESTIONS], *longer[:_MAX_SUGGESTIONS])))
    nodes = [
        node for node in reader.nodes_named(ranked) if node.name in ranked and node.label not in PROSE_LABELS
    ]
    nodes.sort(
        key=lambda node: (
            ranked.index(node.name),
            node.is_test,
            -fuzz.ratio(text, node.ref[-len(text) :]),
            node.id,
        )
    )
    return [Item.of(node).text() for node in nodes[:_MAX_SUGGESTIONS]]


def _relative(reader: GraphReader, path: str) -> str:
    return path.removeprefix(reader.revision.root + "/").removeprefix("./")


def _ends_with(whole: str | None, end: str, separator: str) -> bool:
    return whole is not None and (whole == end or whole.endswith(separator + end))


def _in_module(node: Node, dotted: str) -> bool:
    """As in `shop.cart.Cart.add` or `crate::cart::add`: the extra names must be in its path."""
    if not _ends_with(dotted, node.qualified_name or "", "."):
        return False
    module = dotted.removesuffix(f".{node.qualified_name}").lower().replace("-", "_").split(".")
    steps = iter(re.split(r"[./]", (node.path or "").lower().replace("-", "_")))
    return all(step in steps for step in module if step != "crate")
