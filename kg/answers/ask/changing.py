"""What a change would affect, and what a refactoring has to touch."""

from kg.answers.architecture.cycles import cycles as find_cycles
from kg.answers.architecture.inference import IGNORED
from kg.answers.architecture.unused import unused as find_unused
from kg.answers.ask.inquiry import Inquiry, core_first
from kg.answers.ask.subjects import Subject
from kg.answers.ask.usage import uses
from kg.answers.ask.verifying import DEPTH, impact_of, say_hit
from kg.answers.ask.wider import mentions, required
from kg.answers.ask.wording import agreeing, command, how_many, listed, named
from kg.answers.change.impact import Impact
from kg.answers.change.impact import impact as find_impact
from kg.answers.change.targets import targets_changed
from kg.answers.replies import ALL
from kg.model.text import counted


def impact(inquiry: Inquiry) -> None:
    if change := inquiry.around.change:
        found = find_impact(targets_changed(change), DEPTH, ALL)
        inquiry.counted(f"impact to depth {DEPTH} of", "the present change", found.affected.total)
        if not found.targets.total:
            inquiry.say("No code has changed, so nothing is affected.", "inference")
            return
        inquiry.say(
            f"The change touches {listed(f'`{each.name}`' for each in found.targets.items)}.", "inference"
        )
        _affected(inquiry, found, "It", "impact")
    elif subject := required(inquiry):
        found = impact_of(inquiry, subject)
        rest = "" if subject.folder else command("impact", subject.node.ref)
        _affected(inquiry, found, f"A change to {subject.name}", rest)
        _api(inquiry, subject)
        if not (found.affected.total or found.tests.total or found.routes.total) and not subject.paths:
            inquiry.wider_search = lambda: mentions(inquiry, subject.node.name, subject.nodes)


def _affected(inquiry: Inquiry, found: Impact, what: str, rest: str) -> None:
    code, routes, tests = (
        [hit for hit in page.items if hit.precision != "heuristic"]
        for page in (found.affected, found.routes, found.tests)
    )
    code, routes = ([hit for hit in hits if not hit.symbol.is_test] for hits in (code, routes))
    code.sort(key=lambda hit: core_first(hit.symbol))
    guesses = [hit for hit in found.affected.items if hit.precision == "heuristic" and not hit.symbol.is_test]
    if code:
        direct, files = sum(hit.depth == 1 for hit in code), len({hit.symbol.path for hit in code})
        counts = f"{counted(len(code), 'definition')} in {counted(files, 'file')} outside tests"
        inquiry.say(f"{what} can affect {counts}, {how_many(direct, len(code))} directly.", "inference")
    else:
        inquiry.say(f"{what} is not known to affect other code outside tests.", "inference")
    for hit in inquiry.first(code or guesses, "dependents", rest):
        say_hit(inquiry, hit)
    if routes:
        cited = (inquiry.place(hit.symbol.path, hit.symbol.line) for hit in routes)
        inquiry.say(
            f"It reaches the routes {listed(f'`{hit.symbol.name}`' for hit in routes)}.", "inference", *cited
        )
    if tests:
        paths = listed((f"`{hit.symbol.path}`" for hit in tests), 3)
        inquiry.say(
            f"At least {agreeing(len(tests), 'test reaches', 'tests reach')} it, in {paths}.", "inference"
        )
    else:
        inquiry.say(f"No test is known to reach it within {DEPTH} steps.", "inference")
    if items := found.design.items:
        cited = (inquiry.place(item.path, item.line) for item in items)
        inquiry.say(
            f"In the design it concerns {listed(f'`{item.ref}`' for item in items)}.", "inference", *cited
        )
    unseen = [] if found.complete else [f"dependents beyond {DEPTH} steps"]
    if guesses:
        unseen.append(f"{counted(len(guesses), 'dependent')} guessed from a method's name")
    if found.unresolved_calls:
        unseen.append(f"{counted(found.unresolved_calls, 'unresolved use')} of these names")
    unseen.append("whatever is bound at run time")
    inquiry.doubt(f"that this is all. The counts leave out {listed(unseen)}.")


def _api(inquiry: Inquiry, subject: Subject) -> None:
    if subject.node.is_public and not subject.node.is_test:
        inquiry.say(
            "It is public, so code in other repositories may use it too.",
            "inference",
            inquiry.cite(subject.node),
        )


def refactor(inquiry: Inquiry) -> None:
    if not (subject := required(inquiry)):
        return
    removes = inquiry.route.verb in ("remov", "delet", "drop", "get rid of")
    start = len(inquiry.claims)
    is_used = uses(inquiry, subject)
    if is_used:
        opening = (
            "Not as it stands: it is in use, and each use must go first."
            if removes
            else "Each use below has to keep working, or change with it."
        )
        inquiry.say(opening, "inference")
        inquiry.claims.insert(start, inquiry.claims.pop())
    if removes:
        inquiry.verdict = "no" if is_used else "unknown"
    node = subject.node
    if node.label == "Symbol":
        for _, base in inquiry.neighbours([node], "out", "OVERRIDES")[:3]:
            inquiry.say(
                f"It overrides {named(base)}, so their names and signatures go together.",
                "source-bound",
                inquiry.cite(base),
            )
    if not subject.folder:
        for _, other in inquiry.neighbours([node], "in", "MAPS_TO", "VERIFIED_BY", "MENTIONS")[:3]:
            if other.path:
                inquiry.say(
                    f"`{other.path}` names it, under “{other.name}”.", "source-bound", inquiry.cite(other)
                )
    _api(inquiry, subject)


def unused(inquiry: Inquiry) -> None:
    found = find_unused(inquiry.reader, inquiry.window).candidates
    inquiry.counted("symbols with no known use", "", found.total)
    if not found.total:
        inquiry.say("Every function and type outside tests has a known use.", "inference")
        return
    inquiry.say(
        f"{agreeing(found.total, 'symbol has', 'symbols have')} no known use. The likeliest to be dead:",
        "inference",
    )
    for each in found.items:
        doubts = f", though {listed(each.doubts)}" * bool(each.doubts)
        item = each.symbol
        inquiry.detail(
            f"The {item.kind} `{item.name}` may be unused{doubts}.",
            "conjecture",
            inquiry.place(item.path, item.line, item.end_line),
        )
    inquiry.left_out(found.total - len(found.items), "symbols", "unused")
    inquiry.doubt("that any of them is dead. Reflection, settings and other repositories may use them.")


def cycles(inquiry: Inquiry) -> None:
    inquiry.verdict = "unknown"
    for level in (None, "file"):
        found = find_cycles(
            inquiry.reader, level, IGNORED, inquiry.window._replace(limit=max(inquiry.window.limit // 2, 1))
        )
        inquiry.counted("cycles between", f"{found.level}s", found.cycles.total)
        if not found.cycles.total:
            inquiry.say(
                f"The graph has no cycle between {found.level}s, tests and type-only imports aside.",
                "inference",
            )
            continue
        inquiry.verdict = "yes"
        inquiry.say(
            f"In {counted(found.cycles.total, 'group')}, {found.level}s depend on each other.",
            "inference",
        )
        for each in found.cycles.items:
            inquiry.detail(
                f"One of {counted(each.size, found.level)} has the cycle {' → '.join(each.example)}.",
                "inference",
            )
        inquiry.left_out(
            found.cycles.total - len(found.cycles.items), "groups", f"cycles --level {found.level}"
        )
    if inquiry.verdict == "unknown":
        inquiry.doubt("that there is none at run time, through imports by a computed name.")
