"""Decodes the fields of a SCIP index that kg reads. The others are skipped, as protobuf allows."""

from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message, message_factory

from kg.model.errors import BadInput

DEFINITION, IMPORT, FORWARD_DEFINITION = 0x1, 0x2, 0x40  # the roles of an occurrence
ENCODINGS = {1: ("utf-8", 1), 2: ("utf-16-le", 2), 3: ("utf-32-le", 4)}  # of columns, with bytes a unit

# Each field's number and type. A list repeats.
_MESSAGES: dict[str, dict[str, tuple[int, str | list[str]]]] = {
    "Index": {"metadata": (1, "Metadata"), "documents": (2, ["Document"])},
    "Metadata": {"tool_info": (2, "Tool"), "project_root": (3, "string")},
    "Tool": {"name": (1, "string"), "version": (2, "string")},
    "Document": {
        "relative_path": (1, "string"),
        "occurrences": (2, ["Occurrence"]),
        "symbols": (3, ["Symbol"]),
        "text": (5, "string"),
        "position_encoding": (6, "int32"),
    },
    "Occurrence": {
        "range": (1, ["int32"]),
        "symbol": (2, "string"),
        "symbol_roles": (3, "int32"),
        "single_line_range": (8, "Span"),  # which newer indexers write in place of `range`
    },
    "Span": {"line": (1, "int32"), "start": (2, "int32"), "end": (3, "int32")},
    "Symbol": {"symbol": (1, "string"), "relationships": (4, ["Relationship"])},
    "Relationship": {"symbol": (1, "string"), "is_implementation": (3, "bool")},
}


def read_index(data: bytes) -> Any:
    try:
        index = _index_type().FromString(data)
    except message.DecodeError:
        index = None
    if index is None or not index.HasField("metadata"):
        raise BadInput("This is neither JSON facts nor a whole SCIP index.")
    return index


def span_of(occurrence: Any) -> tuple[int, int, int] | None:
    """The line and columns, from 0. None if it spans lines, which no name does."""
    if occurrence.HasField("single_line_range"):
        span = occurrence.single_line_range
        return span.line, span.start, span.end
    match list(occurrence.range):
        case [line, start, end]:
            return line, start, end
        case [line, start, last, end] if last == line:
            return line, start, end
    return None


@cache
def _index_type() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="scip.proto", package="scip", syntax="proto3")
    for name, fields in _MESSAGES.items():
        described = file.message_type.add(name=name)
        for field_name, (number, declared) in fields.items():
            field = described.field.add(name=field_name, number=number)
            field.label = field.LABEL_OPTIONAL if isinstance(declared, str) else field.LABEL_REPEATED
            kind = declared if isinstance(declared, str) else declared[0]
            if kind in _MESSAGES:
                field.type, field.type_name = field.TYPE_MESSAGE, f".scip.{kind}"
            else:
                field.type = field.Type.Value(f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("scip.Index"))
