"""A query's tokens divided into clauses, and the checks on their order that kglite leaves out."""

from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct

from kg.model.errors import BadInput
from kg.store.cypher.tokens import Token, at, keyword

_STARTS = {"MATCH", "WHERE", "WITH", "UNWIND", "CALL", "RETURN", "ORDER", "SKIP", "OFFSET", "LIMIT", "UNION"}
_AFTER_RETURN = {"ORDER", "SKIP", "OFFSET", "LIMIT"}
SUBQUERIES = {"EXISTS", "COUNT", "COLLECT", "CALL"}
# An operand follows each of these.
OPERATORS = {
    *("AND", "OR", "XOR", "NOT", "IN", "CONTAINS", "CASE", "WHEN", "THEN", "ELSE", "DISTINCT", "BY", "AS"),
    *("WHERE", "WITH", "UNWIND", "RETURN", "MATCH"),
}


class Clause(Struct):
    word: str  # empty for what comes before the first keyword
    tokens: list[Token]  # with the keyword


def clauses(tokens: Sequence[Token]) -> list[Clause]:
    found: list[Clause] = []
    for index, token in enumerate(tokens):
        starts = _starts_clause(tokens, index)
        if starts or not found:
            found.append(Clause(token.word if starts else "", []))
        found[-1].tokens.append(token)
    return found


def flatten(query: Sequence[Clause]) -> list[Token]:
    return [token for clause in query for token in clause.tokens]


def listed(clause: Clause) -> tuple[list[Token], list[Token]]:
    """The keywords of RETURN, WITH or ORDER BY, and what they list."""
    start = 2 if at(clause.tokens, 1).word in ("DISTINCT", "BY") else 1
    return clause.tokens[:start], clause.tokens[start:]


def check_ends_with_return(query: Sequence[Clause]) -> None:
    """kglite answers a query without RETURN with nulls, and one with two from the second."""
    words = [clause.word for clause in query if clause.word not in _AFTER_RETURN]
    for word, following in pairwise([*words, "UNION"]):
        if (word == "RETURN") != (following == "UNION"):
            raise BadInput("Cypher syntax error: a query ends with RETURN, and has it nowhere else.")


def _starts_clause(tokens: Sequence[Token], index: int) -> bool:
    word = keyword(tokens, index)
    if word == "ORDER" and at(tokens, index + 1).word != "BY":
        return False
    before = keyword(tokens, index - 1)
    if before in OPERATORS or before in ("STARTS", "ENDS"):
        return False
    return word in _STARTS and at(tokens, index - 1).text != "," and at(tokens, index + 1).text != "."
