"""What is proven at a revision, and the runs that prove it."""

from typing import Annotated

from kg.answers.proof.status import EvidenceStatus, evidence_status
from kg.model.operation import operation
from kg.model.revision import Digests, Revision
from kg.workspace.arguments import At, Limit, Offset, text
from kg.workspace.revisions import Revisions


class ProofQuestions(Revisions):
    @operation(tool="evidence_status", example="kg evidence")
    def evidence(
        self,
        subject: Annotated[str, text("a design item, test, check, stage or evidence id; default: all")]
        | None = None,
        *,
        at: At | None = None,
        limit: Limit = 20,
        offset: Offset = 0,
    ) -> EvidenceStatus:
        """What is proven at this revision: requirements, criteria and components, and the evidence."""
        with self._reading(at) as [reader]:
            return evidence_status(reader, subject, self._window(limit, offset))

    def _exact(self, at: str | None) -> tuple[Revision, Digests]:
        """What new evidence names as its revision."""
        with self._lock:
            self._follow_location()
            self._indexer.is_proving = True
            stored, revision = self._indexer.sync_files(at)
            return revision, stored.digests
