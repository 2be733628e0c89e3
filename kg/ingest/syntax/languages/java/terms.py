"""The hooks and interface entries through which the JVM readers talk to their rules.

What a call means here depends on its arguments and on every receiver in scope, so names and calls
are HOOK expressions. Fields, properties and nested types are members under their names; methods
have a name space of their own.
"""

from typing import NamedTuple

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import Expr, box

# Hooks, with their arguments.
NAME = 0  # name, implicit receivers
TYPE_NAME = 1  # name, keys of the enclosing classes that may inherit it
FIELD = 2  # owner, name, implicit receivers
NESTED_TYPE = 3  # owner, name
CALLEE = 4  # invocation
RESULT = 5  # invocation
EXPECTED = 6  # invocation, position: the type that is wanted of an argument
LAMBDA_PARAMETER = 7  # function type, position, what it is if the type has no such parameter
LAMBDA_RECEIVER = 8  # function type
REFERENCE = 9  # invocation without arguments, function type: what `a::b` names
REFERENCE_RESULT = 10  # the same: what it returns
THIS = 11  # implicit receivers
COMMON = 12  # the values of several branches
ARITHMETIC = 13  # left, right
LAMBDA_RESULT = 14  # function type
OPERATOR = 15  # invocation: our function behind an operator
SUPERCLASS = 16  # class key
STORED = 17  # key: an expression that is kept in the interface

# Forms of invocation, with their targets.
ON_OBJECT = 0  # the receiver
BARE = 1  # none
NEW = 2  # the type that is made
DELEGATION = 3  # the type whose constructor `this(...)` or `super(...)` runs


class Invocation(NamedTuple):
    form: int
    target: Expr
    name: str
    arguments: tuple[Expr, ...] = ()
    labels: tuple[str, ...] = ()  # for each argument, if any has one: a parameter's name, TRAILING or SPREAD
    types: tuple[Expr, ...] = ()
    receivers: tuple[Expr, ...] = ()  # the implicit ones, innermost first
    local: Expr = None  # what the enclosing functions declare under the name


class Traits(NamedTuple):
    """What choosing a function needs besides its signature."""

    names: tuple[str, ...] = ()
    required: tuple[int, ...] = ()  # positions
    vararg: int = -1
    variables: tuple[str, ...] = ()
    receiver: Expr = None  # of an extension
    private: bool = False
    static: bool = False


SPREAD = "*"
CONSTRUCTOR = "<init>"

# Box kinds that are not the name of a library type.
ARRAY = "[]"
RECEIVER = "This"  # wraps the first parameter of a function type, if that is its receiver
FUNCTION_LITERAL = "->"  # followed by the number of parameters, if known; holds the result
NULL, NUMBER = box("null"), box("number")  # the latter of a width that is not known
STRING, BOOLEAN, INT = box("String"), box("boolean"), box("int")

# Interface keys.
WILDCARDS = "import *"  # the packages and classes whose names are all imported
FACADE = "facade"  # the class in which Java finds a Kotlin file's top level; "" for the default name


def import_key(name: str) -> str:
    """The qualified names that are imported under a name."""
    return "import " + name


def method_name(name: str) -> str:
    return name + "()"


def extension_name(name: str) -> str:
    """Of an extension property, which is chosen as a function is."""
    return "." + name


def traits_key(key: str) -> str:
    return "~" + key


def abstract_key(key: str) -> str:
    """The name of the method that a lambda for this interface implements."""
    return "?" + key


def singleton_key(key: str) -> str:
    """The key of the object that a class's name stands for: the class itself, or its companion."""
    return "!" + key


def this_of(key: str) -> Expr:
    """Without type arguments, so that its members keep the class's own type variables."""
    return (facts.INSTANCE, (facts.CLASS, key), ())
