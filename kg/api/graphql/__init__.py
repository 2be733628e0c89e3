"""The GraphQL schema. Its fields and types are derived from the workspace's operations."""

import inspect
import logging
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin, get_type_hints

import msgspec
import strawberry
from graphql import GraphQLError
from strawberry.extensions import MaxAliasesLimiter, MaxTokensLimiter, QueryDepthLimiter
from strawberry.scalars import JSON
from strawberry.tools import create_type

from kg.model.errors import BadInput, KgError, Refused
from kg.model.operation import OPERATIONS, Operation

Ask = Callable[[str, dict[str, Any]], object]  # an operation's name and arguments to its answer

MAX_QUERY_CHARACTERS, MAX_TOKENS, MAX_ALIASES, MAX_DEPTH = 200_000, 2000, 30, 15
_log = logging.getLogger(__name__)


def execute(
    ask: Ask, query: str, variables: dict[str, Any] | None, name: str | None = None
) -> tuple[dict[str, Any], int]:
    """The response, and the exit status that it stands for."""
    try:
        if len(query) > MAX_QUERY_CHARACTERS:
            raise Refused(f"The query is over the limit of {MAX_QUERY_CHARACTERS:,} characters.")
        result = schema().execute_sync(query, variables, context_value=ask, operation_name=name)
        data, errors = result.data, result.errors or []
    except Exception as error:  # an empty query, an unknown operation, too much nesting
        data, errors = (
            None,
            [GraphQLError(str(error), original_error=error if isinstance(error, KgError) else None)],
        )
    causes = [
        error.original_error if isinstance(error.original_error, KgError) else BadInput(error.message)
        for error in errors
    ]
    described = [
        {
            **error.formatted,
            "message": cause.message,
            "extensions": {"code": cause.code, "options": cause.options},
        }
        for error, cause in zip(errors, causes, strict=True)
    ]
    return {"data": data} | ({"errors": described} if errors else {}), max(
        (cause.exit_code for cause in causes), default=0
    )


class _Schema(strawberry.Schema):
    def process_errors(self, errors: list[GraphQLError], execution_context: object = None) -> None:
        """The client is told of its own errors. Only ours are logged."""
        for error in errors:
            if error.path and not isinstance(error.original_error, KgError):
                _log.error("%s", error.message, exc_info=error.original_error)


@cache
def schema() -> strawberry.Schema:
    served = [operation for operation in OPERATIONS.values() if not operation.operator]
    query = create_type("Query", [_field(operation) for operation in served if operation.effect == "reads"])
    mutation = create_type(
        "Mutation", [_field(operation) for operation in served if operation.effect != "reads"]
    )
    limits: list[Any] = [
        lambda: MaxTokensLimiter(MAX_TOKENS),
        lambda: MaxAliasesLimiter(MAX_ALIASES),
        lambda: QueryDepthLimiter(MAX_DEPTH),
    ]
    return _Schema(query, mutation, extensions=limits)


def _field(operation: Operation) -> Any:
    def resolve(info: strawberry.Info, **arguments: Any) -> object:
        return info.context(operation.name, arguments)

    parameters = [inspect.Parameter("info", inspect.Parameter.KEYWORD_ONLY, annotation=strawberry.Info)]
    for each in operation.parameters:
        plain = _type(each.type) if each.required else _type(each.type) | None
        annotation = Annotated[plain, strawberry.argument(description=each.help)]  # type: ignore[valid-type]
        parameters.append(
            inspect.Parameter(
                each.name, inspect.Parameter.KEYWORD_ONLY, default=each.default, annotation=annotation
            )
        )
    resolve.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    # Nullable, so that one field's error leaves the others' answers.
    field = strawberry.field(
        resolve, description=operation.summary, graphql_type=_type(operation.result) | None
    )
    field.python_name = operation.name
    return field


@cache
def _type(annotation: Any, item: Any = None) -> Any:
    """`item` is what the type variable of a generic struct stands for."""
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if isinstance(annotation, TypeVar):
        return _type(item)
    if origin in (Any, dict):
        return JSON if origin is dict else JSON | None
    if origin is Literal:
        return str
    if origin is list:
        return list[_type(arguments[0], item)]  # type: ignore[misc]
    if type(None) in arguments:
        return _type(arguments[0], item) | None
    return _object_type(annotation) if issubclass(origin, msgspec.Struct) else annotation


@cache
def _object_type(annotation: Any) -> Any:
    struct, (item, *_) = get_origin(annotation) or annotation, (*get_args(annotation), None)
    fields = {name: _type(hint, item) for name, hint in get_type_hints(struct).items()}
    name = (item.__name__.replace("str", "Text") if item else "") + struct.__name__
    return strawberry.type(
        type(name, (), {"__annotations__": fields}), description=struct.__dict__.get("__doc__")
    )
