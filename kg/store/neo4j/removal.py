"""Deletes a branch or a repository from the store."""

from kg.model.errors import NotFound, Refused
from kg.model.vocabulary import NODE_PROPERTIES
from kg.store.neo4j import catalog
from kg.store.neo4j.server import Server, Transaction

_BATCH_NODES = 5000


def remove_branch(server: Server, name: str, branch: str) -> None:
    def work(transaction: Transaction) -> None:
        if catalog.lock(transaction, name).get("shown_branch") == branch:
            raise Refused(f"{branch} is the shown branch. Push another with --show first.")
        query = "MATCH (b:KgBranch {owner: $name, branch: $branch}) DELETE b RETURN 1"
        if not transaction.run(query, name=name, branch=branch).value():
            raise NotFound(f"The store has no branch {branch!r} of {name!r}. See `kg store list`.")

    server.writing(work)


def remove_repository(server: Server, name: str) -> None:
    """Readers lose it at once. The rest goes in batches, and a removal that is cut short can be run again."""

    def hide(transaction: Transaction) -> None:
        catalog.lock(transaction, name, removing=True)
        transaction.run(
            "MATCH (r:KgRepository {owner: $name}) SET r.removing = true"
            " REMOVE r.shown_branch, r.steady, r.publishes",
            name=name,
        ).consume()

    # A first push that was killed leaves only blobs.
    known = "RETURN EXISTS { (:KgRepository {owner: $name}) } OR EXISTS { (:KgBlob {owner: $name}) }"
    if not server.read(known, name=name)[0][0]:
        raise NotFound(f"The store has no repository {name!r}. See `kg store list`.")
    server.writing(hide)
    held = [f"`{label}` {{repository: $name}}" for label in NODE_PROPERTIES]
    owned = [f"{label} {{owner: $name}}" for label in ("KgBranch", "KgPush", "KgBlob", "KgRepository")]
    for pattern in (*held, *owned):
        query = f"MATCH (n:{pattern}) WITH n LIMIT {_BATCH_NODES} DETACH DELETE n RETURN count(*)"
        while server.write(query, name=name)[0][0]:
            pass
