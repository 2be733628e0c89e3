"""Gives result columns the names that Neo4j would. kglite would take them from the rewritten text."""

from collections.abc import Hashable, Sequence

from kg.store.cypher.clauses import SUBQUERIES, Clause, listed
from kg.store.cypher.functions import is_aggregate
from kg.store.cypher.tokens import CLOSERS, Token, at, keyword, kinds, quote, source, split


def name_columns(query: Sequence[Clause]) -> list[Clause]:
    named = []
    aliases: dict[Hashable, Token] = {}
    for clause in query:
        tokens = clause.tokens
        if clause.word in ("RETURN", "ORDER"):
            tokens, items = listed(clause)
            for position, item in enumerate(split(items)):
                item = _alias(item, aliases) if clause.word == "RETURN" else _sort_key(item, aliases)
                tokens += [Token("mark", ","), *item] if position else item
        elif clause.word == "UNION":
            aliases = {}
        named.append(Clause(clause.word, tokens))
    return named


def returns_all(query: Sequence[Clause]) -> bool:
    return any(clause.word == "RETURN" and source(listed(clause)[1]) == "*" for clause in query)


def _alias(item: list[Token], aliases: dict[Hashable, Token]) -> list[Token]:
    if len(item) == 4 and is_aggregate(item, 0) and item[2].word == "AS":
        aliases[_spelling(item[:2])] = Token("quoted", quote(item[3].name), " ")
    has_alias = any(keyword(item, index) == "AS" for index in range(len(item)))
    if has_alias or kinds(item) in ([], ["word"], ["mark"]):
        return item
    is_variable = item[0].is_name and item[0].word not in SUBQUERIES and kinds(item[1:]) in ([], ["{"])
    alias = Token("quoted", quote(item[0].name if is_variable else source(item)), " ")
    aliases[_spelling(item)] = alias
    return [*item, Token("word", "AS", " "), alias]


def _sort_key(item: list[Token], aliases: dict[Hashable, Token]) -> list[Token]:
    """kglite sorts by an aliased aggregate only under its alias."""
    has_direction = keyword(item, len(item) - 1) in ("ASC", "ASCENDING", "DESC", "DESCENDING")
    end = len(item) - has_direction
    alias = aliases.get(_spelling(item[:end]))
    return [alias, *item[end:]] if alias else item


def _spelling(tokens: Sequence[Token]) -> Hashable:
    """Equal for expressions that differ only in white space and the case of function names."""
    parts: list[Hashable] = []
    for index, token in enumerate(tokens):
        if token.kind in CLOSERS:
            parts.append((token.kind, _spelling(token.inner)))
        else:
            parts.append(token.word if token.word and at(tokens, index + 1).kind == "(" else token.text)
    return tuple(parts)
