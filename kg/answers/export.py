"""The whole graph in other tools' formats, in an order that depends only on its content."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from kg.model.errors import BadInput
from kg.model.vocabulary import EDGE_PROPERTIES, STORED_NODES
from kg.store.snapshot import Snapshot

FORMATS = ("jsonl", "turtle", "rdf", "ntriples", "graphml")  # `rdf` is Turtle

_GRAPHML_TYPES = {str: "string", list: "string", int: "long", bool: "boolean", float: "double"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# A parser would change white space that is left bare.
_ESCAPES = {ord(each): f"&#{ord(each)};" for each in '\t\n\r"'} | {38: "&amp;", 60: "&lt;", 62: "&gt;"}


def exported(snapshot: Snapshot, format: str, base: str | None) -> Iterator[bytes]:
    if format not in FORMATS:
        raise BadInput(f"There is no format {format[:40]!r}. Give one of:", list(FORMATS))
    if format in ("jsonl", "graphml"):
        if base is not None:
            raise BadInput("Only RDF has a base. Choose the format turtle or ntriples.")
        return json_lines(snapshot) if format == "jsonl" else _graphml(snapshot)
    from kg.store.rdf.writing import n_triples, turtle

    return (n_triples if format == "ntriples" else turtle)(snapshot, base)


def json_lines(snapshot: Snapshot) -> Iterator[bytes]:
    encode = msgspec.json.encode
    for node in snapshot.nodes:
        yield (
            encode({"type": "node", "id": node.id, "label": node.label, "properties": node.properties()})
            + b"\n"
        )
    for edge in snapshot.edges:
        ends = {"source": edge.source, "target": edge.target}
        yield encode({"type": "edge", "label": edge.label, **ends, "properties": edge.properties()}) + b"\n"


def _graphml(snapshot: Snapshot) -> Iterator[bytes]:
    """Written as text, because a tree of Django's million elements takes a gigabyte."""
    keys: dict[str, dict[str, type]] = {"graph": {"revision": str}, "node": {"label": str}}
    keys["edge"] = {"label": str, **EDGE_PROPERTIES}
    for properties in STORED_NODES.values():
        for name, kind in properties.items():
            keys["node"][name] = kind if keys["node"].get(name, kind) is kind else str

    def data(domain: str, values: dict[str, Any]) -> str:
        return "".join(
            [f'<data key="{domain}.{name}">{_xml(value)}</data>' for name, value in values.items()]
        )

    yield b'<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    for domain, kinds in keys.items():
        for name, kind in kinds.items():
            attribute = f'attr.name="{name}" attr.type="{_GRAPHML_TYPES[kind]}"'
            yield f'<key id="{domain}.{name}" for="{domain}" {attribute}/>\n'.encode()
    yield f'<graph id="kg" edgedefault="directed">{data("graph", {"revision": snapshot.revision})}\n'.encode()
    for node in snapshot.nodes:
        inner = data("node", {"label": node.label, **node.properties()})
        yield f'<node id="{_xml(node.id)}">{inner}</node>\n'.encode()
    for number, edge in enumerate(snapshot.edges):
        ends = f'source="{_xml(edge.source)}" target="{_xml(edge.target)}"'
        inner = data("edge", {"label": edge.label, **edge.properties()})
        yield f'<edge id="e{number}" {ends}>{inner}</edge>\n'.encode()
    yield b"</graph>\n</graphml>\n"


def _xml(value: object) -> str:
    text = value if isinstance(value, str) else msgspec.json.encode(value).decode()
    return _NOT_XML.sub(lambda found: f"\\u{ord(found[0]):04x}", text.translate(_ESCAPES))
