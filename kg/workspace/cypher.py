"""Questions in Cypher, typed or saved."""

from typing import Annotated, Any

from msgspec import Meta

from kg.answers.cypher import SavedQueries, Table, table
from kg.model.caller import caller
from kg.model.errors import BadInput, Refused
from kg.model.operation import operation
from kg.model.text import is_about_problems
from kg.store.saved import saved_queries, saved_query
from kg.workspace.arguments import At, Limit, text
from kg.workspace.revisions import Revisions


class CypherQuestions(Revisions):
    @operation(
        tool="graph_cypher",
        example="kg cypher 'MATCH (s:Symbol {name: $n}) RETURN s.path' --param n=total\n"
        "kg cypher --saved blast-radius --param name=total",
    )
    def cypher(
        self,
        query: Annotated[str, Meta(description="read-only Cypher")] | None = None,
        *,
        saved: Annotated[str, text("a saved query to run instead")] | None = None,
        parameters: Annotated[dict[str, Any], Meta(description="values for the query's $names")]
        | None = None,
        timeout: Annotated[float, Meta(description="seconds", gt=0, le=600)] = 10,
        everywhere: Annotated[bool, Meta(description="on all repositories of a store")] = False,
        at: At | None = None,
        limit: Limit = 200,
    ) -> Table:
        """Run Cypher, as in: MATCH (a:Symbol)-[:CALLS]->(b:Symbol {name: 'f'}) RETURN a.path, a.name"""
        if (query is None) == (saved is None):
            raise BadInput("Give a query or the name of a saved one. `kg queries` lists those.")
        asked = (
            saved_query(saved).query if saved is not None else query or "",
            parameters or {},
            timeout,
            limit,
        )
        if not everywhere:
            with self._reading_problems(at, wanted=is_about_problems(f"{asked[0]} {parameters}")) as reader:
                return table(reader.revision, self._source.run_cypher(reader, *asked), self._window(limit, 0))
        if at is not None:
            raise BadInput("Each repository has its own revisions. Give `at` or `everywhere`, not both.")
        if not caller().is_operator:  # a server gives out one repository, and screens it
            raise Refused("Only the operator may query all repositories.")
        with self._lock:
            return table(*self._source.run_everywhere(*asked), self._window(limit, 0))

    @operation(tool="saved_queries", example="kg queries")
    def queries(self) -> SavedQueries:
        """The saved Cypher queries, with their parameters."""
        with self._reading(None) as [reader]:
            return SavedQueries(reader.revision, saved_queries())
