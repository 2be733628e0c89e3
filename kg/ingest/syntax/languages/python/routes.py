"""HTTP routes as Flask, FastAPI and Django declare them."""

import re

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import first_part, parts
from kg.ingest.syntax.extract.reader import Reader
from kg.ingest.syntax.extract.routes import ANY_METHOD, METHODS, unwrapped
from kg.ingest.syntax.facts import Expr, member, union

ROUTING_CALLS = frozenset({"Blueprint", "APIRouter", "add_url_rule", "add_api_route", "path", "re_path"})
_HANDLER_ARGUMENT = {"add_url_rule": (2, "view_func"), "add_api_route": (1, "endpoint")}
_STRING = re.compile(r"""[rRuU]?(['"])([^\n]*)\1""")


def read_routing_call(
    reader: Reader, name: str, arguments: list[Node], result: Expr, named: dict[str, Expr]
) -> None:
    """`named` has the values of the keyword arguments."""
    assert result
    _, callee, values = result
    if name in ("Blueprint", "APIRouter"):
        prefix = _keyword(reader, arguments, "url_prefix") or _keyword(reader, arguments, "prefix")
        reader.routers.add(result, _string(reader, prefix) or "")
    elif arguments and (path := _string(reader, arguments[0])) is not None and callee[0] == facts.MEMBER:
        position, keyword = _HANDLER_ARGUMENT.get(name, (1, "view"))
        handler = values[position] if len(values) > position else named.get(keyword)
        if name.startswith("add_"):
            _add(
                reader,
                _methods(reader, arguments),
                reader.routers.url(callee[1], path),
                handler,
                arguments[0],
            )
        elif callee[1] in (
            (facts.MODULE, "django.urls"),
            (facts.MODULE, "django.urls.conf"),
        ) and not _is_include(reader, arguments):
            _add(reader, [ANY_METHOD], path if name == "re_path" else "/" + path, handler, arguments[0])


def read_route_decorator(reader: Reader, decorator: Node, handler: Expr) -> None:
    call = first_part(decorator) or decorator
    owner, _, verb = reader.field_text(call, "function").rpartition(".")
    if owner and (verb in METHODS or verb in ("route", "api_route", "websocket")):
        arguments = parts(call.child_by_field_name("arguments"))
        path = _string(reader, _keyword(reader, arguments, "path") or next(iter(arguments), None))
        if path is not None and path[:1] in ("/", ""):
            methods = _methods(reader, arguments) if verb.endswith("route") else [verb.upper()]
            _add(reader, methods, reader.routers.url(reader.lookup(owner), path), handler, decorator)


def _add(reader: Reader, methods: list[str], url: str, handler: Expr, node: Node) -> None:
    handler = _view_class(handler) or unwrapped(handler)
    for method in methods if handler else ():
        reader.add_route(method, url, handler, node)


def _view_class(handler: Expr) -> Expr:
    """The class behind `View.as_view()`, and its methods that answer requests."""
    while handler and handler[0] == facts.CALL:
        callee = handler[1]
        if callee[0] == facts.MEMBER and callee[2] == "as_view":
            return union(callee[1], *(member(callee[1], method) for method in METHODS[:5]))
        handler = next(iter(handler[2]), None)
    return None


def _is_include(reader: Reader, arguments: list[Node]) -> bool:
    return (
        len(arguments) > 1 and re.match(r"(\w+\.)*(include\(|urls$)", reader.text(arguments[1])) is not None
    )


def _methods(reader: Reader, arguments: list[Node]) -> list[str]:
    listed = (_string(reader, each) for each in parts(_keyword(reader, arguments, "methods")))
    return [method.upper() for method in listed if method and method.isalpha()] or ["GET"]


def _keyword(reader: Reader, arguments: list[Node], name: str) -> Node | None:
    found = (
        each
        for each in arguments
        if each.type == "keyword_argument" and reader.field_text(each, "name") == name
    )
    return next((each.child_by_field_name("value") for each in found), None)


def _string(reader: Reader, node: Node | None) -> str | None:
    match = _STRING.fullmatch(reader.text(node)) if node and node.type == "string" else None
    return match[2] if match else None
