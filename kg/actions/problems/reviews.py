"""The findings that a person or a client hands in."""

from collections.abc import Callable
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from kg.answers.naming import find_file
from kg.model.errors import BadInput
from kg.model.evidence import Severity
from kg.model.problems import Reported
from kg.store.reader import GraphReader


class _Finding(Struct, forbid_unknown_fields=True):
    message: Annotated[str, Meta(pattern=r"\S", max_length=10_000)]
    path: Annotated[str, Meta(max_length=2000)] | None = None
    line: Annotated[int, Meta(ge=1)] | None = None
    rule: Annotated[str, Meta(pattern=r"\S", max_length=200)] = "review"
    severity: Severity = "warning"


def reviewed(reader: GraphReader, given: list[dict[str, Any]], named: Callable[[str], str]) -> list[Reported]:
    try:
        findings = msgspec.convert(given, list[_Finding])
    except msgspec.ValidationError as error:
        raise BadInput(f"Bad finding: {error}.") from None
    found = []
    for each in findings:
        file = find_file(reader, named(each.path)) if each.path else None
        if each.line and not (file and each.line <= (reader.source(file) or "").count("\n") + 1):
            raise BadInput(f"{file.ref} has no line {each.line}." if file else "A line needs a path.")
        found.append(
            Reported(file.ref if file else None, each.line, each.rule.strip(), each.message, each.severity)
        )
    return found
