"""What uses something, and what it calls."""

import re
from itertools import islice

from kg.answers.ask.inquiry import Inquiry, core_first
from kg.answers.ask.subjects import Subject, bare_name, find_subject, tell_of_namesakes
from kg.answers.ask.wider import mentions, not_found, required
from kg.answers.ask.wording import (
    VERBS,
    agreeing,
    command,
    listed,
    named,
    support_of,
)
from kg.answers.calls import callers as find_callers
from kg.answers.derived import dependencies_of, files_of
from kg.answers.replies import ALL, in_reading_order
from kg.model.graph import GUESS, Node, Site, dependence_of, path_of
from kg.model.text import counted

_MAX_NAMESAKES = 3  # whose uses are told in one answer


def callers(inquiry: Inquiry) -> None:
    if inquiry.route.premise:
        inquiry.verdict = "unknown"
    subject = find_subject(inquiry, inquiry.route.subject)
    if not subject:
        if not _external_calls(inquiry, bare_name(inquiry.route.subject)):
            not_found(inquiry, inquiry.route.subject)
        return
    nodes = [node for node in subject.nodes if core_first(node) == core_first(subject.node)]
    if len(nodes) == 1 or subject.node.label != "Symbol" or inquiry.route.premise:
        tell_of_namesakes(inquiry, subject)
        uses(inquiry, subject)
        return
    inquiry.say(f"{len(subject.nodes):,} definitions have that name. The most used come first.", "inference")
    inquiry.window = inquiry.window._replace(limit=max(inquiry.window.limit // 2, 1))
    for node in nodes[:_MAX_NAMESAKES]:
        is_unique = sum(named(each) == named(node) for each in nodes) == 1
        name = named(node) if is_unique and node.qualified_name != node.name else f"`{node.ref}`"
        uses(inquiry, Subject(name, [node]))
    inquiry.wider_search = None if len(inquiry.claims) > 1 + _MAX_NAMESAKES else inquiry.wider_search
    inquiry.left_out(
        len(subject.nodes) - len(nodes[:_MAX_NAMESAKES]), "definitions", command("find", subject.node.name)
    )


def uses(inquiry: Inquiry, subject: Subject) -> bool:
    """Says who uses it, and returns whether anything certainly does."""
    if subject.folder or subject.node.label != "Symbol":
        return importers(inquiry, subject)
    node, rest = subject.node, command("callers", subject.node.ref)
    found = find_callers(inquiry.reader, node.ref, ALL)
    inquiry.counted("callers of", node.ref, found.callers.total)
    certain = [*found.callers.items, *found.references.items]
    total = found.callers.total + found.references.total
    if certain:
        counts = [counted(found.callers.total, "caller")] * bool(found.callers.total)
        counts += [counted(found.references.total, "use") + " without a call"] * bool(found.references.total)
        _lead(
            inquiry,
            subject,
            f"{subject.name} has {listed(counts)}",
            is_used=any(each.symbol.ref != node.ref for each in certain),
        )
    else:
        inquiry.say(f"No use of {subject.name} is established.", "inference", inquiry.cite(node))
    shown = sorted(certain, key=lambda link: core_first(link.symbol))[: inquiry.window.limit]
    guesses = found.possible.items[: max(inquiry.window.limit // 3, 1)]
    for link in (*shown, *guesses):
        user = link.symbol
        who = f"The top level of `{user.path}`" if user.kind == "file" else f"`{user.name}`"
        who = f"The test {who}" if user.kind == "test" and " " in user.name else who
        what = (
            f"calls `{link.via.rpartition('::')[2]}`, which may dispatch to" if link.via else VERBS[link.edge]
        )
        inquiry.detail(
            f"{who} {what} it.",
            "conjecture" if link.precision == "heuristic" else "inference" if link.via else "source-bound",
            *(inquiry.place(user.path, line) for line in link.lines or [user.line or 1]),
        )
    inquiry.left_out(total + found.possible.total - len(shown) - len(guesses), "uses", rest)
    routes = inquiry.neighbours([node], "out", "HANDLES")
    for _, route in routes[:3]:
        inquiry.say(f"It handles the route {named(route)}.", "source-bound", inquiry.cite(route))
    if unresolved := found.unresolved.total:
        inquiry.doubt(
            f"whether {counted(unresolved, 'unresolved use')} of the name `{node.name}` can mean"
            f" {subject.name}."
        )
    if not certain:
        doubt = f"that {subject.name} is unused. Reflection, a framework or another repository may call it."
        inquiry.doubt(" ".join([doubt, *found.notes]))
        if not (guesses or routes):
            inquiry.wider_search = lambda: mentions(inquiry, node.name, subject.nodes)
    return bool(certain or routes)


def _lead(inquiry: Inquiry, subject: Subject, statement: str, *, is_used: bool = True) -> None:
    premise = inquiry.route.premise
    cited = [inquiry.cite(subject.node)] if subject.node.label == "Symbol" else []
    if premise == "unused" and is_used:
        inquiry.verdict = "no"
        inquiry.say(f"It is not unused: {statement}.", "contradicted", *cited)
    elif premise == "used" and is_used:
        inquiry.verdict = "yes"
        inquiry.say(f"Yes. {statement}.", "inference", *cited)
    else:
        inquiry.say(f"{statement}.", "inference", *cited)


def importers(inquiry: Inquiry, subject: Subject) -> bool:
    targets, files = subject.paths or {subject.node.id}, files_of(inquiry.reader)
    users = {
        path: min(used)
        for path, found in dependencies_of(inquiry.reader).items()
        if path not in targets
        and (used := [each for each, how, _ in found if each in targets and how != GUESS])
    }
    inquiry.ran("files that depend on", subject.name, users)
    if not users:
        inquiry.say(f"No file is known to import or call {subject.name}.", "inference")
        inquiry.doubt("that it is unused. It may be an entry point, or be loaded by name.")
        return False
    tests = sum(files[path].is_test for path in users)
    among = f", {tests:,} of them in tests" * bool(tests)
    _lead(inquiry, subject, f"{subject.name} is used by {counted(len(users), 'file')}{among}")
    for path in inquiry.first(sorted(users, key=lambda path: (core_first(files[path]), path)), "files"):
        file_link(inquiry, path, users[path])
    return True


def file_link(inquiry: Inquiry, path: str, target: str) -> None:
    """One line that shows how a file depends on another, or on a package."""
    edges = [edge for edge in inquiry.reader.edges_between(path, target) if dependence_of(edge)]
    edge = min(
        edges,
        key=lambda each: (
            each.precision == "heuristic",
            each.type_only,
            each.label != "IMPORTS",
            each.lines,
            each.target,
        ),
    )
    used = inquiry.reader.nodes([edge.target])[edge.target]
    is_go_package = edge.label == "IMPORTS" and used.get("language") == "go"
    name = f"the package of {named(used)}" if is_go_package else named(used)
    place = f" in `{used.path}`" * (used.label == "Symbol") + ", for type checking only" * edge.type_only
    inquiry.detail(f"`{path}` {VERBS[edge.label]} {name}{place}.", support_of(edge), inquiry.site(edge))


def _external_calls(inquiry: Inquiry, name: str) -> bool:
    holder, _, last = name.rpartition(".")
    sites = [site for site in inquiry.reader.sites_named([last], external=True) if site.is_call]
    found = inquiry.ran(
        "external calls named", name, calls_written(inquiry, sites, re.escape(name) if holder else "")
    )
    if found:
        lead = "Yes. " * (inquiry.route.premise == "used")
        inquiry.verdict = "yes" if lead else inquiry.verdict
        places = agreeing(len(found), "place calls", "places call")
        inquiry.say(
            f"{lead}`{name}` is not defined here. {places} it in a package or the language.", "inference"
        )
    for node, line in inquiry.first(found, "calls"):
        inquiry.detail(f"{named(node)} calls it.", "source-bound", inquiry.place(node.path, line))
    return bool(found)


def calls_written(inquiry: Inquiry, sites: list[Site], pattern: str) -> list[tuple[Node, int]]:
    """The callers, each with its first such line that fits the pattern. A site has only the last name."""
    nodes = inquiry.reader.nodes({site.source for site in sites})
    sources = {path: inquiry.source(path).split("\n") for path in {path_of(id) for id in nodes} if pattern}
    found = []
    for site in sites:
        text = sources.get(path_of(site.source), [])
        lines = (line for line in site.lines if re.search(pattern, "".join(text[line - 1 : line])))
        found += [(nodes[site.source], line) for line in islice(lines, 1)]
    return sorted(found, key=lambda each: (in_reading_order(each[0]), each[1]))


def callees(inquiry: Inquiry) -> None:
    if not (subject := required(inquiry)):
        return
    inside = subject.inside(inquiry.reader)
    own = {node.id for node in inside} if len(inside) > 1 else set()
    pairs = sorted(
        (each for each in inquiry.neighbours(inside, "out", "CALLS", "MAY_CALL") if each[1].id not in own),
        key=lambda each: (each[0].label, path_of(each[0].source), each[0].lines),
    )
    firsts = {node.id: edge for edge, node in reversed(pairs)}
    found = [(edge, node) for edge, node in pairs if firsts[node.id] is edge]
    certain = sum(edge.label == "CALLS" for edge, _ in found)
    calls = f"calls {counted(certain, 'definition')}" if certain else "is not known to call anything"
    inquiry.say(f"{subject.name} {calls} in this repository.", "inference")
    for edge, node in inquiry.first(found, "calls"):
        inquiry.detail(
            f"It {VERBS[edge.label]} {named(node)}, in `{node.path}`.", support_of(edge), inquiry.site(edge)
        )
    sites = [site for site in inquiry.reader.sites_from([node.id for node in inside]) if site.is_call]
    sites.sort(key=lambda site: (site.source, site.lines, site.name))
    if external := [site for site in sites if site.external]:
        cited = (inquiry.place(path_of(site.source), site.lines[0]) for site in external)
        inquiry.say(
            f"Outside it, it calls {listed((f'`{site.name}`' for site in external), 8)}.",
            "source-bound",
            *cited,
        )
    if unresolved := [f"`{site.name}`" for site in sites if not site.external]:
        inquiry.doubt(f"where its calls of {listed(unresolved)} lead.")
