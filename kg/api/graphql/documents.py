"""Reads a query, and refuses one that is past a limit before any work is done."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from graphql import (
    DocumentNode,
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
    GraphQLError,
    GraphQLSchema,
    OperationDefinitionNode,
    parse,
    validate,
)

MAX_CHARACTERS, MAX_TOKENS, MAX_ALIASES, MAX_DEPTH = 200_000, 2000, 30, 20
_MAX_KEPT_CHARACTERS = 20_000


def read_document(schema: GraphQLSchema, query: str) -> DocumentNode | Sequence[GraphQLError]:
    """A dashboard sends the same few queries, and checking one takes longer than answering it."""
    if len(query) > MAX_CHARACTERS:
        return [GraphQLError(f"The query is over the limit of {MAX_CHARACTERS:,} characters.")]
    return (_kept if len(query) <= _MAX_KEPT_CHARACTERS else _read)(schema, query)


def fields_under(node: Any, fragments: Mapping[str, Any], seen: set[str]) -> Iterator[FieldNode]:
    """At any depth, and those of each fragment once."""
    for each in node.selection_set.selections if node.selection_set else ():
        if isinstance(each, FieldNode):
            yield each
        if not isinstance(each, FragmentSpreadNode):
            yield from fields_under(each, fragments, seen)
        elif each.name.value not in seen:
            seen.add(each.name.value)
            yield from fields_under(fragments[each.name.value], fragments, seen)


def _read(schema: GraphQLSchema, query: str) -> DocumentNode | Sequence[GraphQLError]:
    try:
        document = parse(query, max_tokens=MAX_TOKENS, allow_empty_selection_sets=False)
        _check_shape(document)
        return validate(schema, document, max_errors=20) or document
    except GraphQLError as error:
        return [error.with_traceback(None)]
    except RecursionError:
        return [GraphQLError("The query nests too deeply.")]


_kept = lru_cache(maxsize=128)(_read)


def _check_shape(document: DocumentNode) -> None:
    """A fragment counts wherever it is spread."""
    fragments = {x.name.value: x for x in document.definitions if isinstance(x, FragmentDefinitionNode)}
    known: dict[str, tuple[int, int]] = {}

    def depth_and_aliases(node: Any) -> tuple[int, int]:
        if isinstance(node, FragmentSpreadNode):
            if (name := node.name.value) in fragments and name not in known:
                known[name] = 0, 0  # validation reports a cycle
                known[name] = depth_and_aliases(fragments[name])
            return known.get(name, (0, 0))
        inner = list(map(depth_and_aliases, node.selection_set.selections)) if node.selection_set else []
        is_field = isinstance(node, FieldNode)
        return (
            is_field + max((depth for depth, _ in inner), default=0),
            bool(is_field and node.alias) + sum(aliases for _, aliases in inner),
        )

    for definition in document.definitions:
        if isinstance(definition, OperationDefinitionNode):
            depth, aliases = depth_and_aliases(definition)
            if depth > MAX_DEPTH:
                raise GraphQLError(f"The query has {depth} levels. The limit is {MAX_DEPTH}.", definition)
            if aliases > MAX_ALIASES:
                raise GraphQLError(
                    f"The query has {aliases:,} aliases. The limit is {MAX_ALIASES}.", definition
                )
