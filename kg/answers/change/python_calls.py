"""Whether a Python call fits a new signature. The graph keeps no arguments, so both are read from source."""

import ast
import warnings
from collections import defaultdict
from inspect import Parameter, Signature

from kg.answers.change.comparison import Comparison, Pair
from kg.answers.derived import file_at, text_of
from kg.model.graph import Node
from kg.store.reader import GraphReader

_MAX_FILES = 60  # a call in any further file is one to check
_Function = ast.FunctionDef | ast.AsyncFunctionDef
_KEEP_SIGNATURE = frozenset({"staticmethod", "classmethod", "abstractmethod", "override", "final"})


class PythonCalls:
    def __init__(self, change: Comparison) -> None:
        self._change = change
        self._parsed: dict[tuple[bool, str | None], dict[int, list[ast.AST]]] = {}

    def fault(self, pair: Pair, user: Node, line: int) -> str | None:
        """Empty if the call fits, and None if that cannot be told."""
        if not (pair.old and pair.new and (pair.new.path or "").endswith(".py")):
            return None
        old, new = self._function(self._change.before, pair.old), self._function(self._change.after, pair.new)
        if not (old and new and type(old) is type(new)):
            return None
        holder = (pair.new.qualified_name or "").split(".")[-2:][0]
        names = (new.name, holder) if new.name == "__init__" else (new.name,)
        faults = [
            _fault(call, old, new, is_method=pair.new.kind != "function")
            for call in self._at(self._change.after, user, line)
            if isinstance(call, ast.Call) and _last_name(call.func) in names
        ]
        # Of two such calls on a line, only one need be of this function.
        return faults[0] if len(set(faults)) == 1 else None

    def _function(self, reader: GraphReader, node: Node) -> _Function | None:
        found = (each for each in self._at(reader, node, node.line or 0) if isinstance(each, _Function))
        return next((each for each in found if each.name == node.name), None)

    def _at(self, reader: GraphReader, node: Node, line: int) -> list[ast.AST]:
        key = reader is self._change.after, node.path
        if key not in self._parsed and len(self._parsed) < _MAX_FILES:
            self._parsed[key] = _by_line(text_of(reader, file_at(reader, node.path)))
        return self._parsed.get(key, {}).get(line, [])


def _by_line(source: str) -> dict[int, list[ast.AST]]:
    found: dict[int, list[ast.AST]] = defaultdict(list)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return found
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            for line in {node.lineno, node.func.end_lineno or 0}:
                found[line].append(node)
        elif isinstance(node, _Function):
            found[node.lineno].append(node)
    return found


def _fault(call: ast.Call, old: _Function, new: _Function, *, is_method: bool) -> str | None:
    decorators = set(map(_last_name, new.decorator_list))
    keywords = [each.arg for each in call.keywords]
    is_spread = None in keywords or any(isinstance(each, ast.Starred) for each in call.args)
    if is_spread or not decorators <= _KEEP_SIGNATURE:
        return None
    receiver = _last_name(call.func.value) if isinstance(call.func, ast.Attribute) else ""
    is_through_class = receiver.lstrip("_")[:1].isupper() and _last_name(call.func) == new.name
    is_bound = "classmethod" in decorators or (is_method and not is_through_class)
    count = len(call.args) + (is_bound and "staticmethod" not in decorators)
    try:
        before, after = _signature(old), _signature(new)
    except ValueError:  # a parameter is named twice
        return None
    arguments, named = [None] * count, dict.fromkeys(filter(None, keywords))
    try:
        before.bind(*arguments, **named)
    except TypeError:
        was_fit = False
    else:
        was_fit = True
    try:
        after.bind(*arguments, **named)
    except TypeError as error:
        return str(error) if was_fit else None
    # It fits, but an argument may now go to another parameter.
    return "" if not was_fit or list(before.parameters)[:count] == list(after.parameters)[:count] else None


def _signature(function: _Function) -> Signature:
    given, empty = function.args, Parameter.empty
    placed = [
        *((each, Parameter.POSITIONAL_ONLY) for each in given.posonlyargs),
        *((each, Parameter.POSITIONAL_OR_KEYWORD) for each in given.args),
    ]
    required = len(placed) - len(given.defaults)
    parameters = [
        Parameter(each.arg, kind, default=empty if at < required else None)
        for at, (each, kind) in enumerate(placed)
    ]
    parameters += [Parameter(given.vararg.arg, Parameter.VAR_POSITIONAL)] if given.vararg else []
    parameters += [
        Parameter(each.arg, Parameter.KEYWORD_ONLY, default=default or empty)
        for each, default in zip(given.kwonlyargs, given.kw_defaults, strict=True)
    ]
    return Signature(
        parameters + ([Parameter(given.kwarg.arg, Parameter.VAR_KEYWORD)] if given.kwarg else [])
    )


def _last_name(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""
