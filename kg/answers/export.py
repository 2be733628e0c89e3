"""The whole graph as JSON lines, in an order that depends only on its content."""

from collections.abc import Iterator

import msgspec

from kg.store.reader import GraphReader


def json_lines(reader: GraphReader) -> Iterator[bytes]:
    encode = msgspec.json.encode
    for node in sorted(reader.all_nodes(), key=lambda node: node.id):
        yield (
            encode({"type": "node", "id": node.id, "label": node.label, "properties": node.properties()})
            + b"\n"
        )
    for edge in sorted(reader.all_edges(), key=lambda edge: (edge.source, edge.label, edge.target)):
        ends = {"source": edge.source, "target": edge.target}
        yield encode({"type": "edge", "label": edge.label, **ends, "properties": edge.properties()}) + b"\n"
