"""OCaml's modules: members, `open`, `include` and signatures.

A structure or signature is a RECORD. Values and modules go by their own names, and other kinds of name
have a prefix. A functor stands for its result, whatever it is applied to.
"""

from collections.abc import Iterable
from functools import cached_property

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import FUNCTION, RECORD, VARIABLE, Definition, Expr, Interface, member_key
from kg.ingest.syntax.languages.ocaml import manifests
from kg.ingest.syntax.languages.ocaml.units import LIBRARY, SEALED, STANDARD_MODULES, UNIT, Units, module_name
from kg.ingest.syntax.resolve.evaluator import Evaluator
from kg.ingest.syntax.resolve.rules import Hooks, Rules, folder_of
from kg.ingest.syntax.resolve.values import (
    EXTERNAL,
    PACKAGE,
    SOMETHING_FOREIGN,
    Value,
    Values,
    external_member,
    merge,
)

TYPE_NAME, SIGNATURE_NAME, CONSTRUCTOR_NAME, CLASS_NAME = "type ", "module type ", "constructor ", "class "

# Hooks, and their arguments.
INSIDE = 0  # module, name
OPENED = 1  # modules opened since the name was bound, latest first; name; what it was bound to
STORED = 2  # key: the module under `facts.value_key`
CONSTRAINED = 3  # module, signature
IMPLEMENTED = 4  # names: what they lead to in the `.ml` file beside this `.mli` file

# What a library's module is likely to define, and so to hide when it is opened.
_USUAL_NAMES = frozenset(
    """add append bind compare concat create empty equal exists filter find fold fold_left fold_right get hash
    init iter length make map mem of_list of_string pp remove return rev set sub to_list to_string""".split()
) | {TYPE_NAME + "t"}


def includes_key(module: str) -> str:
    """The modules that it includes, latest first."""
    return "include " + module


def signature_key(module: str) -> str:
    """The signature that a module is declared to have."""
    return "signature " + module


class OcamlRules(Rules):
    NAME = ECOSYSTEM = "ocaml"

    def __init__(self, evaluator: Evaluator) -> None:
        super().__init__(evaluator)
        self._units = Units(self.program)

    @cached_property
    def hooks(self) -> Hooks:
        return {
            INSIDE: lambda path, module, name: self._inside(self.evaluator.named(path, module), name),
            OPENED: self._opened,
            STORED: lambda path, key: self.evaluator.named(
                path, self.program.read(path, facts.value_key(key))
            ),
            CONSTRAINED: lambda path, *both: _sealed(*self.evaluator.each(path, both)),
            IMPLEMENTED: self._implemented,
        }

    @classmethod
    def provides(cls, path: str, interface: Interface) -> Iterable[str]:
        if path.endswith((".ml", ".mli")):
            yield UNIT + module_name(path)
        yield from sorted(
            {LIBRARY + name for each in interface.get(manifests.LIBRARIES, ()) for name in each[:2]}
        )

    # Names that a file does not bind

    def global_name(self, path: str, name: str) -> Values:
        return self._global(folder_of(path), name, path.rpartition(".")[0])

    def _global(self, folder: str, name: str, asking: str) -> Values:
        for written in reversed(self._units.opened(folder)):
            head, *rest = written.split(".")
            if _is_ours(found := self._walk(self._units.named(folder, head, asking), (*rest, name))):
                return found
        return (_is_module(name) and self._units.named(folder, name, asking)) or ((EXTERNAL, name),)

    def module(self, folder: str, specifier: str) -> Values:
        """The specifier is the paths that are open and then the path that is used, with spaces between."""
        *opens, last = specifier.split(" ")
        head, *rest = last.split(".")
        opened = [
            self.program.remember(self._start, folder, tuple(opens[:at]), each)
            for at, each in enumerate(opens)
        ]
        found = self.program.remember(self._start, folder, tuple(opens), head)
        if found and found[0][0] == EXTERNAL:
            # It may be a module of an opened library, and no package of its own.
            is_package = head in STANDARD_MODULES or all(map(_is_ours, opened))
            return found if is_package and found[0][1] == head else ()
        files = _files(found)
        for name in rest:
            found = self._inside(found, name)
            files += _files(found)
        return merge(self.modules(files))

    def _start(self, folder: str, opens: tuple[str, ...], written: str) -> Values:
        head, *rest = written.split(".")
        for at in reversed(range(len(opens))):
            opened = self.program.remember(self._start, folder, opens[:at], opens[at])
            if _is_ours(found := self._inside(opened, head)):
                return self._walk(found, rest)
        return self._walk(self._global(folder, head, ""), rest)

    def package_name(self, specifier: str) -> str:
        head = specifier.rpartition(" ")[2].partition(".")[0]
        return "stdlib" if head in STANDARD_MODULES else head.lower()

    # Members

    def _walk(self, modules: Values, names: Iterable[str]) -> Values:
        for name in names:
            modules = self._inside(modules, name)
        return modules

    def _inside(self, modules: Values, name: str) -> Values:
        """Empty if there is no such member. EXTERNAL or FOREIGN if there may be one that we cannot see."""
        return self.program.remember(self._member, modules[0], name) if modules else ()

    def _member(self, module: Value, name: str) -> Values:
        kind = module[0]
        if kind == EXTERNAL:
            return external_member(module, name)
        if kind == PACKAGE:
            return self._units.inside(module[1], name) if _is_module(name) else ()
        if kind == SEALED:
            declared = self._inside(module[2], name)
            defined = self._inside(module[1], name) if declared else ()
            if _is_module(name):
                return _sealed(defined, declared)
            return defined if _is_ours(defined) else declared if _is_ours(declared) else defined or declared
        if kind != RECORD:
            return SOMETHING_FOREIGN
        if expr := self.program.read(module[1], member_key(module[2], name)):
            return self.evaluator.named(module[1], expr) or SOMETHING_FOREIGN
        return self._opened(
            module[1], self.program.read(module[1], includes_key(module[2])) or (), name, None
        )

    def _opened(self, path: str, modules: tuple[Expr, ...], name: str, earlier: Expr) -> Values:
        unseen: Values = ()
        for module in modules:
            found = self._inside(self.evaluator.named(path, module) or SOMETHING_FOREIGN, name)
            if _is_ours(found) or (found and (name in _USUAL_NAMES or not _is_word(name))):
                return found
            unseen = unseen or found
        found = self.evaluator.named(path, earlier)
        return (unseen or found) if earlier is None or (found and found[0][0] == EXTERNAL) else found

    def _implemented(self, path: str, names: tuple[str, ...]) -> Values:
        code = path.removesuffix("i")
        return self._walk(((RECORD, code, "", ()),), names) if self.program.exists(code) else ()

    def implied_edges(self, path: str, definition: Definition) -> Iterable[tuple[str, str, str]]:
        owner = definition.key if definition.kind == "module" else definition.key.rpartition(".")[0]
        signatures = self.evaluator.named(path, self.program.read(path, signature_key(owner)))
        for signature in signatures:
            if signature[0] != RECORD or not self.program.read(signature[1], facts.shape_key(signature[2])):
                continue  # only a named module type is a symbol
            if definition.kind == "module":
                yield "IMPLEMENTS", signature[1], signature[2]
            elif definition.kind in ("function", "variable"):
                declared = self._inside((signature,), definition.name)
                yield from (
                    ("OVERRIDES", each[1], each[2]) for each in declared if each[0] in (FUNCTION, VARIABLE)
                )


def _sealed(modules: Values, signatures: Values) -> Values:
    if not _is_ours(signatures):
        return modules or signatures
    return ((SEALED, modules, signatures),)


def _is_ours(found: Values) -> bool:
    return bool(found) and found[0][0] != EXTERNAL and found != SOMETHING_FOREIGN


def _is_module(name: str) -> bool:
    return name[:1].isupper()


def _is_word(name: str) -> bool:
    return name[-1:].isalnum() or name[-1:] in "_'"


def _files(modules: Values) -> list[str]:
    if modules and modules[0][0] == SEALED:
        return _files(modules[0][1]) or _files(modules[0][2])
    return [each[1] for each in modules if each[0] == RECORD]


RULES = OcamlRules
