"""Ways to find a syntax node's children that every grammar needs."""

from tree_sitter import Node


def parts(node: Node | None) -> list[Node]:
    """The named children, without comments."""
    return [child for child in node.named_children if not child.is_extra] if node else []


def first_part(node: Node | None) -> Node | None:
    for child in node.named_children if node else ():
        if not child.is_extra:
            return child
    return None


def child_of(node: Node | None, *types: str) -> Node | None:
    """The first child of one of these types. A keyword's type is its text."""
    for child in node.children if node else ():
        if child.type in types:
            return child
    return None


def positioned(node: Node | None) -> list[tuple[int, Node]]:
    """The parts of a list. A gap or a `_` is no named node, so positions are counted by commas."""
    found, position = [], 0
    for child in node.children if node else ():
        position += child.type == ","
        if child.is_named and not child.is_extra:
            found.append((position, child))
    return found


def operator_chain(node: Node) -> tuple[Node, list[Node]]:
    """The first operand of `a + b + c`, and each operation in turn. Such chains are too deep to recur on."""
    kind, operations = node.type, []
    while node.type == kind:
        operations.append(node)
        node = node.child(0)
    return node, operations[::-1]


def line_of(node: Node) -> int:
    return node.start_point[0] + 1
