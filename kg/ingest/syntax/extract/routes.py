"""What the ways of declaring an HTTP route have in common."""

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import Expr, Interface, union

METHODS = ("get", "post", "put", "patch", "delete", "head", "options")
ANY_METHOD = "ANY"


class Routers:
    """The URL prefixes of the routers that one file makes."""

    def __init__(self, interface: Interface) -> None:
        self._interface = interface
        # By identity, since two routers differ only in a string. Holding one keeps its id its own.
        self._prefixes: dict[int, tuple[Expr, str]] = {}

    def add(self, router: Expr, prefix: str) -> Expr:
        if router:
            self._prefixes[id(router)] = router, prefix
        return router

    def prefix(self, router: Expr) -> str | None:
        """None for what is not known to be a router."""
        if router and router[0] == facts.VARIABLE:
            router = self._interface.get(facts.value_key(router[1]))
        if router and router[0] == facts.NARROWED:
            router = router[1]
        return self._prefixes.get(id(router), (None, None))[1]

    def url(self, router: Expr, path: str) -> str:
        return join_url(self.prefix(router) or "", path)


def join_url(prefix: str, path: str) -> str:
    return "/" + "/".join(filter(None, (prefix.strip("/"), path.lstrip("/"))))


def unwrapped(handler: Expr) -> Expr:
    """The handler inside `login_required(view)`, or the factory in `make_handler()`."""
    if handler is None or handler[0] != facts.CALL:
        return handler
    if handler[1][0] == facts.MEMBER and handler[1][2] == "bind":
        return unwrapped(handler[1][1])
    inner = [each for each in handler[2] if each and each[0] != facts.BOX]
    return union(*map(unwrapped, inner[:1])) if inner else unwrapped(handler[1])
