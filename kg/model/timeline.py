"""A revision and its latest commits as nodes. They are no part of its content, so only Cypher has them."""

from kg.model.graph import Edge, Node, file_id
from kg.model.revision import Ancestry, Log
from kg.model.secrets import redact

COMMITS = 200


def timeline(revision: str, ancestry: Ancestry, log: Log) -> tuple[list[Node], list[Edge]]:
    """A CHANGED edge may lead to a file that is gone, and is then to be left out."""
    latest = ancestry[:COMMITS]
    ids = {commit.id: f"commit:{commit.id}" for commit, _ in latest}
    tip = latest[0][0].id if latest else None
    nodes = [Node(f"revision:{revision}", "Revision", revision, extra={"commit": tip})]
    pairs = [("PARENT", nodes[0].id, ids[tip])] if tip else []
    for commit, parents in latest:
        details = {
            "sha": commit.id,
            "time": commit.time,
            "author": commit.author,
            "subject": redact(commit.subject),
        }
        nodes.append(Node(ids[commit.id], "Commit", commit.id[:10], extra=details))
        pairs += [("PARENT", ids[commit.id], ids[parent]) for parent in parents if parent in ids]
    pairs += [
        ("CHANGED", ids[commit.id], file_id(file.path))
        for commit, files in log[:COMMITS]
        if commit.id in ids
        for file in files
    ]
    return nodes, [Edge(*pair, "git", "declared") for pair in dict.fromkeys(pairs)]
