"""Runs a request, within its limits."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
from graphql import (
    DocumentNode,
    ExecutionResult,
    Executor,
    FieldNode,
    GraphQLError,
    GraphQLObjectType,
    GraphQLSchema,
    OperationType,
    VariableNode,
    execute_sync,
    get_operation_ast,
)

from kg.answers.replies import size_of
from kg.api.graphql.documents import fields_under, read_document
from kg.api.graphql.paging import read_cursor
from kg.api.graphql.request import Request, Stopped
from kg.model.errors import BadInput, KgError
from kg.model.faults import explained

_MAX_ERRORS = 50

_log = logging.getLogger(__name__)


class Query(msgspec.Struct, rename="camel"):
    query: str
    variables: dict[str, Any] | None = None
    operation_name: str | None = None


class Reply(NamedTuple):
    json: bytes
    exit_code: int


def is_subscription(schema: GraphQLSchema, asked: Query) -> bool:
    document = read_document(schema, asked.query)
    operation = (
        get_operation_ast(document, asked.operation_name) if isinstance(document, DocumentNode) else None
    )
    return operation is not None and operation.operation == OperationType.SUBSCRIPTION


def execute(schema: GraphQLSchema, request: Request, asked: Query) -> Reply:
    """Of a subscription, this gives one event."""
    document = read_document(schema, asked.query)
    if not isinstance(document, DocumentNode):
        return _reply(None, document)
    try:
        result: ExecutionResult = execute_sync(
            schema,
            document,
            context_value=request,
            variable_values=asked.variables,
            operation_name=asked.operation_name,
            executor_class=_Executor,
        )
        reply = _reply(result.data, result.errors or ())
        request.check_size(len(reply.json))
        return reply
    except Stopped as stopped:
        return refusal(stopped.error)
    except RecursionError:
        return refusal(BadInput("The variables nest too deeply."))
    except UnicodeError:
        return refusal(BadInput("The request has text that is not valid Unicode."))


def refusal(error: KgError) -> Reply:
    return _reply(None, [GraphQLError(error.message, original_error=error)])


def _reply(data: object, errors: Sequence[GraphQLError]) -> Reply:
    causes = [(error, _cause(error)) for error in errors[:_MAX_ERRORS]]
    described = [
        {
            **error.formatted,
            "message": cause.message,
            "extensions": {"code": cause.code, "options": cause.options},
        }
        for error, cause in causes
    ]
    return Reply(
        msgspec.json.encode({"data": data} | ({"errors": described} if errors else {})),
        max((cause.exit_code for _, cause in causes), default=0),
    )


def _cause(error: GraphQLError) -> KgError:
    """The client is told of its own errors. Only ours are logged."""
    original = error.original_error
    if isinstance(original, KgError):
        return original
    if error.path and original and not isinstance(original, GraphQLError | UnicodeError):
        _log.error("A field failed", exc_info=original)
        return explained(original)
    return BadInput(error.message[:2000])


class _Executor(Executor[Any]):
    """Counts the reply as it grows, and keeps a revision open while the fields of `graph` are read."""

    def execute_field(
        self, parent_type: GraphQLObjectType, source: Any, details: Any, path: Any, at: Any
    ) -> Any:
        request: Request = self.context_value
        field = parent_type.fields.get(details[0].node.name.value)
        extensions = field.extensions if field else {}
        if read := extensions.get("read"):  # most fields are these, and this way is several times as quick
            value = read(source)
            if type(value) is str:
                request.spend(len(path.key) + 6 + len(value))
                return value
        request.spend(len(path.key) + 4)
        execute_field = super().execute_field
        if "opens" not in extensions:
            return execute_field(parent_type, source, details, path, at)
        assert field
        try:
            return request.read(
                self._revision([each.node for each in details]),
                lambda reader: execute_field(parent_type, reader, details, path, at),
            )
        except Exception as error:
            return self.handle_field_error(error, field.type, details, path)

    def complete_leaf_value(self, return_type: Any, result: Any) -> Any:  # type: ignore[override]
        value = super().complete_leaf_value(return_type, result)
        self.context_value.spend(size_of(value))
        return value

    def _revision(self, nodes: list[FieldNode]) -> str | None:
        """That of the cursors under a field, or else the one that it names."""
        inner = [each for node in nodes for each in fields_under(node, self.fragment_definitions, set())]
        cursors = [cursor for each in inner for cursor in self._given(each, "after", "before")]
        revisions = {read_cursor(cursor).revision for cursor in cursors}
        if len(revisions) > 1:
            raise BadInput("These cursors are of different revisions. Give each a `graph` field of its own.")
        return next(iter([*revisions, *self._given(nodes[0], "at")]), None)

    def _given(self, node: FieldNode, *names: str) -> list[str]:
        values = [each.value for each in node.arguments or () if each.name.value in names]
        variables = self.variable_values.coerced
        found = [
            variables.get(each.name.value) if isinstance(each, VariableNode) else getattr(each, "value", None)
            for each in values
        ]
        return [each for each in found if each]
