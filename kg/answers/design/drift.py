"""Where the code has left its design: in one revision, and through a change."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from kg.answers.change.comparison import Comparison, Pair
from kg.answers.derived import sources_of
from kg.answers.design.dependencies import against_design
from kg.answers.design.findings import Finding, Instance, Issue, Place, instances_of, is_certain
from kg.answers.design.rules import RunCypher, rule_issues
from kg.answers.design.state import Design, design_errors, design_of
from kg.answers.naming import matches
from kg.answers.replies import Answer, Page, Window
from kg.model.graph import Node, ref_of
from kg.model.revision import Revision
from kg.model.text import counted
from kg.store.reader import GraphReader

_MAX_PLACES = 3
# The fields that say what code must do. Correcting a mapping or a name asks nothing of the code.
_DEMANDS = {"intent", "statement", "decision", "responsibilities"}
NO_DESIGN = "There is no design. `kg design init --infer` proposes one from the code."


class Drift(Answer):
    base: Revision | None
    design_items: int
    design_errors: int  # items that could not be loaded are not judged
    blocking: int
    findings: Page[Finding]

    def lines(self) -> Iterator[str]:
        if self.design_errors:
            yield f"The design has {counted(self.design_errors, 'error')}, which may hide drift."
        elif not self.design_items:
            yield NO_DESIGN
        if self.design_items and not self.findings.total:
            yield f"No drift from {counted(self.design_items, 'design item')}."
        yield from self.findings.lines(Finding.text, f"Findings, {self.blocking} blocking")
        if self.base:
            yield f"Changes are judged since {self.base.text()}."


def drift(reader: GraphReader, change: Comparison | None, run_cypher: RunCypher, window: Window) -> Drift:
    issues = drift_issues(reader, change, run_cypher)
    return Drift(
        reader.revision,
        change and change.before.revision,
        len(design_of(reader).items),
        len(design_errors(reader)),
        sum(issue.blocking for issue in issues),
        window.page(issues, lambda issue: issue.finding(reader)),
    )


def drift_issues(reader: GraphReader, change: Comparison | None, run_cypher: RunCypher) -> list[Issue]:
    """Blocking ones first."""
    design = design_of(reader)
    if not design.items:
        return []
    issues = [
        *_broken_mappings(reader, design, change.nodes if change else []),
        *rule_issues(reader, run_cypher),
        *(_design_drift(design, change) if change else ()),
        *(_implementation_drift(design, change) if change else ()),
        *_dependencies(reader, design),
        *_unmapped(reader, design),
        *_unread(reader, design),
    ]
    return sorted(issues, key=lambda issue: not issue.blocking)


def _broken_mappings(reader: GraphReader, design: Design, pairs: list[Pair]) -> Iterator[Issue]:
    moves = {
        pair.old.ref: pair.new.ref for pair in pairs if pair.old and pair.new and pair.old.id != pair.new.id
    }
    for item in design.items.values():
        for entry, line, reason in item.get("broken") or ():
            kind, _, target = entry.partition(":")
            path, _, symbol = target.partition("::")
            moved = [
                new
                for old, new in moves.items()
                if old == target or (symbol and old.startswith(path + "::") and old.endswith("." + symbol))
            ]
            if moved:
                step = f"It was moved or renamed to {moved[0]}. Map that."
            else:
                namesakes = [] if kind == "glob" else matches(reader, symbol or path.rpartition("/")[2])
                hint = f" The name is now at {', '.join(node.ref for node in namesakes)}."
                step = "Correct or remove the mapping." + hint * (0 < len(namesakes) <= _MAX_PLACES)
            where = [Instance(entry, Place(item.path or "", line, entry))]
            yield Issue("broken-mapping", True, item.ref, entry, f"{item.ref}: {reason}", step, where)


def _dependencies(reader: GraphReader, design: Design) -> Iterator[Issue]:
    judged = against_design(reader)
    for user, used in (pair for pair in judged if judged[pair].state == "undeclared"):
        source, target = design.items[user], ref_of(used)
        instances = instances_of(judged[user, used].crossings)
        verb = "depends" if is_certain(instances) else "may depend"
        message = f"{source.ref} {verb} on {target}, and does not declare it"
        step = f"Remove the dependency, or add {target} to `depends_on` at {source.path}:{source.line}."
        yield Issue(
            "undeclared-dependency", is_certain(instances), source.ref, target, message, step, instances
        )
    for user, used in (pair for pair in judged if judged[pair].state == "unobserved"):
        source, target = design.items[user], ref_of(used)
        message = f"{source.ref} declares {target}, and no import or call shows it"
        step = "Remove it from `depends_on`, unless it is reached in a way that syntax does not show."
        yield Issue(
            "unobserved-dependency",
            False,
            source.ref,
            target,
            message,
            step,
            [Instance(target, Place.of(source))],
        )


def _unmapped(reader: GraphReader, design: Design) -> Iterator[Issue]:
    owners = design.owners
    by_folder = defaultdict(list)
    for path, file in sources_of(reader).items() if design.labelled("Component") else ():
        if not (file.is_test or path in owners.files or path in owners.split_files) and file.end_line:
            by_folder["/".join(path.split("/")[:-1][:2]) or "."].append(path)
    for folder, paths in by_folder.items():
        message = f"no component owns {counted(len(paths), 'source file')} in {folder}"
        instances = [Instance(path, Place(path, 1, "unmapped")) for path in paths]
        yield Issue(
            "unmapped-code",
            False,
            folder,
            "",
            message,
            "Add them to a component's `implementation`.",
            instances,
        )


def _unread(reader: GraphReader, design: Design) -> Iterator[Issue]:
    """It advises only, since vendored and generated files often cannot be read."""
    owned, by_owner = design.owners.files, defaultdict(list)
    for path, file in sources_of(reader).items():
        if file.get("status") != "parsed" and path in owned and not file.is_test:
            by_owner[ref_of(owned[path])].append(Instance(path, Place(path, 1, file.get("status"))))
    for owner, instances in sorted(by_owner.items()):
        message = f"{counted(len(instances), 'file')} of {owner} could not be read in full, so may hide drift"
        yield Issue("unread-code", False, owner, "", message, "`kg status` says why.", instances)


def _design_drift(design: Design, change: Comparison) -> Iterator[Issue]:
    """A symbol that the design names blocks. One that only lies in a mapped file advises, if it is public."""
    earlier, touched = design_of(change.before), change.design_changes()
    grouped: dict[tuple[str, bool], list[Instance]] = defaultdict(list)
    for pair in change.nodes:
        old = pair.old
        if old and old.label == "Symbol" and (pair.new is None or "signature" in pair.changed):
            owner, named = earlier.owners.of(old.id), old.id in earlier.owners.symbols
            if (
                owner
                and (named or (old.is_public and not old.is_test))
                and not touched & _own_items(owner, earlier, design)
            ):
                what = "was removed" if pair.new is None else "has a new signature"
                grouped[owner, named].append(
                    Instance(old.ref, Place.of(pair.node, f"{old.qualified_name} {what}"))
                )
    for (owner, named), instances in sorted(grouped.items()):
        symbols = counted(len(instances), "mapped symbol" if named else "public symbol")
        message = f"{symbols} of {ref_of(owner)} changed, and its design did not"
        step = f"Update {ref_of(owner)}, or one of its requirements or decisions, or undo the change."
        instances.sort(key=lambda each: each.name)
        yield Issue(
            "design-drift", named, ref_of(owner), "mapped" if named else "public", message, step, instances
        )


def _own_items(component: str, *designs: Design) -> set[str]:
    own = {component}
    for design in designs:
        holders = [component, *design.sources([component], "IMPLEMENTED_BY")]
        own.update(
            holders,
            design.targets(holders, "ACCEPTED_BY", "CONSTRAINED_BY"),
            design.sources(holders, "AFFECTS"),
        )
    return own


def _implementation_drift(design: Design, change: Comparison) -> Iterator[Issue]:
    earlier = design_of(change.before)
    code = [pair for pair in change.nodes if pair.node.label in ("Symbol", "File")]
    changed = {pair.node.id for pair in code}
    changed.update(design.components_of(pair.new.id for pair in code if pair.new))
    changed.update(earlier.components_of(pair.old.id for pair in code if pair.old))
    for pair in sorted(change.nodes, key=lambda pair: pair.node.id):
        item = pair.new
        # A first design describes code that is there already.
        is_new_demand = pair.old is None and pair.node.label == "Requirement" and bool(earlier.items)
        if item and item.id in design.items and (is_new_demand or _DEMANDS.intersection(pair.changed)):
            implementers = _implementers(design, item)
            if implementers and changed.isdisjoint(implementers):
                names = ", ".join(map(ref_of, implementers[:5]))
                what = "is new" if pair.old is None else "changed"
                message = f"{item.ref} {what}, and nothing that implements it changed"
                step = f"Check that this still holds for {names}."
                yield Issue(
                    "implementation-drift",
                    False,
                    item.ref,
                    "",
                    message,
                    step,
                    [Instance(item.ref, Place.of(item))],
                )


def _implementers(design: Design, item: Node) -> list[str]:
    """The components behind an item, and a criterion's tests."""
    bound: Iterable[str] = [
        item.id,
        *design.targets([item.id], "AFFECTS"),
        *design.sources([item.id], "CONSTRAINED_BY", "ACCEPTED_BY"),
    ]
    reached = {*bound, *design.targets(bound, "IMPLEMENTED_BY")}
    components = [id for id in sorted(reached) if design.items[id].label == "Component"]
    return components + design.targets([item.id], "VERIFIED_BY")
