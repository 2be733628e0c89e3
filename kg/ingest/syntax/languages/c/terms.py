"""What the C and C++ reader tells its rules: interface entries, hooks and built-in types.

A *scope* is a namespace (`a::b::`, or "" for the global one) or the key of an entry that starts with
`^`. Every function is first a CLOSURE, which stands for one declaration of it: only declarations know
default arguments. A call chooses among those, and then goes on to the definition.
"""

from typing import NamedTuple

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import Expr

INCLUDES = "includes"  # specifiers, each after its opening `"` or `<`
CONSTRUCTOR = "<init>"  # the member that holds a class's constructors

# Hooks.
NAME = "name"  # scope, name, role
QUALIFIED = "qualified"  # class or namespace, name, role
NAMESPACE = "namespace"  # its scope
DECLARED = "declared"  # scope, name, role, type: a class or variable that is defined elsewhere
SPECIALISED = "specialised"  # template, type arguments
CHOSEN = "chosen"  # callee, arguments, whether the receiver is const: the declarations that fit
RUN = "run"  # the same: their definitions
RUN_ON = "run on"  # receiver, name, arguments, whether it is const: the same, in a SELECTION box
INITIALISED = "initialised"  # base class or field, arguments: the constructor
OPERATED = "operated"  # operand, and `*`, `->`, `[]` or `:` for a range-for: the result

# The roles in which a name is looked up.
TYPE, VALUE, CALLEE = range(3)

# Kinds of box. Arrays are pointers; smart pointers, iterators and optionals are handles.
POINTER, HANDLE, NULL, SELECTION = "pointer", "handle", "null", "selection"


BRACES: Expr = facts.box("braces")  # comes before a constructor's arguments if they are in braces


# Whether a receiver is const: known, unknown, or (RESULT, the declarations of the call that gives it) or
# (FIELD, object, name, whether the object makes it const).
Const = bool | Expr
RESULT, FIELD = range(2)
Arguments = tuple[Expr, ...] | None  # None where not even their number is known


class Function(NamedTuple):
    """One declaration or definition. Its types are in its signature entry."""

    name: str
    scope: str
    spelling: tuple[str, ...]  # of its parameter types, without namespaces
    required: int
    variadic: bool
    const: bool
    virtual: bool
    defined: bool  # its key is then a symbol's
    gives_const: bool | None


def name_key(scope: str, name: str) -> str:
    """The expressions that a name in a namespace stands for. Macros are in the global one."""
    return f"@{scope}{name}"


def outside_key(owner: str, name: str) -> str:
    """(expression, scope) for each definition that is written as `owner::name`."""
    return f"!{owner}::{name}"


def namespace_key(scope: str) -> str:
    """The file opens this namespace."""
    return "%" + scope


def usings_key(scope: str) -> str:
    """What follows each `using namespace` in a namespace."""
    return "+" + scope


def scope_key(key: str) -> str:
    """(class or namespace, the scope around it, its last name)."""
    return "^" + key


def function_key(key: str) -> str:
    """A Function."""
    return "&" + key


def internal_key(key: str) -> str:
    """The definition is `static` or in an anonymous namespace."""
    return "-" + key


def const_member(field: str) -> str:
    """A box, `const` or `mutable`, beside a field that is so whether or not its object is const."""
    return "const " + field


def is_namespace(scope: str) -> bool:
    return not scope.startswith("^")


def pointer(target: Expr) -> Expr:
    return facts.box(POINTER, target)
