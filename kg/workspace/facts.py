"""The registry of facts: what the project's words mean."""

from typing import Annotated, Literal

from msgspec import Meta

from kg.answers.design.scopes import scope_ids
from kg.answers.facts import FactChanged, FactMatches, Facts, FactView, fact_query, fact_status
from kg.answers.naming import find_one
from kg.model.operation import operation
from kg.workspace.arguments import Limit, Name, Offset, text
from kg.workspace.revisions import Revisions

_Name = Annotated[str, Meta(max_length=200)]
FactId = Annotated[str, text("a fact's id")]
FactScope = Annotated[str, Meta(description="scopes, declared or not, comma-separated", max_length=500)]
Note = Annotated[str, Meta(description="why, for the fact's history", max_length=500)]


class FactQuestions(Revisions):
    @operation(tool="semantic_status", example="kg facts --status candidate")
    def facts(
        self,
        *,
        status: Annotated[
            Literal["candidate", "confirmed", "retired"], Meta(description="candidate, confirmed or retired")
        ]
        | None = None,
        scope: FactScope | None = None,
        limit: Limit = 30,
        offset: Offset = 0,
    ) -> Facts:
        """The recorded facts about the project's words, with their provenance and history."""
        with self._reading(None) as [reader]:
            return fact_status(reader, status, scope, self._window(limit, offset))

    @operation(tool="semantic_query", example="kg facts query empty the basket")
    def facts_query(
        self,
        text: Annotated[str, text("a term, or a sentence")],
        *,
        scope: FactScope | None = None,
        limit: Limit = 15,
        offset: Offset = 0,
    ) -> FactMatches:
        """The facts that bear on a query, and what the confirmed ones add to it."""
        with self._reading(None) as [reader]:
            return fact_query(reader, text, scope, self._window(limit, offset))

    @operation(
        tool="semantic_record", example="kg facts record basket --alias cart --about Cart", effect="records"
    )
    def facts_record(
        self,
        term: Annotated[str, Meta(description="a word or phrase", max_length=200)],
        *,
        alias: Annotated[list[_Name], Meta(description="another name for it", max_length=20)] | None = None,
        meaning: Annotated[str, text("what it means")] | None = None,
        about: Annotated[list[Name], Meta(description="a symbol, file or design id", max_length=20)]
        | None = None,
        scope: FactScope | None = None,
        source: Annotated[str, Meta(description="where this was learnt", max_length=500)] | None = None,
    ) -> FactChanged:
        """Record a candidate fact. It counts once a person confirms it."""
        from kg.actions.facts import record_fact

        with self._reading(None) as [reader]:
            ids = [find_one(reader, self._named(each)).id for each in about or ()]
            revision, scopes = reader.revision, scope_ids(reader, scope)
        fact = record_fact(self._records, term, alias or [], meaning, ids, scopes, source)
        return FactChanged(revision, FactView.of(fact.node()))

    @operation(tool=None, example="kg facts confirm ID", effect="records", operator=True)
    def facts_confirm(self, id: FactId, *, note: Note | None = None) -> FactChanged:
        """Confirm a fact, so that it expands queries."""
        return self._set_fact_status(id, "confirmed", note)

    @operation(tool="semantic_retire", example="kg facts retire ID --note renamed", effect="records")
    def facts_retire(self, id: FactId, *, note: Note | None = None) -> FactChanged:
        """Retire a fact. Its history is kept. Only a person can retire a confirmed one."""
        return self._set_fact_status(id, "retired", note)

    def _set_fact_status(
        self, id: str, status: Literal["confirmed", "retired"], note: str | None
    ) -> FactChanged:
        from kg.actions.facts import set_status

        revision = self._revision()
        return FactChanged(revision, FactView.of(set_status(self._records, id, status, note).node()))
