"""Where something is defined, what it is, and which types and routes there are."""

from kg.answers.ask.inquiry import Inquiry, is_sample
from kg.answers.ask.subjects import Subject, find_subject, held_by, is_of_kind
from kg.answers.ask.usage import importers
from kg.answers.ask.wider import mentions, named_or_topic, not_found, required
from kg.answers.ask.wording import (
    VERBS,
    a,
    agreeing,
    command,
    first_sentence,
    kind_of,
    listed,
    named,
    support_of,
)
from kg.answers.derived import files_of
from kg.answers.replies import in_reading_order
from kg.model.digraph import reachable
from kg.model.graph import Node
from kg.model.text import counted
from kg.store.screening.reader import is_hidden

_MAX_SUBTYPES = 5000


def where(inquiry: Inquiry) -> None:
    if not (subject := named_or_topic(inquiry)):
        return
    if subject.folder:
        inquiry.say(
            f"{subject.name} is a folder of {counted(len(subject.paths), 'source file')}.", "inference"
        )
    elif subject.node.label == "Package":
        inquiry.say(f"{subject.name} is an external package, so it is not defined here.", "inference")
        importers(inquiry, subject)
    elif len(subject.nodes) == 1:
        define(inquiry, subject.node)
    else:
        inquiry.say(f"There are {len(subject.nodes):,} definitions, the most used first:", "inference")
        for node in inquiry.first(subject.nodes, "definitions", command("find", subject.node.name)):
            define(inquiry, node, is_detail=True)


def define(inquiry: Inquiry, node: Node, *, is_detail: bool = False) -> None:
    place = "" if node.label == "File" else f" in `{node.path}`"
    doc = first_sentence(node.doc)
    statement = f"{named(node)} is {a(kind_of(node))}{place}" + (f": “{doc}”" if doc else ".")
    inquiry.say(statement, "source-bound", inquiry.cite(node), is_detail=is_detail)


def defined_in(inquiry: Inquiry) -> None:
    subject, holder = find_subject(inquiry, inquiry.route.subject), find_subject(inquiry, inquiry.route.other)
    inquiry.verdict = "unknown"
    if not subject:
        not_found(inquiry, inquiry.route.subject)
    elif holder and (held := held_by(subject, holder)):
        inquiry.verdict = "yes"
        inquiry.say(
            f"Yes. {named(held[0])} is defined in `{held[0].path}`.", "source-bound", inquiry.cite(held[0])
        )
    elif holder and subject.node.label == "Symbol" and _is_read_in_full(inquiry, holder):
        inquiry.verdict = "no"
        places = listed(f"`{node.path}`" for node in subject.nodes)
        statement = f"No. {subject.name} is defined in {places}, not in {holder.name}."
        inquiry.say(statement, "contradicted", *map(inquiry.cite, subject.nodes))
    else:
        if subject.node.path and not subject.folder:
            define(inquiry, subject.node)
        inquiry.doubt(f"what {inquiry.route.other!r} defines. It is not indexed in full.")


def _is_read_in_full(inquiry: Inquiry, holder: Subject) -> bool:
    files, paths = files_of(inquiry.reader), holder.paths or [holder.node.path or ""]
    return all(
        path in files and files[path].get("status") == "parsed" and not is_hidden(inquiry.reader, path)
        for path in paths
    )


def is_kind(inquiry: Inquiry) -> None:
    inquiry.verdict, noun = "unknown", inquiry.route.other.lower()
    if not (subject := required(inquiry)):
        return
    if fitting := [node for node in subject.nodes if is_of_kind(node, noun)]:
        inquiry.verdict = "yes"
        inquiry.say(
            f"Yes. {named(fitting[0])} is {a(kind_of(fitting[0]))}.", "source-bound", inquiry.cite(fitting[0])
        )
    elif subject.node.kind in ("variable", "constant") or subject.node.label != "Symbol":
        inquiry.say(
            f"{subject.name} is declared as {a('folder' if subject.folder else kind_of(subject.node))}.",
            "inference",
        )
        inquiry.doubt(f"whether it holds {a(noun)}.")
    else:
        inquiry.verdict = "no"
        statement = f"No. {subject.name} is {a(kind_of(subject.node))}, not {a(noun)}."
        inquiry.say(statement, "contradicted", inquiry.cite(subject.node))


def subtypes(inquiry: Inquiry) -> None:
    if not (subject := required(inquiry)):
        return
    labels = ("INHERITS", "IMPLEMENTS", "OVERRIDES")
    if subject.node.label == "Requirement":
        for _, part in inquiry.neighbours([subject.node], "out", "IMPLEMENTED_BY"):
            inquiry.say(
                f"{subject.name} is implemented by the component {named(part)}.",
                "source-bound",
                inquiry.cite(subject.node),
            )
        if inquiry.claims:
            return
    direct = inquiry.neighbours([subject.node], "in", *labels)
    seen = reachable(
        (node.id for _, node in direct),
        lambda ids: (node.id for _, node in inquiry.reader.neighbours(ids, "in", labels)),
        enough=_MAX_SUBTYPES,
    )
    if not direct:
        inquiry.say(f"Nothing is known to extend, implement or override {subject.name}.", "inference")
        inquiry.doubt("that nothing does. A base may be computed, or a type may fit without naming it.")
        inquiry.wider_search = lambda: mentions(inquiry, subject.node.name, subject.nodes)
        return
    noun = "override" if direct[0][0].label == "OVERRIDES" else "subtype"
    further = f", and {len(seen) - len(direct):,} more through them" * (len(seen) > len(direct))
    inquiry.say(
        f"{subject.name} has {counted(len(direct), f'direct {noun}')}{further}.",
        "inference",
        inquiry.cite(subject.node),
    )
    for edge, node in inquiry.first(direct, f"{noun}s"):
        inquiry.detail(
            f"{named(node)} {VERBS[edge.label]} it.", support_of(edge), inquiry.place(node.path, node.line)
        )


def routes(inquiry: Inquiry) -> None:
    wanted = inquiry.route.subject.lower()
    found = inquiry.ran(
        "routes",
        wanted,
        [each for each in inquiry.reader.nodes_labelled(["Route"]) if wanted in each.name.lower()],
    )
    found = sorted(
        [node for node in found if not node.is_test] or found,
        key=lambda node: (
            not node.name.lower().endswith(wanted),
            is_sample(node.path),
            in_reading_order(node),
        ),
    )
    if found:
        lead = agreeing(len(found), "route is", "routes are")
        inquiry.say(
            f"{lead} declared{' in tests' * found[0].is_test}{f' for {wanted!r}' * bool(wanted)}.",
            "inference",
        )
    shown = inquiry.first(found, "routes")
    handlers = {edge.target: node for edge, node in inquiry.neighbours(shown, "in", "HANDLES")}
    for node in shown:
        handler = (
            f"is handled by {named(handlers[node.id])}" if node.id in handlers else "has no known handler"
        )
        inquiry.detail(f"{named(node)} {handler}.", "source-bound", inquiry.cite(node))
    inquiry.doubt(
        f"that there is no {'other' if found else 'such'} route. One that is built at run time is not seen."
    )
