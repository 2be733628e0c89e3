"""Sharing the graph through a team's Neo4j store."""

import os
import time
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Annotated, cast

from msgspec import Meta

from kg.answers.team import Pruned, Pushed, StoreContents
from kg.model.caller import caller
from kg.model.errors import BadInput, Refused
from kg.model.operation import operation
from kg.model.revision import EMPTY, Revision
from kg.workspace.arguments import At, Limit, Offset, text
from kg.workspace.revisions import Revisions

if TYPE_CHECKING:
    from kg.actions.push import Upload
    from kg.store.neo4j.catalog import Push, Repository
    from kg.workspace.remote import Remote

PUSH_URL = "KG_PUSH_URL"


class TeamQuestions(Revisions):
    @operation(tool="graph_push", example="kg push URL --source", effect="records", slow=True)
    def push(
        self,
        url: Annotated[str, text(f"neo4j://HOST[:PORT][/REPOSITORY]; default: ${PUSH_URL}")] | None = None,
        *,
        branch: Annotated[str, text("the branch to move; default: git's")] | None = None,
        source: Annotated[bool, Meta(description="also send the text of the files")] = False,
        show: Annotated[bool, Meta(description="make this the branch that plain Cypher sees")] = False,
        rewind: Annotated[bool, Meta(description="move the branch even to an earlier commit")] = False,
        at: At | None = None,
    ) -> Pushed:
        """Send the graph to a Neo4j store: only what it lacks, and as one revision."""
        from kg.actions.push import Upload, branch_of, repository_name
        from kg.actions.push_history import with_history
        from kg.store.neo4j import schema
        from kg.store.neo4j.address import checked_name, parse_address
        from kg.store.neo4j.blobs import Blobs, Swept
        from kg.store.neo4j.catalog import Catalog
        from kg.store.neo4j.server import Server
        from kg.store.neo4j.writer import publish

        started = time.perf_counter()
        if not caller().is_operator and (url or source or show or rewind or branch):
            # A client could send the code, and the operator's password, wherever it liked.
            raise Refused(f"A client may push only to the server's {PUSH_URL}, and give nothing but `at`.")
        if not (url := url or os.environ.get(PUSH_URL)):
            raise BadInput(f"Give the store's URL, such as neo4j://localhost:7687, or set {PUSH_URL}.")
        address = parse_address(url)
        name = address.repository or checked_name(repository_name(self._location))
        while True:  # again, if the store is pruned meanwhile
            with suppress(Swept), closing(Server(address)) as server:
                schema.prepare(server)
                catalog, blobs = Catalog(server), Blobs(server, name)
                blobs.begin_push()
                known = catalog.repository(name)
                upload = Upload(blobs, self._progress, with_source=source)
                with self._lock:
                    moved = branch or address.branch or branch_of(self._location, at, is_first=known is None)
                    moved = moved and checked_name(moved)
                    head, bases = self._pack(upload, at, known)
                upload.send()
                head, *bases = with_history(upload, blobs, self._location.git, [head, *bases])
                upload.send()
                published = publish(
                    blobs, head, bases, moved, show=show, rewind=rewind, progress=self._progress
                )
                break
        seconds = round(time.perf_counter() - started, 3)
        return Pushed(
            head.revision(self.root),
            address.of(name),
            moved,
            *published,
            source,
            upload.parts,
            upload.bytes,
            seconds,
        )

    @operation(tool="store_status", example="kg --store URL store list")
    def store_list(self, *, limit: Limit = 100, offset: Offset = 0) -> StoreContents:
        """The repositories and branches in the store that --store names."""
        with self._lock:
            return self._remote.contents(self._window(limit, offset))

    @operation(
        tool=None,
        example="kg --store URL store remove acme/shop --branch old-feature",
        effect="records",
        operator=True,
        needs="nothing",
    )
    def store_remove(
        self,
        repository: Annotated[str, text("as `kg store list` names it")],
        *,
        branch: Annotated[str, text("only this branch; its revisions stay answerable")] | None = None,
    ) -> StoreContents:
        """Delete a repository from the store, with its source text and history, or one of its branches."""
        with self._lock:
            self._remote.remove(repository, branch)
        return self.store_list()

    @operation(
        tool=None,
        example="kg --store URL store prune acme/shop --days 30",
        effect="records",
        operator=True,
        needs="nothing",
    )
    def store_prune(
        self,
        repository: Annotated[str, text("as `kg store list` names it")],
        *,
        days: Annotated[
            int, Meta(description="keep what was current in these last days", ge=1, le=36_500)
        ] = 90,
    ) -> Pruned:
        """Delete a repository's old revisions from the store. Each branch keeps its head and its bases."""
        with self._lock:
            return self._remote.prune(repository, days)

    @property
    def _remote(self) -> "Remote":
        if self.has_checkout:
            raise BadInput("Name the store, as in `--store neo4j://localhost:7687`.")
        return cast("Remote", self._source)

    def _pack(
        self, upload: "Upload", at: str | None, known: "Repository | None"
    ) -> "tuple[Push, list[Push]]":
        """The revision, and the commits that it is compared with: its default base, and where it forked."""
        checkout = self._checkout
        with checkout.reading(at, EMPTY) as [reader, nothing]:
            empty, revision = upload.add_revision(checkout.database, nothing)[0], reader.revision
            head = upload.add_push(checkout.database, reader, empty)
        bases = []
        for name in self._bases(revision, known):
            with suppress(BadInput), checkout.reading(name) as [reader]:  # a shallow clone lacks it
                bases.append(upload.add_push(checkout.database, reader, empty))
        return head, bases

    def _bases(self, revision: Revision, known: "Repository | None") -> list[str]:
        names = [self._checkout.default_base(revision)] if revision.commit else []
        if revision.commit and known and known.head and (shown := known.head.entry.commit):
            with suppress(BadInput):  # this clone has not fetched it
                fork = self._checkout.fork(shown, revision)
                names[:0] = [fork] * (fork != shown)
        return [name for name in dict.fromkeys(names) if name != EMPTY]
