"""The schema: a field for each of the workspace's operations, and `graph`."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from graphql import (
    GraphQLArgument,
    GraphQLField,
    GraphQLObjectType,
    GraphQLResolveInfo,
    GraphQLSchema,
    GraphQLString,
    get_nullable_type,
)

import kg.workspace.whole  # noqa: F401  it declares the operations
from kg.answers import changes, semantic
from kg.answers.context import surroundings
from kg.answers.replies import Page
from kg.answers.search import code
from kg.api.graphql.graph import RESERVED, GraphTypes
from kg.api.graphql.types import Types, camel, default_of, description_of
from kg.model.operation import EVERYTHING, OPERATIONS, Offer, Operation

# Those whose own name another class has too.
_RENAMED = {
    changes.Observation: "ChangesObservation",
    code.Hit: "CodeHit",
    Page[code.Hit]: "RepliesHitPage",
    semantic.Provider: "SemanticProvider",
    surroundings.Verification: "SurroundingsVerification",
}


@cache
def schema(offer: Offer = EVERYTHING) -> GraphQLSchema:
    return build_schema(filter(offer.includes, OPERATIONS.values()))


def build_schema(operations: Iterable[Operation]) -> GraphQLSchema:
    types = Types(RESERVED, _RENAMED)
    graph = GraphTypes(types).root
    at = GraphQLArgument(
        GraphQLString, description="a commit, or an id from the history; default: the work tree"
    )
    queries = {"graph": _graph_field(graph, "The nodes and edges of one revision, to walk.", at=at)}
    mutations: dict[str, GraphQLField] = {}
    for operation in operations:
        fields = queries if operation.effect == "reads" else mutations
        fields[camel(operation.name)] = _operation_field(types, operation)
    revisions = _graph_field(graph, "The graph as it is now, and again whenever it has changed.")
    return GraphQLSchema(
        GraphQLObjectType("Query", queries, description="Questions. They change nothing."),
        GraphQLObjectType(
            "Mutation", mutations, description="What keeps records, runs code or writes files."
        ),
        GraphQLObjectType(
            "Subscription", {"revisions": revisions}, description="Sent as server-sent events."
        ),
        assume_valid=True,  # a test checks it, so that a command need not
    )


def _graph_field(graph: GraphQLObjectType, description: str, **arguments: GraphQLArgument) -> GraphQLField:
    """The executor opens the revision, and gives its reader as the parent."""
    return GraphQLField(
        graph,
        arguments,
        lambda reader, info, **_: reader,
        description=description,
        extensions={"opens": True},
    )


def _operation_field(types: Types, operation: Operation) -> GraphQLField:
    def resolve(parent: None, info: GraphQLResolveInfo[Any], **given: Any) -> Any:
        return info.context.perform(
            operation, {each.name: given.get(each.name) for each in operation.parameters}
        )

    arguments = {}
    for each in operation.parameters:
        type = types.of(each.annotation, is_input=True)
        arguments[camel(each.name)] = GraphQLArgument(
            type if each.required else get_nullable_type(type),
            default=default_of(each.default),
            description=description_of(each.annotation),
            out_name=each.name,
        )
    # Nullable, so that one field's error leaves the others' answers.
    result = get_nullable_type(types.of(operation.result))
    description = operation.summary + " Needs the operator's token." * operation.operator
    return GraphQLField(result, arguments, resolve, description=description)
