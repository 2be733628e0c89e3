"""Where kglite's shortestPath() and allShortestPaths() would give another answer than Neo4j's."""

from collections.abc import Iterator, Sequence

from kg.model.errors import Refused
from kg.store.cypher.clauses import Clause, flatten
from kg.store.cypher.tokens import Token, at, source, walk

SHORTEST = ("SHORTESTPATH", "ALLSHORTESTPATHS")
_PATHS_A_PAIR = 256  # kglite drops the rest without a warning
TOO_MANY_PATHS = (
    f"allShortestPaths() found {_PATHS_A_PAIR} or more paths between two nodes, which is past its limit. "
    "Get their length N with shortestPath(), then match [*N]."
)


def check_shortest_paths(query: Sequence[Clause]) -> None:
    for end, path, function, pattern in _searches(query):
        for part in pattern.inner:
            if part.kind == "[" and (at(part.inner, 0).is_name or any(t.kind == "{" for t in part.inner)):
                raise Refused(
                    f"{function.text}() takes no relationship variable or properties. Use relationships(p)."
                )
        # Neo4j finds the shortest path that meets a condition. kglite finds the shortest, then tests it.
        condition = query[end - 1].tokens if query[end - 1].word == "WHERE" else []
        if any(
            group[index].is_name and group[index].name == path.name and at(group, index - 1).text != "."
            for _, group, index in walk(condition)
        ):
            raise Refused(
                f"A WHERE condition on the path of {function.text}() is not supported.",
                [
                    "To filter the shortest paths, follow the MATCH with WITH * WHERE ...",
                    f"For the shortest that meets it, match [*..N] and ORDER BY length({path.text}) LIMIT 1.",
                ],
            )


def check_subquery(query: Sequence[Clause]) -> None:
    """`overflow_probes` cannot look into one."""
    if any(function.word == "ALLSHORTESTPATHS" for _, _, function, _ in _searches(query)):
        raise Refused("allShortestPaths() is not supported in a subquery.")


def overflow_probes(query: Sequence[Clause]) -> Iterator[str]:
    """For each allShortestPaths(), a query that has a row if kglite may have dropped paths."""
    for end, path, function, _ in _searches(query):
        if function.word == "ALLSHORTESTPATHS" and path.is_name:
            start = max((i + 1 for i, clause in enumerate(query[:end]) if clause.word == "UNION"), default=0)
            yield (
                f"{source(flatten(query[start:end]))} "
                f"WITH DISTINCT {path.text} AS path "
                "WITH head(nodes(path)).id AS source, last(nodes(path)).id AS target, count(*) AS paths "
                f"WHERE paths >= {_PATHS_A_PAIR} RETURN paths"
            )


def _searches(query: Sequence[Clause]) -> Iterator[tuple[int, Token, Token, Token]]:
    """Each `path = function(pattern)`, after the position past its MATCH and that one's WHERE."""
    for position, clause in enumerate(query):
        for index, token in enumerate(clause.tokens):
            if clause.word in ("MATCH", "") and token.word in SHORTEST:
                end = position + 1 + any(c.word == "WHERE" for c in query[position + 1 : position + 2])
                yield end, at(clause.tokens, index - 2), token, at(clause.tokens, index + 1)
