"""The constraints and indexes that a database needs. The first push makes them."""

from kg.model.vocabulary import NODE_PROPERTIES
from kg.store.neo4j.server import Server

_KEYS = {
    "KgStore": ("key",),
    "KgRepository": ("owner",),
    "KgBranch": ("owner", "branch"),
    "KgBlob": ("key",),
    **dict.fromkeys(NODE_PROPERTIES, ("repository", "id")),
}
_INDEXED = (
    *(("KgPush", "owner"), ("KgPush", "identity"), ("KgBranch", "owner"), ("KgBlob", "owner")),
    *(("Symbol", "repository"), ("Symbol", "name"), ("Symbol", "qualified_name"), ("Symbol", "path")),
    *(("File", "repository"), ("File", "path"), ("Package", "id")),
)
_STATEMENTS = {
    **{
        f"kg_{label}": f"CONSTRAINT kg_{label} IF NOT EXISTS FOR (n:`{label}`)"
        f" REQUIRE ({', '.join('n.' + key for key in keys)}) IS UNIQUE"
        for label, keys in _KEYS.items()
    },
    **{
        f"kg_{label}_{key}": f"INDEX kg_{label}_{key} IF NOT EXISTS FOR (n:{label}) ON (n.{key})"
        for label, key in _INDEXED
    },
    "kg_terms": "FULLTEXT INDEX kg_terms IF NOT EXISTS FOR (n:KgBlob) ON EACH [n.terms]"
    " OPTIONS {indexConfig: {`fulltext.analyzer`: 'whitespace'}}",
}


def prepare(server: Server) -> None:
    online = {row[0] for row in server.read("SHOW INDEXES YIELD name, state WHERE state = 'ONLINE'")}
    if missing := [statement for name, statement in _STATEMENTS.items() if name not in online]:
        server.writing(lambda transaction: [transaction.run("CREATE " + each).consume() for each in missing])
        server.write("CALL db.awaitIndexes(600)")
