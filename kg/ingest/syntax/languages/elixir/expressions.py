"""Reads Elixir's calls, module names and directives."""

from typing import Any, NamedTuple

from tree_sitter import Node, Parser

from kg.ingest.syntax.extract.nodes import child_of, operator_chain, parts
from kg.ingest.syntax.extract.reader import Handler, Reader
from kg.ingest.syntax.facts import GLOBAL, MEMBER, Expr, hook, member
from kg.ingest.syntax.languages.elixir.rules import (
    ALIAS,
    FUNCTION_NAME,
    IMPORT,
    MODULE_NAME,
    USE,
    directives_key,
    quoted,
)

# They look like calls, and are the language's syntax.
_SYNTAX = frozenset(
    "case cond for if receive try unless with var! defoverridable defstruct defexception".split()
)


class Context(NamedTuple):
    module: str = ""  # its full name, or "" if that is not known
    home: str = ""  # the context that `def` adds to
    around: tuple[str, ...] = ("",)  # the contexts whose directives hold here, innermost first
    uses: bool = False  # whether one of them has a `use`
    unquoted: "Context | None" = None  # in a `quote`, the context outside it


class ExpressionReader(Reader):
    """Scopes hold aliases, as GLOBAL expressions, and module attributes. Variables are not followed."""

    def __init__(self, handlers: dict[int, Handler], parser: Parser) -> None:
        super().__init__(handlers, parser)
        self.context = Context()

    def arguments(self, node: Node) -> list[Node]:
        given = node.child(1) if node.type == "call" and node.child_count > 1 else None
        return parts(given) if given and given.type == "arguments" else []

    def options(self, nodes: list[Node]) -> dict[str, Node]:
        """The keyword list at the end of some arguments."""
        last = nodes[-1] if nodes else None
        if last and last.type == "list":
            last = next(reversed(parts(last)), None)
        pairs = parts(last) if last and last.type == "keywords" else []
        return {
            self.field_text(pair, "key").rstrip()[:-1]: value
            for pair in pairs
            if (value := pair.child_by_field_name("value"))
        }

    # Modules

    def module_name(self, node: Node | None) -> str:
        """In full, or "" if the node is no module's name."""
        if node is None:
            return ""
        if node.type == "alias":
            first, dot, rest = (name := "".join(self.text(node).split())).partition(".")
            if first == "Elixir" and rest:
                return rest
            aliased = self.lookup(first)
            return aliased[1] + dot + rest if aliased else name
        if node.type == "dot" and (right := node.child_by_field_name("right")) and right.type == "alias":
            outer = self.module_name(node.child(0))
            return outer and f"{outer}.{self.text(right)}"
        if node.type == "identifier":
            return self.context.module if node.text == b"__MODULE__" else ""
        if node.type == "call" and self.context.unquoted and node.end_byte - node.start_byte < 30:
            return self.context.unquoted.module if node.text == b"unquote(__MODULE__)" else ""
        return self.text(node) if node.type == "atom" else ""

    def module_at(self, node: Node | None) -> Expr:
        name = self.module_name(node)
        if (
            node
            and node.type == "alias"
            and self.context.uses
            and not self.scope.holding(self.text(node).partition(".")[0])
        ):
            return hook(MODULE_NAME, self.context.around, name)
        return (GLOBAL, name) if name else None

    def on_alias(self, node: Node) -> Expr:
        return self.refer(self.module_at(node), node)

    def on_dot(self, node: Node) -> Expr:
        return self.refer(self.module_at(node), node) or self.descend(node)

    def add_directive(self, directive: str, *details: Any) -> None:
        self.append(directives_key(self.context.around[0], directive), details)

    def _directive(self, directive: str, node: Node) -> None:
        target, *rest = self.arguments(node) or [node]
        options, name = self.options(rest), self.module_name(target)
        group = target.child_by_field_name("right") if target.type == "dot" else None
        if group and group.type == "tuple" and (outer := self.module_name(target.child(0))):
            modules: list[tuple[Expr, str, Node]] = [
                ((GLOBAL, full := f"{outer}.{self.text(each)}"), full, each) for each in parts(group)
            ]
        elif name:
            modules = [(self.module_at(target), name, target)]
        else:
            self.visit(target)
            return
        for module, full, at in modules:
            if directive != ALIAS or full != self.context.module:
                self.add_import(full, at)
            if directive == ALIAS or "as" in options:
                short = self.text(options["as"]) if "as" in options else full.rpartition(".")[2]
                self.declare(short, (GLOBAL, full))
                if self.context.unquoted:
                    self.add_directive(ALIAS, full, short)
            if directive == IMPORT:
                self.add_directive(
                    IMPORT,
                    module,
                    self._listed(options.get("only")),
                    self._listed(options.get("except")) or (),
                )
            elif directive == USE:
                self.call(member(module, "__using__/1"), "__using__", at)
                self.add_directive(
                    USE, module, self.text(rest[0])[1:] if rest and rest[0].type == "atom" else ""
                )
                self.context = self.context._replace(uses=True)
                for option in rest:
                    self.visit(option)

    def _listed(self, node: Node | None) -> tuple[str, ...] | None:
        if node is None or node.type != "list":
            return None
        pairs = [pair for keywords in parts(node) for pair in parts(keywords)]
        return tuple(
            [f"{self.field_text(p, 'key').rstrip()[:-1]}/{self.field_text(p, 'value')}" for p in pairs]
        )

    # Calls

    def callee(self, target: Node, arity: int) -> tuple[Expr, str, Node]:
        """What a call or capture names, its name, and the node of that."""
        context = self.context
        if target.type == "identifier":
            name = self.text(target)
            return hook(FUNCTION_NAME, context.home, context.around, f"{name}/{arity}"), name, target
        right = target.child_by_field_name("right") if target.type == "dot" else None
        if right is None:
            self.visit(target)
            return None, "", target
        module = self.module_at(target.child(0)) or self.visit(target.child(0))
        name = self.text(right).strip('"')
        return (MEMBER, module, f"{name}/{arity}"), name, right

    def read_call(self, node: Node, piped: bool = False) -> None:
        target, arguments = node.child(0) if node.type == "call" else node, self.arguments(node)
        name = self.text(target) if target.type == "identifier" else ""
        rest = node.named_children[1:]
        if name in (ALIAS, IMPORT, USE, "require") and arguments:
            self._directive(name, node)
        elif name == "quote":
            self._quote(node, arguments)
        elif name in ("unquote", "unquote_splicing"):
            context, self.context = self.context, self.context.unquoted or self.context
            self.descend(node)
            self.context = context
        else:
            if name not in _SYNTAX:
                arity = len(arguments) + piped
                if rest and rest[-1].type == "do_block":
                    arity += 1
                callee, name, at = self.callee(target, arity)
                if rest or piped or (callee and callee[1]):  # `map.field` is no call
                    self.call(callee, name, at)
            if (
                name == "apply"
                and len(arguments) == 3
                and arguments[1].type == "atom"
                and arguments[2].type == "list"
            ):
                name = self.text(arguments[1])[1:]
                applied = f"{name}/{len(parts(arguments[2]))}"
                self.call((MEMBER, self.module_at(arguments[0]), applied), name, arguments[1])
            for part in rest:
                self.descend(part)

    def _quote(self, node: Node, arguments: list[Node]) -> None:
        """Its code runs in another module, whose functions are not known here."""
        context, key = self.context, quoted(self.owner.key)
        options = self.options(arguments)
        self.visit(options.get("bind_quoted"))
        outer = self.enter_block()
        self.context = Context("", key, (key, *context.around), context.uses, context)
        self.visit(options.get("do") or child_of(node, "do_block"))
        self.context, self.scope = context, outer

    def on_binary_operator(self, node: Node) -> None:
        first, operations = operator_chain(node)
        self.visit(first)
        for link in operations:
            right, operator = link.child_by_field_name("right"), self.field_text(link, "operator")
            if right and operator == "|>" and right.type in ("call", "identifier"):
                self.read_call(right, piped=True)
            elif right and operator == "::":  # a bitstring's `size(8)` is no call
                self.refer_to_modules(right)
            else:
                self.visit(right)

    def refer_to_modules(self, node: Node) -> None:
        """For types, whose names look like calls."""
        pending = [node]
        while pending:
            if (each := pending.pop()).type == "alias":
                self.on_alias(each)
            else:
                pending += each.named_children

    def read_capture(self, operand: Node) -> Expr:
        arity = operand.child_by_field_name("right")
        if arity and arity.type == "integer" and self.field_text(operand, "operator") == "/":
            named = operand.child(0)
            if named.type == "call" and named.child_count == 1:
                named = named.child(0)
            if named.type in ("identifier", "dot") and (count := self.text(arity)).isdecimal():
                callee, _, at = self.callee(named, int(count[:3]))
                return self.refer(callee, at)
        self.visit(operand)
        return None

    def on_sigil(self, node: Node) -> None:
        if (name := self.text(node.child(1))) not in "cCrRsSwWDNTU":
            context = self.context
            self.call(
                hook(FUNCTION_NAME, context.home, context.around, f"sigil_{name}/2"), f"sigil_{name}", node
            )
        self.descend(node)

    on_do_block = on_stab_clause = Reader.visit_in_block  # an alias ends with its block
