"""Reads OCaml's names, expressions and patterns."""

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import parts
from kg.ingest.syntax.extract.reader import Reader
from kg.ingest.syntax.extract.scopes import Frame, Scope
from kg.ingest.syntax.facts import Expr
from kg.ingest.syntax.languages.ocaml import rules

# Names in a scope that begins at an `open` or `include`: the module, and its path as an import would have it.
OPEN, OPEN_PATH = " open", " path"

_MODULE_PATHS = ("module_path", "extended_module_path")
_STANDARD_OPERATORS = frozenset(
    """+ - * / +. -. *. /. ** = <> < > <= >= == != && || & or ^ ^^ @ := :: !
    mod land lor lxor lsl lsr asr""".split()
)
_MAX_OPENS = 50


class ExpressionReader(Reader):
    """Order matters in OCaml and nothing is hoisted, so bodies are read where they stand."""

    imported: set[str]

    def name_of(self, node: Node | None) -> str:
        """An operator is named without its parentheses."""
        text = self.text(node)
        return text[1:-1].strip() if text.startswith("(") else text

    def binding(self, name: str) -> tuple[list[Scope], Expr]:
        """The opens since the name was bound, latest first, and what it was bound to."""
        opens: list[Scope] = []
        scope: Scope | None = self.scope
        while scope is not None:
            if name in scope.names:
                return opens, scope.names[name]
            if OPEN in scope.names:
                if len(opens) == _MAX_OPENS:
                    return opens, None
                opens.append(scope)
            scope = scope.parent
        return opens, (facts.GLOBAL, name)

    def lookup(self, name: str) -> Expr:
        opens, value = self.binding(name)
        if not opens:
            return value
        return facts.hook(
            rules.OPENED, tuple([each.names[OPEN] for each in opens]), name, value or facts.UNKNOWN
        )

    def store(self, module: Expr) -> Expr:
        """A short name for a module, since each later name mentions the opens before it."""
        if module is None or module[0] != facts.HOOK:
            return module
        return facts.hook(rules.STORED, self.keep(facts.bounded(module)))

    def open(self, node: Node | None, module: Expr) -> Expr:
        self.enter_block()
        self.scope.names[OPEN] = module = self.store(module)
        if node is not None and node.type in _MODULE_PATHS:
            written = "".join(self.text(node).split())
            if self.binding(written.partition(".")[0])[1] == (facts.GLOBAL, written.partition(".")[0]):
                self.scope.names[OPEN_PATH] = (facts.MODULE, written)
        return module

    # Paths

    def on_module_path(self, node: Node) -> Expr:
        names = []
        while node.type in _MODULE_PATHS and (inner := parts(node)):
            if inner[-1].type == "module_name":
                names.append(self.text(inner[-1]))
            if inner[0].type == "module_name":
                break
            node = inner[0]
        if not names:
            return None
        names.reverse()
        opens, bound = self.binding(names[0])
        if bound == (facts.GLOBAL, names[0]):
            opened = [path[1] for each in reversed(opens) if (path := each.names.get(OPEN_PATH))]
            if (specifier := " ".join([*opened, ".".join(names)])) not in self.imported:
                self.imported.add(specifier)
                self.add_import(specifier, node)
        module = self.lookup(names[0])
        for name in names[1:]:
            module = facts.hook(rules.INSIDE, module, name)
        return module

    on_extended_module_path = on_module_path

    def path(self, node: Node, prefix: str = "") -> Expr:
        first, last = node.children[0], node.children[-1]
        name = prefix + self.name_of(last)
        return (
            facts.hook(rules.INSIDE, self.visit(first), name)
            if first.type in _MODULE_PATHS
            else self.lookup(name)
        )

    def on_value_path(self, node: Node) -> Expr:
        return self.refer(self.path(node), node.children[-1])

    def on_type_constructor_path(self, node: Node) -> None:
        self.refer(self.path(node, rules.TYPE_NAME), node)

    def on_constructor_path(self, node: Node) -> None:
        self.refer(self.path(node, rules.CONSTRUCTOR_NAME), node)

    def on_module_type_path(self, node: Node) -> Expr:
        return self.path(node, rules.SIGNATURE_NAME)

    def on_class_path(self, node: Node) -> Expr:
        return self.path(node, rules.CLASS_NAME)

    # Patterns, which bind names as they are visited

    def on_value_pattern(self, node: Node) -> None:
        self.scope.names[self.name_of(node)] = None

    on_value_name = on_value_pattern

    def on_field_pattern(self, node: Node) -> None:
        self.descend(node)
        if node.child_by_field_name("pattern") is None:
            self.scope.names[self.text(node.children[0]).rpartition(".")[2]] = None

    def on_package_pattern(self, node: Node) -> None:
        signature = self.visit_field(node, "module_type")
        for name in parts(node):
            if name.type == "module_name":
                self.declare(self.text(name), signature)

    def on_parameter(self, node: Node) -> None:
        default = node.child_by_field_name("default")
        self.visit(default)
        for part in parts(node):
            if part != default:
                self.visit(part)

    def on_abstract_type(self, node: Node) -> None:
        for name in parts(node):
            self.scope.names[rules.TYPE_NAME + self.text(name)] = None

    # Expressions

    on_match_case = on_for_expression = on_let_class_expression = Reader.visit_last_in_block
    on_parenthesized_expression = Reader.visit_last

    def on_let_expression(self, node: Node) -> Expr:
        outer = self.enter_block()
        while node.type == "let_expression" and (inner := parts(node)):  # a long function nests deeply
            for definition in inner[:-1]:
                self.visit(definition)
            node = inner[-1]
        value = None if node.type == "let_expression" else self.visit(node)
        self.scope = outer
        return value

    def on_fun_expression(self, node: Node) -> None:
        outer, self.scope = self.scope, Scope(self.scope, Frame(self.owner.key))
        self.descend(node)
        self.scope = outer

    on_function_expression = on_fun_expression

    def on_local_open_expression(self, node: Node) -> Expr:
        outer, module = self.scope, node.children[0]
        self.open(module, self.visit(module))
        value = self.visit(node.children[-1])
        self.scope = outer
        return value

    def on_labeled_argument(self, node: Node) -> None:
        if node.child_by_field_name("expression") is None:  # `~name` passes the variable of that name
            for label in parts(node)[:1]:
                self.refer(self.lookup(self.text(label)), label)
        self.descend(node)

    def on_application_expression(self, node: Node) -> Expr:
        function, *arguments = parts(node)
        made = self._apply(function)
        for argument in arguments:
            self.visit(argument)
        return made

    def _apply(self, function: Node) -> Expr:
        """Returns the object, if it makes one."""
        if function.type == "parenthesized_expression" and parts(function):  # `(f [@tailcall]) x`
            function = parts(function)[0]
        if function.type == "value_path":
            self.call(self.path(function), self.name_of(function.children[-1]), function.children[-1])
        elif function.type == "field_get_expression":
            self.visit(function)
            self.call(None, self.field_text(function, "field").rpartition(".")[2], function.children[-1])
        else:
            return self.visit(function)
        return None

    def on_infix_expression(self, node: Node) -> None:
        # Chains of operators are long, so they are walked without recursion.
        pending = [(node, False)]
        while pending:
            each, is_applied = pending.pop()
            operator = each.child_by_field_name("operator") if each.type == "infix_expression" else None
            if operator is None:
                read = self._apply if is_applied else self.visit
                read(each)
                continue
            name = self.text(operator)
            pending += (each.children[-1], name == "|>"), (each.children[0], name == "@@")
            if name not in ("|>", "@@"):
                self.call_operator(operator)

    def on_prefix_expression(self, node: Node) -> None:
        self.call_operator(node.children[0])
        self.visit(node.children[-1])

    def call_operator(self, node: Node) -> None:
        callee = self.lookup(name := self.text(node))
        if name not in _STANDARD_OPERATORS:
            self.call(callee, name, node)
        elif callee != (facts.GLOBAL, name):  # seldom redefined, and not worth counting as a call
            self.refer(callee, node)

    def on_new_expression(self, node: Node) -> Expr:
        made = self.visit(name := node.children[-1])
        self.call(made, self.text(name).rpartition(".")[2], name)
        return facts.instance(made)

    def on_method_invocation(self, node: Node) -> None:
        name = node.children[-1]
        self.call((facts.MEMBER, self.visit(node.children[0]), self.text(name)), self.text(name), name)
