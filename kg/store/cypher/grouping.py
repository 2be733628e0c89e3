"""Rejects an aggregate mixed with a value that is not grouped by, as Neo4j does.

kglite would put all rows in one group and take the value from the first.
"""

from collections.abc import Iterator, Sequence

from kg.model.errors import BadInput
from kg.store.cypher.clauses import OPERATORS, Clause, listed
from kg.store.cypher.functions import is_aggregate
from kg.store.cypher.tokens import Token, at, keyword, source, split, walk

_KEYWORDS = {*OPERATORS, "NULL", "TRUE", "FALSE", "END", "IS", "STARTS", "ENDS", "OPTIONAL"}


def check_grouping(clause: Clause) -> None:
    if clause.word not in ("RETURN", "WITH"):
        return
    items = [_without_alias(item) for item in split(listed(clause)[1])]
    keys = {tuple(token.name for token in item) for item in items}
    for item in items:
        if ("*",) in keys or not _aggregates(item):
            continue
        local = {
            group[index].name
            for kind, group, index in walk(item)
            if kind != "{" and (at(group, index + 1).word == "IN" or at(group, index + 1).text == "=")
        }
        for name, *rest in _references(item):
            if name not in local and (name,) not in keys and (name, *rest) not in keys:
                raise BadInput(
                    f"{source(item)} mixes an aggregate with {name}, which is not a grouping key.",
                    [f"Aggregate first, as in WITH {name}, count(*) AS total RETURN ..."],
                )


def _without_alias(item: Sequence[Token]) -> Sequence[Token]:
    return next((item[:index] for index in range(len(item)) if keyword(item, index) == "AS"), item)


def _aggregates(tokens: Sequence[Token]) -> bool:
    return any(is_aggregate(group, index) for _, group, index in walk(tokens))


def _references(tokens: Sequence[Token]) -> Iterator[tuple[str, ...]]:
    """Each variable outside of aggregates, with the property that is read from it."""
    for index, token in enumerate(tokens):
        before, after = at(tokens, index - 1), at(tokens, index + 1)
        if token.inner and not is_aggregate(tokens, index - 1):
            yield from _references(token.inner)
        elif token.is_name and token.word not in _KEYWORDS and before.text != ".":
            following = at(tokens, index + 3) if after.text == "." else after
            if following.kind != "(" and after.text != ":":  # not a function or a map key
                yield tuple(part.name for part in tokens[index : index + (3 if after.text == "." else 1)])
