"""Reads TypeScript's types, and the signatures of functions."""

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import child_of, parts
from kg.ingest.syntax.extract.reader import Parameter, Reader, Symbol
from kg.ingest.syntax.extract.scopes import Frame, Scope
from kg.ingest.syntax.facts import Expr, box, member, union

_UNIONS = frozenset(
    {
        "union_type",
        "intersection_type",
        "type_annotation",
        "parenthesized_type",
        "readonly_type",
        "optional_type",
    }
    | {"constraint", "default_type", "opting_type_annotation", "omitting_type_annotation"}
)
_PLAIN_TYPES = frozenset({"string", "number", "boolean", "bigint", "symbol"})


class TypeReader(Reader):
    def type_of(self, node: Node | None) -> Expr:
        if node is None:
            return None
        kind = node.type
        if kind in _UNIONS:
            return union(*map(self.type_of, parts(node)))
        if kind in ("type_identifier", "nested_type_identifier"):
            return self.refer_to_type(self.dotted(node), node)
        if kind == "predefined_type":
            return facts.PLAIN if self.text(node) in _PLAIN_TYPES else None
        if kind == "generic_type":
            return self.refer_to_type(self.dotted(parts(node)[0]), node, self.type_arguments(node))
        if kind == "array_type":
            return box("list", self.type_of(parts(node)[0]))
        if kind == "tuple_type":
            return box(
                "tuple", *[self.type_of(each.child_by_field_name("type") or each) for each in parts(node)][:8]
            )
        if kind in ("function_type", "constructor_type"):
            parameters, result = self._bare_signature(node)
            return (facts.LAMBDA, tuple([parameter.type for parameter in parameters]), result)
        if kind == "object_type":
            self.read_type_members(key := self.anonymous_key(), node)
            return (facts.RECORD, key)
        if kind == "this_type":
            return self.scope.frame.receiver
        if kind == "type_query":
            return self.visit_last(node)
        if kind == "lookup_type":
            owner, index = parts(node)
            of, name = self.type_of(owner), self.text(index)
            self.type_of(index)
            return member(of, name[1:-1]) if name[:1] in "\"'" else facts.index(of)
        types = [self.type_of(each) for each in parts(node)]
        return union(*types[2:]) if kind == "conditional_type" else None

    on_type_annotation = on_type_identifier = on_nested_type_identifier = on_generic_type = type_of

    def dotted(self, node: Node) -> Expr:
        first, *rest = map(str.strip, self.text(node).split("."))
        value = self.lookup(first)
        for name in rest[:20]:
            value = member(value, name)
        return value

    def type_arguments(self, node: Node) -> list[Expr]:
        return [self.type_of(each) for each in parts(node.child_by_field_name("type_arguments"))]

    def declare_type_parameters(self, node: Node) -> list[Expr]:
        variables = []
        for parameter in parts(node.child_by_field_name("type_parameters")):
            self.declare(name := self.field_text(parameter, "name"), facts.variable(name))
            default = self.type_of(parameter.child_by_field_name("value"))
            self.declare(
                name,
                facts.variable(name, self.type_of(parameter.child_by_field_name("constraint")) or default),
            )
            variables.append(self.scope.names[name] or facts.variable(name))
        return variables

    def read_signature(self, node: Node) -> tuple[list[Parameter], Expr]:
        """One entry for each node of `parameter_nodes`."""
        self.declare_type_parameters(node)
        parameters = []
        for parameter in parts(node.child_by_field_name("parameters")) or parameter_nodes(node):
            declared = self.type_of(parameter.child_by_field_name("type"))
            pattern = parameter.child_by_field_name("pattern") or parameter
            if pattern.type == "this":
                self.scope.frame.receiver = facts.bounded(declared) or self.scope.frame.receiver
            elif pattern.type == "rest_pattern":
                parameters.append(Parameter(facts.item(declared), repeats=True))
            else:
                optional = parameter.type in ("optional_parameter", "assignment_pattern")
                parameters.append(
                    Parameter(declared, optional or parameter.child_by_field_name("value") is not None)
                )
        return parameters, self.type_of(
            node.child_by_field_name("return_type") or node.child_by_field_name("type")
        )

    def read_type_members(self, key: str, body: Node) -> None:
        """The members of an interface or an object type."""
        owner = self.owner
        methods: dict[str, Symbol] = {}
        for item in parts(body):
            kind, name_node = item.type, item.child_by_field_name("name")
            annotation = item.child_by_field_name("type")
            if kind in ("call_signature", "construct_signature"):
                self.add_member(key, facts.CALL_MEMBER, (facts.CLOSURE, key + "()"))
                self._declare_signature(key + "()", item)
            elif kind == "index_signature":
                self.add_member(key, facts.INDEX_MEMBER, (facts.LAMBDA, (), self.type_of(annotation)))
            elif name_node is None:
                self.descend(item)
            elif kind == "method_signature" and not child_of(item, "get"):
                name = self.property_name(name_node)
                if name in methods:
                    self.add_span(methods[name], name_node, item, None)
                else:
                    methods[name] = self.define("method", name, name_node, item, None)
                self.owner = methods[name]
                self.add_member(key, name, (facts.FUNCTION, self.owner.key))
                self._declare_signature(self.owner.key, item)
                self.owner = owner
            else:
                declared = self.type_of(annotation or item.child_by_field_name("return_type"))
                self.add_member(key, self.property_name(name_node), declared)

    def _declare_signature(self, key: str, node: Node) -> None:
        self.add_signature(key, *self._bare_signature(node))

    def _bare_signature(self, node: Node) -> tuple[list[Parameter], Expr]:
        outer = self.scope
        self.scope = Scope(outer, Frame("", outer.frame.type, outer.frame.receiver))
        signature = self.read_signature(node)
        self.scope = outer
        return signature

    def property_name(self, node: Node) -> str:
        if node.type == "computed_property_name":
            self.descend(node)
            return "".join(self.text(node).split()).replace(".", "_")
        return self.text(node).strip("\"'")


def parameter_nodes(function: Node) -> list[Node]:
    """Without TypeScript's `this`."""
    if single := function.child_by_field_name("parameter"):
        return [single]
    nodes = parts(function.child_by_field_name("parameters"))
    return (
        nodes[1:] if nodes and (nodes[0].child_by_field_name("pattern") or nodes[0]).type == "this" else nodes
    )
