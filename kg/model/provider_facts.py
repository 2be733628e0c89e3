"""The JSON in which any tool can give facts. `schema/provider-facts.json` is generated from it."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

Line = Annotated[int, Meta(ge=1, description="counted from 1")]


class Position(Struct, forbid_unknown_fields=True):
    """The innermost symbol around a line, or else the file."""

    path: str
    line: Line


End = Annotated[str, Meta(description="a path, or path::Class.name")] | Position


class GivenEdge(Struct, forbid_unknown_fields=True):
    """Confirms or adds an edge."""

    type: Literal["CALLS", "REFERENCES", "IMPORTS", "INHERITS", "IMPLEMENTS", "OVERRIDES"]
    source: End
    target: End
    line: Line | None = None


class GivenCall(Struct, forbid_unknown_fields=True):
    """The calls of a name on a line lead to just these targets. With none, they leave the repository."""

    path: str
    line: Line
    name: Annotated[str, Meta(min_length=1, max_length=500, description="as written, with no receiver")]
    targets: list[End]


class ProviderFacts(Struct, forbid_unknown_fields=True):
    """What one tool knows of some files. It replaces what that tool said of them before."""

    schema_version: Literal[1]
    provider: Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9._+-]{0,63}$(?!\n)")]
    precision: Literal["runtime", "semantic", "syntax", "heuristic"]
    files: Annotated[
        dict[str, Annotated[str, Meta(pattern=r"^[0-9a-fA-F]{64}$")]],
        Meta(description="each file that is named, from the root, with the SHA-256 of its bytes"),
    ]
    edges: list[GivenEdge] = []
    calls: list[GivenCall] = []
    schema: str = msgspec.field(name="$schema", default="")


def json_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(ProviderFacts)}
