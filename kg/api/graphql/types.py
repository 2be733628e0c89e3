"""Python's types as GraphQL's."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import is_dataclass
from operator import attrgetter
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import msgspec
from graphql import (
    GraphQLBoolean,
    GraphQLDefaultInput,
    GraphQLField,
    GraphQLFloat,
    GraphQLInputField,
    GraphQLInputObjectType,
    GraphQLInt,
    GraphQLList,
    GraphQLNonNull,
    GraphQLObjectType,
    GraphQLScalarType,
    GraphQLString,
    GraphQLUnionType,
    get_nullable_type,
)

JSON = GraphQLScalarType("JSON", description="Any JSON value.", coerce_output_value=msgspec.to_builtins)
_SCALARS = {str: GraphQLString, int: GraphQLInt, float: GraphQLFloat, bool: GraphQLBoolean}
_BUILT_IN = ("Query", "Mutation", "Subscription", "JSON", "String", "Int", "Float", "Boolean", "ID")


def camel(name: str) -> str:
    first, *rest = name.strip("_").split("_")
    return first + "".join(map(str.capitalize, rest))


def plain_field(type: Any, read: Callable[[Any], Any], description: str | None = None) -> GraphQLField:
    """One that has no arguments and needs only its parent. The executor has a short way for these."""

    def resolve(parent: Any, info: object) -> Any:
        value = read(parent)
        return None if value is msgspec.UNSET else value

    is_simple = get_nullable_type(type) in _SCALARS.values()
    return GraphQLField(
        type, resolve=resolve, description=description, extensions={"read": read} if is_simple else None
    )


def default_of(value: Any) -> GraphQLDefaultInput | None:
    """Only a simple default is published. Any other is still applied, by the operation itself."""
    return GraphQLDefaultInput(value) if type(value) in _SCALARS else None


class Types:
    """The types of one schema. What GraphQL cannot express, such as a dict or `str | int`, is JSON."""

    def __init__(self, reserved: Collection[str], renamed: Mapping[Any, str]) -> None:
        self._names, self._renamed = {*_BUILT_IN, *reserved}, renamed
        self._made: dict[tuple[Any, bool], Any] = {}

    def of(self, hint: Any, *, is_input: bool = False) -> Any:
        hint = _bare(hint)
        choices = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
        present = tuple(_bare(each) for each in choices if each not in (NoneType, msgspec.UnsetType))
        found = self._one(present[0], is_input) if len(present) == 1 else self._either(present, is_input)
        return found if len(present) < len(choices) or hint in (Any, object) else GraphQLNonNull(found)

    def _one(self, hint: Any, is_input: bool) -> Any:
        origin, arguments = get_origin(hint) or hint, get_args(hint)
        if origin in (Union, UnionType):
            return get_nullable_type(self.of(hint, is_input=is_input))
        if origin is Literal:
            return self._either(tuple(map(type, arguments)), is_input)
        if origin in _SCALARS:
            return _SCALARS[origin]
        if _fields_of(hint) and (not is_input or issubclass(origin, msgspec.Struct)):
            return self._once(hint, is_input, self._input if is_input else self._object)
        items = {each for each in arguments if each is not ...}
        is_list = isinstance(origin, type) and issubclass(origin, Collection)
        if is_list and not issubclass(origin, Mapping) and len(items) == 1:
            return GraphQLList(self.of(items.pop(), is_input=is_input))
        return JSON

    def _either(self, hints: tuple[Any, ...], is_input: bool) -> Any:
        if not is_input and hints and all(isinstance(each, type) and _fields_of(each) for each in hints):
            return self._once(tuple(sorted(hints, key=_name_of)), False, self._union)
        found = {self._one(each, is_input) if not _fields_of(each) else JSON for each in hints}
        return (
            GraphQLFloat if found == {GraphQLInt, GraphQLFloat} else found.pop() if len(found) == 1 else JSON
        )

    def _once(self, key: Any, is_input: bool, make: Callable[[Any], Any]) -> Any:
        if (key, is_input) not in self._made:
            self._made[key, is_input] = make(key)
        return self._made[key, is_input]

    def _name(self, hint: Any, ending: str = "") -> str:
        """It is public, so it depends neither on a module's name nor on which other types are there."""
        name = (self._renamed.get(hint) or _name_of(hint)) + ending
        if name in self._names:
            raise TypeError(f"Two GraphQL types are named {name}. Rename the new one, which may be {hint}.")
        self._names.add(name)
        return name

    def _object(self, hint: Any) -> GraphQLObjectType:
        def fields() -> dict[str, GraphQLField]:  # later, as a struct may hold itself
            return {
                camel(name): plain_field(self.of(each), attrgetter(name), description_of(each))
                for name, each in _fields_of(hint).items()
            }

        return GraphQLObjectType(self._name(hint), fields, description=_doc_of(hint))

    def _union(self, hints: tuple[type, ...]) -> GraphQLUnionType:
        members = {each: self._one(each, False) for each in hints}
        return GraphQLUnionType(
            "Or".join(each.name for each in members.values()),
            list(members.values()),
            resolve_type=lambda value, *_: next(
                members[each].name for each in type(value).__mro__ if each in members
            ),
        )

    def _input(self, hint: Any) -> GraphQLInputObjectType:
        def field(declared: msgspec.structs.FieldInfo) -> GraphQLInputField:
            type = self.of(declared.type, is_input=True)
            return GraphQLInputField(
                type if declared.required else get_nullable_type(type),
                default=default_of(declared.default),
                description=description_of(declared.type),
                out_name=declared.encode_name,
            )

        declared = msgspec.structs.fields(hint)
        required = {each.encode_name for each in declared if each.required}
        return GraphQLInputObjectType(
            self._name(hint, "Input"),
            lambda: {camel(each.name): field(each) for each in declared},
            description=_doc_of(hint),
            # As in an operation's arguments, null stands for what is not given.
            out_type=lambda given: {k: v for k, v in given.items() if v is not None or k in required},
        )


def description_of(hint: Any) -> str | None:
    """What its `Meta` says, and the choices of a `Literal`."""
    arguments, origin = get_args(hint), get_origin(hint)
    if origin is Literal:
        return "one of: " + ", ".join(map(str, arguments))
    if origin not in (Annotated, Union, UnionType):
        return None
    parts = [getattr(each, "description", None) or description_of(each) for each in reversed(arguments)]
    return "; ".join(filter(None, parts)) or None


def _bare(hint: Any) -> Any:
    return get_args(hint)[0] if get_origin(hint) is Annotated else hint


def _fields_of(hint: Any) -> dict[str, Any]:
    """Those of a struct, data class or named tuple, with its type variables filled in."""
    origin: Any = get_origin(hint) or hint
    names = getattr(origin, "__struct_fields__", None) or getattr(origin, "_fields", None)
    if not (names := names or (is_dataclass(origin) and origin.__dataclass_fields__)):
        return {}
    hints = get_type_hints(origin, include_extras=True)
    given = dict(zip(getattr(origin, "__parameters__", ()), get_args(hint), strict=False))

    def filled(each: Any) -> Any:
        if isinstance(each, TypeVar):
            return given.get(each, Any)
        variables = getattr(each, "__parameters__", ()) if get_origin(each) else ()
        return each[tuple(map(filled, variables))] if variables else each

    return {name: filled(hints[name]) for name in names if not name.startswith("_")}


def _name_of(hint: Any) -> str:
    """`Page[str]` is `TextPage`."""
    origin = get_origin(hint := _bare(hint)) or hint
    name = "Text" if origin in (str, Literal) else getattr(origin, "__name__", "").strip("_")
    inner = () if origin is Literal else get_args(hint)
    return "".join(map(_name_of, inner)) + name[:1].upper() + name[1:]


def _doc_of(hint: Any) -> str | None:
    origin = get_origin(hint) or hint
    doc = inspect.cleandoc(origin.__dict__.get("__doc__") or "")
    return doc if doc and not doc.startswith(origin.__name__ + "(") else None  # a generated one
