"""The files, symbols and design items that a goal points at."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from kg.answers.derived import per_revision
from kg.answers.design.state import design_of
from kg.answers.ranking.goal import Goal, Place, forms_of
from kg.answers.ranking.manifests import declaring
from kg.answers.ranking.text import rarity
from kg.model.graph import Node, path_of
from kg.model.words import count_words
from kg.store.reader import GraphReader

# What a frame counts for: the innermost, and each beside the one inside it.
_INNER_FRAME, _OUTER_FRAME = 1.5, 0.6
_MANIFEST = 3.0  # it has none of the other signals, which the files that import the package have
_INSTALLED = re.compile(r"-packages/|node_modules/|/lib/python|/pkg/mod/|/\.cargo/|/rustc/|/gems/|/go/src/")
_DESIGN_TEXT = ("intent", "statement", "decision", "responsibilities")
_MIN_DESIGN_MATCH = 0.3  # of the goal's words


class Mentions(NamedTuple):
    """Each with its share of a mention: a name that three files define gives each a third."""

    paths: dict[str, float]
    lines: dict[str, list[int]]  # by path, the innermost frame first
    symbols: dict[str, float]  # by id
    definers: dict[str, float]  # the files of those symbols
    design: dict[str, float]  # the items that it names or matches by id, best first
    designed: dict[str, float]  # the files that implement those


def mentions(reader: GraphReader, goal: Goal, about: Iterable[Node]) -> Mentions:
    """`about` is what the facts in the goal are about."""
    found = Mentions(defaultdict(float), {}, defaultdict(float), defaultdict(float), {}, defaultdict(float))
    in_places = {
        name for place in goal.places for name in (place.path.rpartition("/")[2], place.function) if name
    }
    by_name = defaultdict(list)
    for node in reader.nodes_named(in_places | {name.rpartition(".")[2] for name in goal.names}):
        by_name[node.label, node.name].append(node)
    weight = _INNER_FRAME
    for place in goal.places:
        functions = by_name["Symbol", place.function or ""]
        files = _files_at(reader, place, by_name["File", place.path.rpartition("/")[2]], functions)
        for file in files:
            share = (weight if place.line else place.weight) / len(files)
            found.paths[file.ref] = max(found.paths[file.ref], share)
            if place.line:
                same = [node for node in functions if node.path == file.path]
                found.lines.setdefault(file.ref, []).append(_line_now(place.line, same))
        if place.line and any(not file.is_test for file in files):
            weight *= _OUTER_FRAME
    for place_in_order, (path, line) in enumerate(declaring(reader, goal).items(), 1):
        found.paths[path] = max(found.paths[path], _MANIFEST / place_in_order**0.5)
        found.lines.setdefault(path, []).append(line)
    for name, weight in goal.names.items():
        if not by_name["File", name]:
            _add_symbols(found, _called(name, by_name["Symbol", name.rpartition(".")[2]]), weight)
    design = _design_matches(reader, goal)
    for node in about:
        if node.label == "File":
            found.paths[node.ref] = 1
        elif node.label == "Symbol":
            _add_symbols(found, [node], 1)
        elif node.id in design_of(reader).items:
            design[node.id] = 1
    found.design.update(sorted(design.items(), key=lambda each: (-each[1], each[0])))
    _add_designed(reader, found)
    return found


def _files_at(reader: GraphReader, place: Place, files: list[Node], functions: list[Node]) -> list[Node]:
    """Those that share most of the path's end. A frame's path starts elsewhere, and may be a library's."""
    written = [part for part in place.path.split("/") if part not in ("", ".", "..")]
    fits, is_installed = defaultdict(list), _INSTALLED.search(place.path)
    for file in files:
        own = file.ref.split("/")
        same = next(
            (n for n, (a, b) in enumerate(zip(own[::-1], written[::-1], strict=False)) if a != b), None
        )
        # Any library may have a `lib/utils.js`. The frame's function tells whether it is this one.
        is_doubtful = is_installed and set(own[-(same or len(own)) : -1]) <= {"src", "lib"}
        is_defined = any(node.path == file.path for node in functions)
        if (
            is_doubtful
            and not is_defined
            and (len(own) == 1 or not _has_words(reader, file, place.function or ""))
        ):
            continue
        if same is None:
            fits[min(len(own), len(written)), own == written].append(file)
        elif same and same > 1:
            fits[same, False].append(file)
    best = fits[max(fits)] if fits else []
    return [file for file in best if not file.is_test] or best


def _has_words(reader: GraphReader, file: Node, name: str) -> bool:
    words = list(count_words(name.encode()))
    counts = reader.word_counts(words).counts if words else {}
    return all(file.ref in counts.get(word, ()) for word in words)


def _line_now(line: int, functions: list[Node]) -> int:
    """A trace may come from another version, in which the function that it names stood elsewhere."""
    if any((node.start_line or 0) <= line <= (node.end_line or 0) for node in functions):
        return line
    return min((node.line or 1 for node in functions), key=lambda own: (abs(own - line), own), default=line)


def _called(name: str, symbols: list[Node]) -> list[Node]:
    """`name` may start with the symbol's class, or with its module."""
    owner = name.split(".")[-2:-1]
    same = [node for node in symbols if f".{node.qualified_name}".endswith("." + name)] or [
        node for node in symbols if owner and owner[0] in re.split(r"[/.:]", node.ref)
    ]
    same = same or symbols
    return [node for node in same if not node.is_test] or same


def _add_symbols(found: Mentions, symbols: list[Node], weight: float) -> None:
    paths = {node.path or "" for node in symbols}
    for node in symbols:
        found.symbols[node.id] += weight / len(paths)
    for path in paths:
        found.definers[path] += weight / len(paths)


def _design_matches(reader: GraphReader, goal: Goal) -> dict[str, float]:
    """An id counts 1. Words count by their share of the goal, so a chance word counts for nothing."""
    items = design_of(reader).items
    if not items:
        return {}
    having, shares = _design_words(reader), defaultdict[str, float](float)
    holders = {word: {id for form in forms_of(word) for id in having.get(form, ())} for word in goal.specific}
    # A word that no item has counts as the rarest that one has.
    worth = {word: goal.words[word] * rarity(len(ids) or 1, len(items)) for word, ids in holders.items()}
    for word, ids in holders.items():
        for id in ids:
            shares[id] += worth[word] / sum(worth.values())
    found = {id: share / 2 for id, share in shares.items() if share >= _MIN_DESIGN_MATCH}
    # An id that is a plain word, such as `store`, is only a word.
    typed = {each.rstrip(".:") for each in re.findall(r"[\w:.-]+", goal.text) if not each.isalpha()}
    return found | {id: 1.0 for id, item in items.items() if item.ref in typed and not item.ref.isalpha()}


@per_revision
def _design_words(reader: GraphReader) -> dict[str, list[str]]:
    having = defaultdict(list)
    for id, item in design_of(reader).items.items():
        texts = [item.ref, item.name, *(str(item.get(name) or "") for name in _DESIGN_TEXT)]
        for word in count_words(" ".join(texts).encode()):
            having[word].append(id)
    return having


def _add_designed(reader: GraphReader, found: Mentions) -> None:
    design = design_of(reader)
    for id, weight in list(found.design.items())[:10]:
        above = [id, *design.sources([id], "ACCEPTED_BY", "CONSTRAINED_BY"), *design.targets([id], "AFFECTS")]
        targets = design.targets([*above, *design.targets(above, "IMPLEMENTED_BY")], "MAPS_TO")
        paths = {path_of(target) for target in targets}
        for path in paths:
            found.designed[path] = max(found.designed[path], weight / len(paths) ** 0.25)
        if weight == 1:
            for target in targets:
                found.symbols[target] += 1 / len(targets)
