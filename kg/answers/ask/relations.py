"""Whether one thing depends on another. Only a fact to the contrary makes a "no"."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from kg.answers.ask.claims import Support
from kg.answers.ask.inquiry import Inquiry
from kg.answers.ask.subjects import Subject, find_subject, tell_of_namesakes
from kg.answers.ask.usage import file_link
from kg.answers.ask.wider import MAX_FILES, lines_matching, not_found
from kg.answers.ask.wording import VERBS, listed, named, support_of
from kg.answers.change.targets import with_members
from kg.answers.derived import dependencies_of, files_of
from kg.answers.design.state import design_of
from kg.model.graph import GUESS, Edge
from kg.model.text import counted

MAX_DEPTH, MAX_NODES = 6, 5000
_BASES = ("INHERITS", "IMPLEMENTS", "OVERRIDES")
_INHERITING = re.compile(r"inherit|exten|sub|implement|overrid|deriv|embed")
_CALLING = re.compile(r"call|invok|ends? up")
_EITHER_WAY = ("related", "connected", "coupled", "relationship", "link", "connection")


def relation(inquiry: Inquiry) -> None:
    route, inquiry.verdict = inquiry.route, "unknown"
    # In "does api depend on store", a module is more likely meant than a function with its name.
    noun = "" if _CALLING.match(route.verb) or _INHERITING.match(route.verb) else "module"
    user, used = (find_subject(inquiry, phrase, noun=noun) for phrase in (route.subject, route.other))
    if not (user and used):
        not_found(inquiry, route.other if user else route.subject)
        return
    inherits = bool(_INHERITING.match(route.verb))
    labels = (
        _BASES if inherits else ("CALLS",) if _CALLING.match(route.verb) else ("CALLS", "REFERENCES", *_BASES)
    )
    verb = "extends" if inherits else "calls" if labels == ("CALLS",) else "depends on"
    is_denied, link = route.premise == "unlinked", _link(inquiry, user, used, labels)
    if link and link.steps > 1 and (route.verb.startswith("import") or (is_denied and verb == "calls")):
        link.tell(inquiry, "No direct link is known, but ", verb, "inference")
        inquiry.doubt("that there is no direct one. What is bound at run time is not seen.")
    elif link and is_denied:
        inquiry.verdict = "no"
        link.tell(inquiry, "That is not so: ", verb, "contradicted")
    elif link:
        inquiry.verdict = "yes"
        link.tell(inquiry, "" if route.premise else "Yes. ", verb, "inference")
        if route.premise and not inherits:
            inquiry.doubt("the reason for it. The graph shows only that it does, and where.")
    elif (back := _link(inquiry, used, user, labels)) and inherits and _is_declared_base(back):
        inquiry.verdict = "yes" if is_denied else "no"
        opening = "It is the other way round: " if is_denied else "No, it is the other way round: "
        back.tell(inquiry, opening, verb, "inference" if is_denied else "contradicted")
    elif back and route.verb in _EITHER_WAY:
        inquiry.verdict = "yes"
        back.tell(inquiry, "Yes. ", verb, "inference")
    else:
        inquiry.say(f"The graph does not show that {user.name} {verb} {used.name}.", "inference")
        _in_tests(inquiry, user, used)
        if back:
            back.tell(inquiry, "The other way round, ", verb, "inference", most=1)
        if inherits and (bases := inquiry.neighbours(user.nodes[:1], "out", *_BASES)):
            inquiry.say(
                f"{user.name} extends {listed(named(node) for _, node in bases)}.",
                "source-bound",
                inquiry.cite(user.node),
            )
        inquiry.doubt(
            f"that it does not. The search follows {MAX_DEPTH} steps, and cannot see what is bound at run"
            " time."
        )
        inquiry.wider_search = lambda: _guesses(inquiry, user, used, () if inherits else labels)
        for subject in (user, used):
            tell_of_namesakes(inquiry, subject)
    _declared(inquiry, user, used)


def _is_declared_base(link: "_Link") -> bool:
    """No type extends its own subtype."""
    return (
        bool(link.edges)
        and not link.user.paths
        and not link.used.paths
        and all(edge.label == "INHERITS" for edge in link.edges)
    )


def _in_tests(inquiry: Inquiry, user: Subject, used: Subject) -> None:
    graph, goals = dependencies_of(inquiry.reader), used.paths or {used.node.id}
    links = [
        (path, target)
        for path in sorted(user.paths - goals)
        for target, how, _ in sorted(graph.get(path, ()))
        if target in goals and how != GUESS
    ]
    if links:
        inquiry.say(f"The tests in {user.name} do depend on it:", "inference")
        file_link(inquiry, *links[0])


def _declared(inquiry: Inquiry, user: Subject, used: Subject) -> None:
    if user.node.label == used.node.label == "Component":
        allows = used.node.id in design_of(inquiry.reader).targets([user.node.id], "DEPENDS_ON")
        statement = (
            f"The design {'declares' if allows else 'does not declare'} that {user.name} depends on"
            f" {used.name}."
        )
        inquiry.say(statement, "source-bound", inquiry.cite(user.node))


class _Link(NamedTuple):
    """Between files, or else between symbols."""

    user: Subject
    used: Subject
    files: list[tuple[str, str]]  # each direct link, or else one chain
    edges: list[Edge]
    steps: int

    def tell(self, inquiry: Inquiry, opening: str, verb: str, support: Support, *, most: int = 1000) -> None:
        how = "directly" if self.steps == 1 else f"indirectly, in {self.steps} steps"
        how += f", in {counted(len(self.files), 'file')}" * (len(self.files) > self.steps)
        verb = "depends on" if self.files else "implements" if self.edges[-1].label == "IMPLEMENTS" else verb
        user, used = _end(self.user, self.edges[:1], "source"), _end(self.used, self.edges[-1:], "target")
        inquiry.say(f"{opening}{user} {verb} {used} {how}.", support)
        for path, target in inquiry.first(self.files[:most], "files") if self.steps == 1 else self.files:
            file_link(inquiry, path, target)
        _steps(inquiry, self.edges)


def _link(inquiry: Inquiry, user: Subject, used: Subject, labels: tuple[str, ...]) -> _Link | None:
    if user.paths and (used.paths or used.node.label == "Package") and labels != _BASES:
        files, direct = _file_links(inquiry, user, used)
        return _Link(user, used, files, [], 1 if direct else len(files)) if files else None
    edges = _path(inquiry, user, used, labels)
    return _Link(user, used, [], edges, len(edges)) if edges else None


def _end(subject: Subject, edges: list[Edge], end: str) -> str:
    """Of several with one name, the one on the path."""
    ids = [getattr(edge, end) + "." for edge in edges]
    fitting = [
        node
        for node in subject.nodes
        if node.label == "Symbol" and any(id.startswith(node.id + ".") for id in ids)
    ]
    return named(fitting[0]) if fitting else subject.name


def _steps(inquiry: Inquiry, edges: list[Edge]) -> None:
    nodes = inquiry.reader.nodes({id for edge in edges for id in (edge.source, edge.target)})
    for edge in edges:
        statement = f"{named(nodes[edge.source])} {VERBS[edge.label]} {named(nodes[edge.target])}."
        inquiry.detail(statement, support_of(edge), inquiry.site(edge))


def _path(inquiry: Inquiry, user: Subject, used: Subject, labels: tuple[str, ...]) -> list[Edge]:
    """A shortest one, from any definition with the first name to any with the second."""
    reader = inquiry.reader

    def ids(subject: Subject) -> set[str]:
        if subject.paths:
            return {node.id for node in subject.inside(reader)}
        return {
            node.id for node in (subject.nodes if labels == _BASES else with_members(reader, subject.nodes))
        }

    goals, frontier = ids(used), ids(user)
    frontier = frontier - goals or frontier
    came_by: dict[str, Edge | None] = dict.fromkeys(frontier)
    most = len(came_by) + MAX_NODES
    path: list[Edge] = []
    for _ in range(MAX_DEPTH):
        edges = [edge for edge, _ in reader.neighbours(frontier, "out", labels)]
        edges.sort(key=lambda edge: (labels.index(edge.label), edge.source, edge.lines, edge.target))
        step = next((edge for edge in edges if edge.target in goals), None)
        while step:
            path.insert(0, step)
            step = came_by[step.source]
        new = {edge.target: edge for edge in reversed(edges) if edge.target not in came_by}
        came_by |= new
        frontier = set(new)
        if path or not frontier or len(came_by) > most:
            break
    return inquiry.ran(f"path by {'|'.join(labels)}", f"{user.name} to {used.name}", path)


def _file_links(inquiry: Inquiry, user: Subject, used: Subject) -> tuple[list[tuple[str, str]], int]:
    """Every direct link and their number, or else a shortest chain. Tests beside code are left out."""
    graph, files = dependencies_of(inquiry.reader), files_of(inquiry.reader)
    goals = used.paths or {used.node.id}
    goals = goals - user.paths or goals

    def links(paths: Iterable[str]) -> list[tuple[str, str]]:
        return sorted(
            {(path, target) for path in paths for target, how, _ in graph.get(path, ()) if how != GUESS}
        )

    own = user.paths - goals
    frontier = {path for path in own if not files[path].is_test} or set(own)
    came_from: dict[str, str | None] = dict.fromkeys(frontier)
    found: list[tuple[str, str]] = []
    for depth in range(MAX_DEPTH):
        pairs = links(frontier)
        if found := list({path: (path, target) for path, target in pairs if target in goals}.values()):
            if not depth:
                return inquiry.ran("direct dependencies", f"{user.name} on {used.name}", found), len(found)
            found = found[:1]
            while earlier := came_from[found[0][0]]:
                found.insert(0, (earlier, found[0][0]))
            break
        new = {target: path for path, target in reversed(pairs) if target not in came_from}
        came_from |= new
        frontier = set(new)
    return inquiry.ran("chain of files", f"{user.name} to {used.name}", found), 0


def _guesses(inquiry: Inquiry, user: Subject, used: Subject, labels: tuple[str, ...]) -> None:
    if labels and not user.paths and (path := _path(inquiry, user, used, (*labels, "MAY_CALL"))):
        inquiry.say("With calls that are guessed from a method's name, there is a path:", "conjecture")
        _steps(inquiry, path)
        return
    node, name = user.node, (used.folder or used.node.name).strip("/").rpartition("/")[2]
    name = {"File": name.partition(".")[0], "Component": used.node.ref}.get(used.node.label, name)
    paths = sorted(user.paths)[:MAX_FILES] or [node.path or ""]
    hits = [
        each
        for each in lines_matching(inquiry, paths, rf"\b{re.escape(name)}\b")
        if user.paths or (node.line or 0) <= each[1] <= (node.end_line or 0)
    ]
    if inquiry.ran("text", f"{name} in {user.name}", hits):
        inquiry.say(f"The text of {user.name} does have the word `{name}`:", "inference")
        for place, line, text in inquiry.first(hits, "lines with the word", share=3):
            inquiry.detail(f"`{text}`", "source-bound", inquiry.place(place, line))
    elif len(user.paths) <= MAX_FILES and all(map(inquiry.source, paths)):
        cited = map(inquiry.place, paths) if user.paths else [inquiry.cite(node)]
        inquiry.say(f"The word `{name}` does not occur in the text of {user.name}.", "source-bound", *cited)
