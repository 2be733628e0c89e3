"""What a symbol, a file, a folder or a design item is."""

from collections import Counter
from posixpath import dirname

from kg.answers.ask.inquiry import Inquiry
from kg.answers.ask.locating import define
from kg.answers.ask.subjects import Subject, find_subject, tell_of_namesakes
from kg.answers.ask.usage import file_link, uses
from kg.answers.ask.verifying import proof
from kg.answers.ask.wider import described, named_or_topic, not_found, required
from kg.answers.ask.wording import VERBS, command, first_sentence, listed, named
from kg.answers.change.targets import USES
from kg.answers.derived import dependencies_of, files_of, sources_of
from kg.answers.design.state import design_of
from kg.answers.replies import in_reading_order
from kg.model.graph import GUESS, Node, ref_of
from kg.model.text import counted

_MAX_RANKED = 3000
_RELATIONS = {
    "IMPLEMENTED_BY": "It is implemented by",
    "DEPENDS_ON": "It declares that it depends on",
    "CONSTRAINED_BY": "It is bound by",
    "ACCEPTED_BY": "It is accepted by",
    "VERIFIED_BY": "It is verified by",
    "AFFECTS": "It affects",
}


def explain(inquiry: Inquiry) -> None:
    if not (subject := named_or_topic(inquiry)):
        return
    tell_of_namesakes(inquiry, subject)
    if subject.node.id in design_of(inquiry.reader).items:
        design_item(inquiry, subject)
    elif subject.paths:
        _place(inquiry, subject)
    elif subject.node.label == "Package":
        uses(inquiry, subject)
    else:
        _symbol(inquiry, subject.node)


def _symbol(inquiry: Inquiry, node: Node) -> None:
    define(inquiry, node)
    if node.signature:
        inquiry.say(
            f"It is declared as `{node.signature}`.", "source-bound", inquiry.place(node.path, node.line)
        )
    outgoing = inquiry.neighbours([node], "out", "INHERITS", "IMPLEMENTS", "OVERRIDES", "CALLS", "HANDLES")
    for label, verb in (*VERBS.items(), ("HANDLES", "handles")):
        pairs = sorted((each for each in outgoing if each[0].label == label), key=lambda each: each[0].lines)
        if pairs:
            inquiry.say(
                f"It {verb} {listed((_beside(node, other) for _, other in pairs), 6)}.",
                "source-bound",
                inquiry.cite(node),
            )
    if node.kind not in ("function", "method") and (held := _held(inquiry, [node])):
        names = listed((f"`{each.name}`" for each in most_used(inquiry, held)), 8)
        inquiry.say(
            f"It has {counted(len(held), 'member')}, the most used first: {names}.",
            "inference",
            inquiry.cite(node),
        )
    if users := inquiry.neighbours([node], "in", *(label for label in USES if label != "MAY_CALL")):
        sites = (inquiry.site(edge) for edge, _ in users[:3])
        inquiry.say(f"It is used by {listed((named(user) for _, user in users), 3)}.", "source-bound", *sites)
    design = design_of(inquiry.reader)
    for id in design.components_of([node.id]):
        inquiry.say(
            f"It belongs to the component `{ref_of(id)}`.", "source-bound", inquiry.cite(design.items[id])
        )
    for _, section in inquiry.neighbours([node], "in", "MENTIONS")[:2]:
        if section.label == "Document":
            inquiry.say(
                f"The documents mention it under “{section.name}”.", "source-bound", inquiry.cite(section)
            )
    if not node.doc:
        inquiry.doubt(
            f"its purpose, since it has no documentation. `kg {command('source', node.ref)}` shows it."
        )


def _beside(node: Node, other: Node) -> str:
    """A constructor goes by its class, and a namesake by its path."""
    if other.kind == "constructor" or other.name == "__init__":
        return f"`{(other.qualified_name or '').rpartition('.')[0] or other.name}`"
    return f"`{other.ref}`" if named(other) == named(node) else named(other)


def most_used(inquiry: Inquiry, nodes: list[Node]) -> list[Node]:
    """Public ones first."""
    nodes = sorted(nodes, key=lambda node: (not node.is_public, in_reading_order(node)))
    edges = inquiry.reader.neighbours(
        [node.id for node in nodes[:_MAX_RANKED]], "in", ("CALLS", "REFERENCES", "INHERITS")
    )
    counts = Counter(edge.target for edge, _ in inquiry.ran("uses of", counted(len(nodes), "symbol"), edges))
    return sorted(
        nodes,
        key=lambda node: (
            node.is_test,
            not node.is_public,
            node.kind in ("variable", "constant"),
            -counts[node.id],
        ),
    )


def _place(inquiry: Inquiry, subject: Subject) -> None:
    files = files_of(inquiry.reader)
    lines = counted(sum(files[path].end_line or 0 for path in subject.paths), "line")
    if len(subject.paths) == 1 and subject.node.label == "File" and not subject.folder:
        inquiry.say(f"{subject.name} is a file of {lines}.", "source-bound", inquiry.cite(subject.node))
    else:
        inquiry.say(f"{subject.name} has {counted(len(subject.paths), 'file')}, with {lines}.", "inference")
    _members(inquiry, subject)
    if used := _used_by(inquiry, subject.paths):
        inquiry.say(f"It depends on {listed(f'`{_shown(each)}`' for each in used)}.", "inference")


def members(inquiry: Inquiry) -> None:
    if subject := required(inquiry):
        _members(inquiry, subject)


def _members(inquiry: Inquiry, subject: Subject) -> None:
    holders = [files_of(inquiry.reader)[path] for path in sorted(subject.paths)] or [subject.node]
    holders = [node for node in holders if not node.is_test] or holders
    if not (held := _held(inquiry, holders)):
        inquiry.say(f"No definition is indexed in {subject.name}.", "inference")
        return
    inquiry.say(f"{subject.name} defines {counted(len(held), 'symbol')}, the most used first:", "inference")
    rest = command("outline", holders[0].path or "") if len(holders) == 1 else ""
    for node in inquiry.first(most_used(inquiry, held), "symbols", rest):
        inquiry.detail(described(node), "source-bound", inquiry.cite(node))


def _held(inquiry: Inquiry, holders: list[Node]) -> list[Node]:
    """With a type's methods that are declared beside it, as in Go."""
    found = {node.id: node for _, node in inquiry.neighbours(holders, "out", "CONTAINS")}
    holder = holders[0]
    if holder.label == "Symbol" and (holder.path or "").endswith((".go", ".rs")):
        found |= {
            node.id: node
            for node in inquiry.reader.nodes_containing([f"{holder.name}."])
            if node.qualified_name == f"{holder.qualified_name}.{node.name}"
            and dirname(node.path or "") == dirname(holder.path or "")
        }
    return [node for node in found.values() if node.label == "Symbol"]


def _used_by(inquiry: Inquiry, paths: frozenset[str]) -> dict[str, list[str]]:
    """Each file or package that these files use, with its users, the most used first."""
    graph, files = dependencies_of(inquiry.reader), files_of(inquiry.reader)
    users: dict[str, list[str]] = {}
    for path in sorted([each for each in paths if not files[each].is_test] or paths):
        for target in {target for target, how, _ in graph.get(path, ()) if how != GUESS} - paths:
            users.setdefault(target, []).append(path)
    inquiry.ran("dependencies of", counted(len(paths), "file"), users)
    return dict(sorted(users.items(), key=lambda each: (-len(each[1]), each[0])))


def _shown(target: str) -> str:
    return target.split(":", 2)[2] if target.startswith("package:") else target


def dependencies(inquiry: Inquiry) -> None:
    phrase = inquiry.route.subject
    subject = find_subject(inquiry, phrase)
    if phrase and not subject:
        not_found(inquiry, phrase)
        return
    if subject and not subject.paths:
        tell_of_namesakes(inquiry, subject)
        _symbol_dependencies(inquiry, subject)
        return
    users = _used_by(inquiry, subject.paths if subject else frozenset(sources_of(inquiry.reader)))
    packages = [each for each in users if each.startswith("package:")]
    own = [each for each in users if not each.startswith("package:")] if subject else []
    counts = [counted(len(own), "other file")] * bool(subject) + [counted(len(packages), "external package")]
    inquiry.say(
        f"{subject.name if subject else 'The code outside tests'} depends on {listed(counts)}.", "inference"
    )
    for target in inquiry.first(own, "files"):
        file_link(inquiry, users[target][0], target)
    if packages:
        names = listed((f"`{_shown(each)}`" for each in packages), inquiry.window.limit * 3)
        inquiry.say(f"The packages, with those of the standard library, are {names}.", "inference")


def _symbol_dependencies(inquiry: Inquiry, subject: Subject) -> None:
    inside = subject.inside(inquiry.reader)
    own = {node.id for node in inside}
    pairs = inquiry.neighbours(inside, "out", "CALLS", "REFERENCES", "INHERITS", "IMPLEMENTS")
    found = sorted(
        {node.id: (edge, node) for edge, node in reversed(pairs) if node.id not in own}.values(),
        key=lambda each: (each[0].lines, each[1].id),
    )
    inquiry.say(f"{subject.name} is known to use {counted(len(found), 'definition')} directly.", "inference")
    for edge, node in inquiry.first(found, "definitions"):
        inquiry.detail(
            f"It {VERBS[edge.label]} {named(node)}, in `{node.path}`.", "source-bound", inquiry.site(edge)
        )


def design_item(inquiry: Inquiry, subject: Subject) -> None:
    item, design = subject.node, design_of(inquiry.reader)
    texts = [item.get(name) for name in ("intent", "statement", "decision", "vision")]
    about = first_sentence(next(filter(None, texts), "; ".join(item.get("responsibilities") or ())))
    statement = f"{subject.name} is the {item.label.lower()} “{item.name}”" + (
        f": “{about}”" if about else "."
    )
    inquiry.say(statement, "source-bound", inquiry.cite(item))
    for label, opening in _RELATIONS.items():
        if ids := design.targets([item.id], label):
            inquiry.say(
                f"{opening} {listed(f'`{ref_of(id)}`' for id in ids)}.", "source-bound", inquiry.cite(item)
            )
    proof(inquiry, item)
    if subject.paths and item.label == "Component":
        _members(inquiry, subject)
