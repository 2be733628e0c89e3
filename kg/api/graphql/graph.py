"""The graph as types to walk. A label, property or edge type in the vocabulary appears here by itself."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter
from typing import Any

from graphql import (
    GraphQLArgument,
    GraphQLBoolean,
    GraphQLEnumType,
    GraphQLEnumValue,
    GraphQLField,
    GraphQLID,
    GraphQLInputField,
    GraphQLInputObjectType,
    GraphQLInt,
    GraphQLInterfaceType,
    GraphQLList,
    GraphQLNonNull,
    GraphQLObjectType,
    GraphQLResolveInfo,
    GraphQLString,
    get_nullable_type,
)

from kg.answers import walk
from kg.answers.derived import files_of
from kg.answers.naming import find_one
from kg.answers.source import lines_of
from kg.answers.walk import Found
from kg.api.graphql.paging import DEFAULT_PAGE, EMPTY, MAX_PAGE, Connection, Level, Placed, Slice
from kg.api.graphql.relations import CODE_LABELS, RELATIONS, Relation
from kg.api.graphql.types import Types, camel, plain_field
from kg.model.errors import BadInput
from kg.model.graph import Node
from kg.model.revision import Revision, Totals
from kg.model.vocabulary import DESIGN_LABELS, EDGE_PROPERTIES, PRECISIONS, STORED_EDGES, STORED_NODES
from kg.store.reader import Direction, GraphReader
from kg.store.screening.hashes import shown_property

Fields = dict[str, GraphQLField]
Arguments = dict[str, Any]

_INTERFACES = {
    "Graph": (tuple(STORED_NODES), "Any node of the graph."),
    "Code": (CODE_LABELS, "A file, or something that is defined in one."),
    "Design": (DESIGN_LABELS, "An item of the design."),
}
RESERVED = {"Graph", "PageInfo", "Precision", "EdgeType"} | {
    name + ending for name in (*_INTERFACES, *STORED_NODES) for ending in ("Node", "Edge", "Connection")
}

_TEXT, _COUNT, _FLAG = (
    GraphQLNonNull(GraphQLString),
    GraphQLNonNull(GraphQLInt),
    GraphQLNonNull(GraphQLBoolean),
)
_PRECISION = GraphQLEnumType(
    "Precision",
    {name: name for name in PRECISIONS},
    description=f"How an edge is known. Strongest first: {', '.join(PRECISIONS)}.",
)
_EDGE_TYPE = GraphQLEnumType(
    "EdgeType", {name: GraphQLEnumValue(name, description=f"{text}.") for name, text in STORED_EDGES.items()}
)
_PAGE_INFO = GraphQLObjectType(
    "PageInfo",
    {
        "hasNextPage": plain_field(_FLAG, attrgetter("has_next")),
        "hasPreviousPage": plain_field(_FLAG, attrgetter("has_previous")),
        "startCursor": plain_field(
            GraphQLString, lambda page: page.items[0].cursor() if page.items else None
        ),
        "endCursor": plain_field(GraphQLString, lambda page: page.items[-1].cursor() if page.items else None),
    },
    description="Where a page is in its list. A cursor stays on the revision that it was made in.",
)
_PAGING = {
    "first": GraphQLArgument(GraphQLInt, description=f"up to {MAX_PAGE}; default: {DEFAULT_PAGE}"),
    "after": GraphQLArgument(GraphQLString),
    "last": GraphQLArgument(GraphQLInt),
    "before": GraphQLArgument(GraphQLString),
}
_AT_LEAST = {"precision": GraphQLArgument(_PRECISION, description="the weakest to follow")}


class GraphTypes:
    def __init__(self, types: Types) -> None:
        self._types = types
        self._nodes: dict[str, Any] = {}
        for name, (labels, description) in _INTERFACES.items():
            self._nodes[name] = GraphQLInterfaceType(
                f"{name}Node",
                partial(self._node_fields, labels),
                interfaces=[] if name == "Graph" else [self._nodes["Graph"]],
                resolve_type=lambda placed, *_: f"{placed.node.label}Node",
                description=description,
            )
        for label in STORED_NODES:
            self._nodes[label] = GraphQLObjectType(
                f"{label}Node",
                partial(self._node_fields, (label,)),
                interfaces=[
                    self._nodes[name] for name, (labels, _) in _INTERFACES.items() if label in labels
                ],
                description=f"A node with the label {label}.",
            )
        self._connections = {name: self._connection(name) for name in self._nodes}
        self.root = GraphQLObjectType("Graph", self._root_fields, description="One revision of the graph.")

    def _root_fields(self) -> Fields:
        node = self._nodes["Graph"]
        return {
            "revision": plain_field(self._types.of(Revision), attrgetter("revision")),
            "buildId": plain_field(
                _TEXT, attrgetter("build_id"), "Differs whenever the content may, also through records."
            ),
            "totals": plain_field(self._types.of(Totals), lambda reader: reader.totals()),
            "node": GraphQLField(
                node,
                {"ref": GraphQLArgument(_TEXT, description="an id, a path, name, Class.name or path::name")},
                _find,
                description="The one node that a name means.",
            ),
            "nodes": GraphQLField(
                GraphQLNonNull(GraphQLList(node)),
                {"ids": GraphQLArgument(GraphQLNonNull(GraphQLList(GraphQLNonNull(GraphQLID))))},
                _by_id,
                description="In the order given, with null for an id that no node has.",
            ),
            **{_plural(label): self._listing(label) for label in STORED_NODES},
        }

    def _listing(self, label: str) -> GraphQLField:
        properties = {name: kind for name, kind in STORED_NODES[label].items() if kind is not list}
        fields = {
            camel(name): GraphQLInputField(get_nullable_type(self._types.of(kind)), out_name=name)
            for name, kind in properties.items()
        }
        if "path" in properties:
            fields["under"] = GraphQLInputField(GraphQLString, description="a folder that holds its path")
        where = GraphQLInputObjectType(f"{label}NodeFilter", fields, description="Each must be equal.")

        def resolve(reader: GraphReader, info: object, **arguments: Any) -> Connection:
            page = Slice(arguments)
            return page.of(walk.matching(reader, label, arguments.get("where") or {}), Level(reader))

        return GraphQLField(
            self._connections[label],
            {"where": GraphQLArgument(where), **_PAGING},
            resolve,
            description=f"The nodes with the label {label}, by path and line.",
        )

    def _node_fields(self, labels: tuple[str, ...]) -> Fields:
        """What all of these labels have."""

        def have(others: Sequence[str]) -> bool:
            return set(labels) <= set(others)

        fields = {
            "id": plain_field(GraphQLNonNull(GraphQLID), attrgetter("node.id"), "It survives line shifts."),
            "ref": plain_field(_TEXT, attrgetter("node.ref"), "Names exactly this node in a question."),
            "label": plain_field(_TEXT, attrgetter("node.label")),
            "name": plain_field(_TEXT, attrgetter("node.name")),
        }
        properties = {"path": str, "line": int} | {
            name: kind
            for name, kind in STORED_NODES[labels[0]].items()
            if all(name in STORED_NODES[label] for label in labels)
        }
        for name, kind in properties.items():
            type = get_nullable_type(self._types.of(list[str] if kind is list else kind))
            fields.setdefault(camel(name), plain_field(type, partial(_property, name)))
        steps = {each.name: self._relation(each) for each in RELATIONS if have(each.starts)}
        if have(["Component"]):
            steps["symbols"] = self._step(
                "Symbol",
                lambda reader, nodes, _: walk.owned_symbols(reader, nodes),
                "Every symbol that it owns, each with the mapping of it, its class or its file.",
            )
        if have(CODE_LABELS):
            steps["component"] = GraphQLField(
                self._nodes["Component"], resolve=_owner, description="The component that owns it."
            )
            steps["source"] = GraphQLField(
                GraphQLString, resolve=_source, description="Its text, if the store has it."
            )
        if have(["Symbol"]):
            steps["file"] = GraphQLField(self._nodes["File"], resolve=_file)
            steps["unresolvedCalls"] = GraphQLField(
                _COUNT,
                resolve=_unresolved,
                description="Lines that use its name with no known target. They may be further callers.",
            )
        return fields | steps | {"outgoing": self._any("out"), "incoming": self._any("in")}

    def _relation(self, relation: Relation) -> GraphQLField:
        def load(reader: GraphReader, nodes: list[Node], arguments: Arguments) -> Found:
            found = walk.follow(reader, nodes, relation.direction, [relation.edge])
            return {id: [x for x in each if x.node.label in relation.ends] for id, each in found.items()}

        end = next((name for name, each in _INTERFACES.items() if each[0] == relation.ends), relation.ends[0])
        way = "Outgoing" if relation.direction == "out" else "Incoming"
        return self._step(end, load, f"{way} {relation.edge}. {STORED_EDGES[relation.edge]}.")

    def _any(self, direction: Direction) -> GraphQLField:
        def load(reader: GraphReader, nodes: list[Node], arguments: Arguments) -> Found:
            types = arguments.get("types")
            return walk.follow(reader, nodes, direction, STORED_EDGES if types is None else types)

        types = GraphQLArgument(GraphQLList(GraphQLNonNull(_EDGE_TYPE)), description="default: all")
        return self._step("Graph", load, f"Its edges of any type that lead {direction}.", types=types)

    def _step(
        self,
        end: str,
        load: Callable[[GraphReader, list[Node], Arguments], Found],
        description: str,
        **more: GraphQLArgument,
    ) -> GraphQLField:
        def pages(arguments: Arguments, reader: GraphReader, nodes: list[Node]) -> dict[str, Connection]:
            page, level, found = Slice(arguments), Level(reader), load(reader, nodes, arguments)
            weakest = arguments.get("precision")
            return {node.id: page.of(walk.ordered(found.get(node.id, ()), weakest), level) for node in nodes}

        def resolve(placed: Placed, info: GraphQLResolveInfo[Any], **arguments: Any) -> Connection:
            # By the field as it is written, so that labels which share it through an interface share a read.
            found = placed.level.step((id(info.field_nodes[0]), description), partial(pages, arguments))
            return found.get(placed.node.id, EMPTY)

        return GraphQLField(
            self._connections[end], more | _AT_LEAST | _PAGING, resolve, description=description
        )

    def _connection(self, name: str) -> GraphQLNonNull[Any]:
        node = GraphQLNonNull(self._nodes[name])
        fields = {
            "node": plain_field(node, lambda placed: placed),
            "cursor": plain_field(_TEXT, Placed.cursor),
            "type": plain_field(_EDGE_TYPE, lambda placed: placed.edge and placed.edge.label),
            "lines": plain_field(
                GraphQLList(_COUNT),
                lambda placed: placed.edge and placed.edge.lines,
                "Its sites, in the file that declares it.",
            ),
        }
        for key, kind in EDGE_PROPERTIES.items():
            type = _PRECISION if key == "precision" else get_nullable_type(self._types.of(kind))
            fields.setdefault(camel(key), plain_field(type, partial(_edge_property, key)))
        edge = GraphQLObjectType(
            f"{name}Edge", fields, description="A node, and the edge that led to it. A listing has no edge."
        )
        items = attrgetter("items")
        connection = {
            "totalCount": plain_field(_COUNT, attrgetter("total")),
            "nodes": plain_field(GraphQLNonNull(GraphQLList(node)), items),
            "edges": plain_field(GraphQLNonNull(GraphQLList(GraphQLNonNull(edge))), items),
            "pageInfo": plain_field(GraphQLNonNull(_PAGE_INFO), lambda page: page),
        }
        return GraphQLNonNull(
            GraphQLObjectType(f"{name}Connection", connection, description="A page of nodes.")
        )


def _plural(label: str) -> str:
    name = label[0].lower() + label[1:]
    return (
        name
        if name == "evidence"
        else re.sub(r"(?<=[sxh])$", "e", re.sub(r"(?<![aeou])y$", "ie", name)) + "s"
    )


def _property(name: str, placed: Placed) -> Any:
    return shown_property(placed.level.reader, placed.node, name)


def _edge_property(name: str, placed: Placed) -> Any:
    return placed.edge and placed.edge.properties().get(name)


def _find(reader: GraphReader, info: object, ref: str) -> Placed:
    node = reader.nodes([ref]).get(ref) or find_one(reader, ref)
    return Placed(node, Level(reader, [node]))


def _by_id(reader: GraphReader, info: object, ids: list[str]) -> list[Placed | None]:
    if len(ids) > MAX_PAGE:
        raise BadInput(f"Give at most {MAX_PAGE:,} ids.")
    level = Level(reader, reader.nodes(set(ids)).values())
    return [Placed(level.nodes[id], level) if id in level.nodes else None for id in ids]


def _to_one(find: Callable[[GraphReader, Node], Node | None]) -> Callable[[Placed, object], Placed | None]:
    def load(reader: GraphReader, nodes: list[Node]) -> dict[str, Placed]:
        found = {node.id: other for node in nodes if (other := find(reader, node))}
        level = Level(reader, found.values())
        return {id: Placed(other, level) for id, other in found.items()}

    return lambda placed, info: placed.level.step(find, load).get(placed.node.id)


def _file_of(reader: GraphReader, node: Node) -> Node | None:
    return files_of(reader).get(node.path or "")


_owner, _file = _to_one(walk.owner_of), _to_one(_file_of)


def _unresolved(placed: Placed, info: object) -> int:
    return placed.level.step(_unresolved, walk.unresolved_calls).get(placed.node.name, 0)


def _source(placed: Placed, info: object) -> str | None:
    node, reader = placed.node, placed.level.reader
    texts: dict[str | None, list[str] | None] = placed.level.step(_source, lambda *_: {})
    if node.path not in texts:
        file = _file_of(reader, node)
        text = reader.source(file) if file else None
        texts[node.path] = None if text is None else text.split("\n")
    lines = texts[node.path]
    return None if lines is None else "\n".join(lines_of(node, lines)[1])
