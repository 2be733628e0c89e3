"""Runs the constraints that have a `rule`."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from itertools import pairwise
from typing import Any

import msgspec

from kg.answers.architecture.cycles import dependencies_at, knots
from kg.answers.derived import files_of, sources_of, tree_of
from kg.answers.design.dependencies import Crossing, crossings
from kg.answers.design.findings import Instance, Issue, Place, instances_of, is_certain
from kg.answers.design.state import design_of
from kg.model.errors import KgError
from kg.model.globs import specificity
from kg.model.graph import Node, design_id, file_id, place_of
from kg.model.text import counted
from kg.store.reader import GraphReader

RunCypher = Callable[[GraphReader, str], list[dict[str, Any]]]  # all the rows of a query, or an error
Violation = tuple[str, str, list[Instance]]  # target, what is wrong, where


def rule_issues(reader: GraphReader, run_cypher: RunCypher) -> Iterator[Issue]:
    for constraint in design_of(reader).labelled("Constraint"):
        if constraint.get("rule"):
            yield from _issues(reader, constraint, run_cypher)


def _issues(reader: GraphReader, constraint: Node, run_cypher: RunCypher) -> Iterator[Issue]:
    rule, id = msgspec.json.decode(constraint.get("rule")), constraint.ref
    ignore = rule.get("ignore", design_of(reader).project.get("ignore", ()))
    checks = {"forbidden": _forbidden, "layers": _layers, "no-cycles": _no_cycles, "max-lines": _max_lines}
    try:
        found = list(
            _cypher(run_cypher(reader, rule["query"]))
            if rule["kind"] == "cypher"
            else checks[rule["kind"]](reader, rule, ignore)
        )
    except KgError as error:  # a rule that cannot run must not pass
        where = [Instance("", Place.of(constraint))]
        yield Issue(
            "broken-rule",
            True,
            id,
            "",
            f"{id} cannot be checked: {error.message}",
            "Correct the rule.",
            where,
        )
        return
    for target, wrong, instances in found:
        step = f"{constraint.get('statement')} See {constraint.path}:{constraint.line}."
        yield Issue(
            "rule-violation",
            is_certain(instances),
            id,
            target,
            f"{id} ({constraint.name}): {wrong}",
            step,
            instances,
        )


class _Selection:
    """Code, as a rule names it: by component, by `package:NAME` or by glob."""

    def __init__(self, reader: GraphReader, selectors: list[str]) -> None:
        design = design_of(reader)
        self._owners = design.owners
        self._components: dict[str | None, str] = {}
        self.places: dict[str, str] = {}  # a path or package id to the first selector that has it
        for selector in reversed(selectors):
            item = design.items.get(design_id(selector))
            if item and item.label == "Component":
                self._components[item.id] = selector
                places = [path for path, owner in design.owners.files.items() if owner == item.id]
            elif selector.startswith("package:"):
                places = _packages(reader, selector.removeprefix("package:"))
            elif not (places := tree_of(reader).match(selector.removeprefix("./").rstrip("/"))):
                raise KgError(f"{selector!r} is not a component, and matches no file.")
            self.places |= dict.fromkeys(places, selector)

    def of(self, id: str) -> str | None:
        """The selector that has this node."""
        by_file = self.places.get(place_of(id))
        if owner := self._owners.by_name(id):
            return self._components.get(owner) or (None if by_file in self._components.values() else by_file)
        return by_file


def _packages(reader: GraphReader, name: str) -> list[str]:
    """That package and those below it. None is no error: a rule may forbid what nobody imports yet."""

    def steps(text: str) -> list[str]:
        return re.split(r"[./\\]|::", text.removeprefix("node:").lower().replace("-", "_"))

    wanted, known = steps(name), [(steps(node.name), node) for node in reader.nodes_labelled(["Package"])]
    found = [node.id for own, node in known if own[: len(wanted)] == wanted]
    if not found and (wider := sorted(node.name for own, node in known if wanted[: len(own)] == own)):
        raise KgError(f"imports of {name!r} are known only as `package:{wider[-1]}`.")
    return found


def _crossings_between(
    reader: GraphReader, users: _Selection, used: _Selection, ignore: Collection[str]
) -> dict[tuple[str, str], list[Crossing]]:
    def keep(path: str, target: str) -> bool:
        return path in users.places and target in used.places and users.places[path] != used.places[target]

    grouped = defaultdict(list)
    for crossing in crossings(reader, design_of(reader).owners, ignore, keep):
        source, target = users.of(crossing.source_id), used.of(crossing.target_id)
        if source and target and source != target:
            grouped[source, target].append(crossing)
    return dict(sorted(grouped.items()))


def _forbidden(reader: GraphReader, rule: dict[str, Any], ignore: Collection[str]) -> Iterator[Violation]:
    users, used = _Selection(reader, rule["from"]), _Selection(reader, rule["to"])
    for (source, target), found in _crossings_between(reader, users, used, ignore).items():
        # With `from: src` and `to: src/db`, the files of `db` may use each other.
        if found := [each for each in found if used.of(each.source_id) != target]:
            yield f"{source} -> {target}", f"{source} depends on {target}", instances_of(found)


def _layers(reader: GraphReader, rule: dict[str, Any], ignore: Collection[str]) -> Iterator[Violation]:
    depth = {selector: level for level, layer in enumerate(rule["layers"]) for selector in layer}
    if len(depth) < sum(map(len, rule["layers"])):
        raise KgError("it lists a name in more than one layer.")
    # Components first, then narrow globs, so that `src/db` keeps its files where `src` is a layer too.
    items = design_of(reader).items
    selection = _Selection(
        reader, sorted(depth, key=lambda each: (design_id(each) in items, specificity(each)), reverse=True)
    )
    for (source, target), found in _crossings_between(reader, selection, selection, ignore).items():
        if depth[source] >= depth[target]:
            position = "beside" if depth[source] == depth[target] else "above"
            yield (
                f"{source} -> {target}",
                f"{source} depends on {target}, which is {position} it",
                instances_of(found),
            )


def _no_cycles(reader: GraphReader, rule: dict[str, Any], ignore: Collection[str]) -> Iterator[Violation]:
    grouped = dependencies_at(reader, rule["level"], ignore)
    if "among" in rule:
        among = _Selection(reader, rule["among"])
        inside = {
            pair: [each for each in found if among.of(each.source_id) and among.of(each.target_id)]
            for pair, found in grouped.items()
        }
        grouped = {pair: found for pair, found in inside.items() if found}
    found_knots = knots(grouped)
    knot_of = {member: knot.members[0] for knot in found_knots for member in knot.members}
    pairs = defaultdict(list)
    for user, used in sorted(grouped):
        if user in knot_of and knot_of[user] == knot_of.get(used):
            pairs[knot_of[user]].append((user, used))
    for members, example in found_knots:
        steps = list(pairwise(example))
        ordered = dict.fromkeys([*steps, *pairs[members[0]]])
        instances = [Instance(" -> ".join(pair), instances_of(grouped[pair])[0].where) for pair in ordered]
        yield (
            members[0],
            f"a cycle of {counted(len(members), rule['level'])}: {' → '.join(example)}",
            instances,
        )


def _max_lines(reader: GraphReader, rule: dict[str, Any], ignore: Collection[str]) -> Iterator[Violation]:
    among = _Selection(reader, rule["among"]) if "among" in rule else None
    for path, file in (files_of if among else sources_of)(reader).items():
        # A source file that was too large to read is over any sensible limit.
        too_large = (
            file.get("language")
            and file.get("sha256") is None
            and file.get("status") == "skipped"
            and _is_too_large(reader, path)
        )
        counts = not (file.is_test and "tests" in ignore) and (among is None or among.of(file_id(path)))
        if counts and ((file.end_line or 0) > rule["limit"] or too_large):
            size = f"{file.end_line:,} lines" if file.end_line else "too many lines to read"
            wrong = f"{path} has {size}, over {rule['limit']:,}"
            yield path, wrong, [Instance(path, Place(path, 1, "the whole file"))]


def _is_too_large(reader: GraphReader, path: str) -> bool:
    return any((each.path, each.code) == (path, "too-large") for each in reader.diagnostics())


def _cypher(rows: list[dict[str, Any]]) -> Iterator[Violation]:
    instances = []
    for row in rows:
        # A node stands for its id, and lends its place.
        nodes = [
            value
            for value in row.values()
            if isinstance(value, dict) and "properties" in value and "id" in value
        ]
        place = (nodes[0]["properties"] if nodes else {}) | {
            name.rpartition(".")[2]: value for name, value in row.items()
        }
        named = [
            value["id"] if value in nodes else value
            for name, value in row.items()
            if name.rpartition(".")[2] != "line"
        ]
        name = " ".join(
            value if isinstance(value, str) else msgspec.json.encode(value).decode() for value in named
        )
        line = place.get("line")
        instances.append(
            Instance(name, Place(str(place.get("path") or ""), line if isinstance(line, int) else 1, name))
        )
    if instances:
        yield "", f"its query returns {counted(len(instances), 'row')}", sorted(instances, key=repr)
