"""The parts of SARIF 2.1.0 that kg reads."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct, field

from kg.model.errors import BadInput, Refused

MAX_RESULTS = 1_000_000  # also those that passed, or are about other files

Count = Annotated[int, Meta(ge=-1, le=2**31)]


class _Object(Struct, rename="camel"):
    pass


class Message(_Object):
    text: str | None = None
    id: str | None = None
    arguments: list[str] = []


class ArtifactLocation(_Object):
    uri: str | None = None
    uri_base_id: str | None = None
    index: Count = -1


class Region(_Object):
    start_line: Count | None = None
    start_column: Count | None = None
    end_line: Count | None = None
    end_column: Count | None = None
    snippet: Message | None = None


class PhysicalLocation(_Object):
    artifact_location: ArtifactLocation = field(default_factory=ArtifactLocation)
    region: Region = field(default_factory=Region)
    context_region: Region | None = None


class Location(_Object):
    physical_location: PhysicalLocation | None = None


class Replacement(_Object):
    deleted_region: Region
    inserted_content: Message | None = None


class ArtifactChange(_Object):
    artifact_location: ArtifactLocation
    replacements: list[Replacement] = []


class Fix(_Object):
    description: Message | None = None
    artifact_changes: list[ArtifactChange] = []


class Suppression(_Object):
    status: str | None = None
    justification: str | None = None


class Reference(_Object):
    id: str | None = None
    index: Count = -1
    tool_component: "Reference | None" = None


class Result(_Object):
    """A result, or a tool's notification."""

    message: Message = field(default_factory=Message)
    rule_id: str | None = None
    rule_index: Count = -1
    rule: Reference | None = None
    descriptor: Reference | None = None
    kind: str = "fail"
    level: str | None = None
    baseline_state: str | None = None
    locations: list[Location] | None = None
    fixes: list[Fix] | None = None
    suppressions: list[Suppression] | None = None


class Configuration(_Object):
    level: str | None = None


class Rule(_Object):
    id: str = ""
    help_uri: str | None = None
    default_configuration: Configuration = field(default_factory=Configuration)
    message_strings: dict[str, Message] = {}
    short_description: Message | None = None


class Component(_Object):
    name: str
    version: str | None = None
    semantic_version: str | None = None
    rules: list[Rule] | None = None
    global_message_strings: dict[str, Message] = {}


class Tool(_Object):
    driver: Component
    extensions: list[Component] = []


class Artifact(_Object):
    location: ArtifactLocation = field(default_factory=ArtifactLocation)
    hashes: dict[str, str] = {}


class Invocation(_Object):
    execution_successful: bool = True
    tool_execution_notifications: list[Result] | None = None
    tool_configuration_notifications: list[Result] | None = None


class Run(_Object):
    tool: Tool
    results: list[Result] | None = None  # absent if the tool did not get as far
    artifacts: list[Artifact] | None = None
    invocations: list[Invocation] | None = None
    original_uri_base_ids: dict[str, ArtifactLocation] = {}
    automation_details: Reference | None = None
    column_kind: str | None = None


class _Unread(Struct, gc=False):
    pass


class _CountedRun(Struct):
    results: list[_Unread] | None = None


class _Outline(Struct):
    version: str
    runs: list[_CountedRun] | None = None


class _Log(Struct):
    runs: list[Run] | None


def read_runs(data: bytes, name: str) -> list[Run]:
    data = data.removeprefix(b"\xef\xbb\xbf")
    try:
        outline = msgspec.json.decode(data, type=_Outline)
        if not outline.version.startswith("2.1"):
            raise BadInput(f"{name} is SARIF {outline.version[:20]}. Have the tool write version 2.1.0.")
        if sum(len(run.results or ()) for run in outline.runs or ()) > MAX_RESULTS:
            raise Refused(f"{name} has over {MAX_RESULTS:,} results, which is the limit.")
        runs = msgspec.json.decode(data, type=_Log).runs
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{name} is not a SARIF log in UTF-8: {error}.") from None
    if not runs:
        raise BadInput(f"{name} holds no run.")
    return runs
