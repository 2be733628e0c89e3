"""Runs a route, searches once more where support is weak, and keeps the trace."""

from collections.abc import Callable

from msgspec.structs import replace

from kg.answers.ask import (
    changing,
    commands,
    history,
    locating,
    project,
    relations,
    security,
    shortcomings,
    understanding,
    usage,
    verifying,
)
from kg.answers.ask.claims import Explanation, QuestionTrace, Recipe
from kg.answers.ask.inquiry import Inquiry, Surroundings
from kg.answers.ask.routing import Route
from kg.answers.handles import digest_of, handle_of
from kg.answers.replies import Window, size_of
from kg.store.reader import GraphReader

_FORMS: dict[str, Callable[[Inquiry], None]] = {
    each.__name__: each
    for each in (
        *(locating.where, usage.callers, usage.callees, locating.subtypes, locating.routes),
        *(locating.defined_in, locating.is_kind, relations.relation, verifying.tested, security.security),
        *(understanding.explain, understanding.members, understanding.dependencies, commands.commands),
        *(project.implemented, shortcomings.missing, shortcomings.priorities),
        *(changing.impact, changing.refactor, changing.unused, changing.cycles),
        *(history.history, history.changes, history.hotspots),
    )
}
_MAX_QUERIES = 60


def answer(
    reader: GraphReader, route: Route, around: Surroundings, window: Window, recipe: Recipe
) -> Explanation:
    inquiry = Inquiry(reader, route, around, window)
    _FORMS[route.form](inquiry)
    if search := inquiry.wider_search:
        inquiry.is_wider = True
        search()
    recipe = replace(
        recipe, digest=digest_of([inquiry.queries, inquiry.claims, inquiry.not_established])[:16]
    )
    subjects = [each for each in (route.subject, route.other) if each]
    trace = QuestionTrace(
        route.form, route.rule, subjects, inquiry.queries[:_MAX_QUERIES], recipe.digest, handle_of(recipe)
    )
    reply = Explanation(
        reader.revision, route.intent, inquiry.verdict, [], inquiry.not_established, inquiry.more, trace
    )
    page = Window(len(inquiry.claims), 0, window.max_bytes - size_of(reply)).cut(inquiry.claims)
    reply.claims = page.items
    if cut := page.total - len(page.items):
        reply.more.append(f"Left out: the last {cut:,} claims, which do not fit. A lower limit makes room.")
    return reply
