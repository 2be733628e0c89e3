"""Pydantic's validation errors in the terms of a design file."""

import re
from collections.abc import Iterator

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from kg.ingest.design.wording import did_you_mean, nearest, quoted
from kg.ingest.design.yaml_reader import Value
from kg.model.design import BY_KIND, Conventions, LevelPolicy, Policies, Record, Risk, Scope

Location = tuple[str | int, ...]

_SHAPES = {
    "string_type": "text; put it in quotes if it holds ': ' or starts with a bracket",
    "list_type": "a list; write [a, b], or each entry on its own line after '- '",
    "model_type": "fields written as 'name: value'",
    "model_attributes_type": "fields written as 'name: value'",
}


def explain(failure: ValidationError, record: type[Record], item: Value) -> Iterator[tuple[int, str, str]]:
    """The line, code and message of each mistake in `item`."""
    errors = failure.errors(include_url=False)
    # Another version may have other fields, so nothing more can be said about the item.
    errors = [error for error in errors if error["loc"] == ("schema_version",)] or errors
    located = [(error, *_locate(error["loc"], record)) for error in errors]
    # A misspelt field is one mistake, not an unknown field and a missing one.
    misspelt = {
        (*location[:-1], nearest(str(location[-1]), _fields(owner)))
        for error, location, owner in located
        if error["type"] == "extra_forbidden"
    }
    for error, location, owner in located:
        if error["type"] != "missing" or location not in misspelt:
            yield item.line_of(location), *_describe(error, location, owner)


def _fields(record: type[Record]) -> list[str]:
    return [field.alias or name for name, field in record.model_fields.items()]


def _locate(location: Location, record: type[Record]) -> tuple[Location, type[Record]]:
    """The place in the file, and the record whose field it is."""
    match location:
        case ("scopes", _, _, *_):
            return location, Scope
        case ("conventions", _):
            return location, Conventions
        case ("verification", str()):
            return location, Policies
        case ("verification", str(), *_):
            return location, LevelPolicy
        case ("rule", str(kind), *rest):  # pydantic adds the kind as a step
            return ("rule", *rest), BY_KIND[kind]
        case (field, int(index), str(kind), *rest):
            return (field, index, *rest), BY_KIND[kind]
        case ("risk", _):
            return location, Risk
        case _:
            return location, record


def _describe(error: ErrorDetails, location: Location, owner: type[Record]) -> tuple[str, str]:
    kind, given, context = error["type"], error["input"], error.get("ctx", {})
    field = quoted(next((step for step in reversed(location) if isinstance(step, str)), ""))
    subject = field
    if not location:
        subject = "an item"
    elif isinstance(location[-1], int):
        subject = f"an entry of {field}"
    found = f", not {quoted(given)}" if isinstance(given, str) and given else ""

    if kind == "extra_forbidden":
        hint = did_you_mean(str(location[-1]), _fields(owner))
        return "unknown-field", f"unknown field {field}" + (hint or f"; use {', '.join(_fields(owner))}")
    if kind == "missing":
        return "missing-field", f"field {field} is required"
    if kind == "union_tag_not_found":
        return "missing-field", f"{subject} needs the field 'kind'"
    if kind == "union_tag_invalid":
        return "bad-value", _not_one_of("'kind'", given["kind"], context["expected_tags"])
    if location == ("schema_version",):
        return "unknown-schema-version", f"{field} must be 1{found}"
    if given is None:
        return "blank-text", f"{subject} must not be blank"
    if kind == "literal_error":
        return "bad-value", _not_one_of(subject, given, context["expected"])
    if kind in _SHAPES:
        return "wrong-type", f"{subject} must be {_SHAPES[kind]}"
    if kind in ("blank-text", "bad-id", "bad-path"):
        return kind, f"{subject} {error['msg']}{found}"
    return "bad-value", f"{subject}: {error['msg']}"


def _not_one_of(subject: str, given: object, expected: str) -> str:
    options = re.findall(r"'([\w-]+)'", expected)
    message = f"{subject} must be one of {', '.join(options)}"
    if isinstance(given, str):
        message += f", not {quoted(given)}{did_you_mean(given, options)}"
    return message
