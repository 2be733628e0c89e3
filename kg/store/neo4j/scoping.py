"""Holds a query to one repository of a database that has many, by a property on each node pattern."""

from collections.abc import Sequence

from kg.store.cypher.clauses import clauses, flatten
from kg.store.cypher.tokens import Kind, Token, at, regroup, source

SCOPE = "kg_repository"  # the parameter that names it
_SCOPED: Kind = "edge"  # no token of a query has this kind


def scoped(tokens: Sequence[Token]) -> list[Token]:
    found = clauses([_within(tokens, index) for index in range(len(tokens))])
    for clause in found:
        given = clause.tokens
        clause.tokens = [
            _pattern(token) if clause.word == "MATCH" or _is_linked_node(given, index) else token
            for index, token in enumerate(given)
        ]
    return flatten(found)


def _within(tokens: Sequence[Token], index: int) -> Token:
    token = tokens[index]
    if not token.inner:
        return token
    group = scoped(token.inner)
    is_bare = token.kind == "{" and at(tokens, index - 1).word in ("EXISTS", "COUNT")
    if is_bare and (first := clauses(group)[0]).word == "":  # its MATCH is implied
        group[: len(first.tokens)] = map(_pattern, first.tokens)
    return regroup(token, group)


def _is_linked_node(tokens: Sequence[Token], index: int) -> bool:
    """In an expression, only a relationship beside it tells a node from a value in brackets."""

    def shape(part: Sequence[Token]) -> str:
        return "".join(token.text if token.kind == "mark" else token.kind for token in part)

    token = tokens[index]
    before, after = shape(tokens[max(index - 3, 0) : index]), shape(tokens[index + 1 : index + 4])
    is_linked = before.endswith(("--", "[-", "->")) or after.startswith(("--", "-[", "<--", "<-["))
    rest = token.inner[at(token.inner, 0).is_name :]
    return is_linked and (not rest or rest[0].text == ":" or rest[0].kind == "{" or rest[0].word == "WHERE")


def _pattern(token: Token) -> Token:
    """A node, or a path in brackets."""
    if token.kind != "(":
        return token
    end = next((index for index, each in enumerate(token.inner) if each.word == "WHERE"), len(token.inner))
    head, condition = list(token.inner[:end]), token.inner[end:]
    if "(" in (at(head, 0).kind, at(head, 1).kind) or at(head, 1).text == "=":
        return regroup(token, [*map(_pattern, head), *condition])
    if head and head[-1].kind == _SCOPED:  # it was met as a linked node, inside these brackets
        return token
    given = ", " + source(head.pop().inner) if head and head[-1].kind == "{" else ""
    properties = Token(_SCOPED, f"{{repository: ${SCOPE}{given.removesuffix(', ')}}}", " ")
    return regroup(token, [*head, properties, *condition])
