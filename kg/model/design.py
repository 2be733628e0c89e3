"""The records that design files hold. Every scalar reaches them as the text that was typed."""

import posixpath
import re
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveInt,
    model_validator,
)
from pydantic_core import PydanticCustomError

from kg.model.evidence import CheckDimension, Depth, Stage
from kg.model.plans import RiskLevel, Role
from kg.model.vocabulary import CONVENTIONS

MAX_PATH_LENGTH = 1024

_ID = re.compile(r"[A-Za-z0-9_:.-]{1,160}")
_ABSOLUTE = re.compile(r"/|~/|[A-Za-z]:/")
_CONTROL = re.compile(r"[\x00-\x1f]")


def _text(value: str) -> str:
    if not value:
        raise PydanticCustomError("blank-text", "must not be blank")
    return value


def _id(value: str) -> str:
    if not _ID.fullmatch(value):
        raise PydanticCustomError("bad-id", "must be 1 to 160 ASCII letters, digits and -_:.")
    return value


def _path(value: str) -> str:
    path = posixpath.normpath(value.replace("\\", "/"))
    if len(path) > MAX_PATH_LENGTH or _CONTROL.search(path):
        raise PydanticCustomError("bad-path", f"must be one line of at most {MAX_PATH_LENGTH} characters")
    if _ABSOLUTE.match(path):
        raise PydanticCustomError("bad-path", "must be relative to the repository root")
    if path.partition("/")[0] == "..":
        raise PydanticCustomError("bad-path", "must stay inside the repository")
    return path


def _glob(value: str) -> str:
    # Normalising drops a final slash, which here means "everything below".
    pattern = _path(value + "**" if value.endswith(("/", "\\")) else value)
    return "**" if pattern == "." else pattern


Text = Annotated[str, AfterValidator(_text)]
Id = Annotated[str, AfterValidator(_id), Field(json_schema_extra={"pattern": f"^{_ID.pattern}$"})]
RepositoryPath = Annotated[Text, AfterValidator(_path)]
Glob = Annotated[Text, AfterValidator(_glob)]
SymbolName = Annotated[Text, AfterValidator(lambda name: name.replace("::", "."))]
Ignored = Literal["tests", "type-only", "guesses", "calls"]
# A component's id, `package:NAME`, or else a glob.
Selectors = Annotated[
    list[Text],
    BeforeValidator(
        lambda given: [given] if isinstance(given, str) else given, json_schema_input_type=str | list[str]
    ),
    Field(min_length=1),
]


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _default_empty_fields(cls, data: Any) -> Any:
        """An optional field with nothing after its colon is as good as left out."""
        if not isinstance(data, dict) or None not in data.values():
            return data
        optional = {name for name, field in cls.model_fields.items() if not field.is_required()}
        return {name: value for name, value in data.items() if value is not None or name not in optional}


class FileEntry(Record):
    kind: Literal["file"]
    path: RepositoryPath


class GlobEntry(Record):
    kind: Literal["glob"]
    path: Glob


class SymbolEntry(Record):
    kind: Literal["symbol"]
    path: RepositoryPath
    symbol: SymbolName


class TestEntry(Record):
    kind: Literal["test"]
    path: RepositoryPath
    symbol: SymbolName


class CheckEntry(Record):
    kind: Literal["check"]
    id: Text


class ForbiddenRule(Record):
    kind: Literal["forbidden"]
    from_: Selectors = Field(alias="from")
    to: Selectors
    ignore: list[Ignored] | None = None


class LayersRule(Record):
    kind: Literal["layers"]
    layers: Annotated[list[Selectors], Field(min_length=2)]
    ignore: list[Ignored] | None = None


class NoCyclesRule(Record):
    kind: Literal["no-cycles"]
    among: Selectors | None = None
    level: Literal["component", "folder", "file"] = "component"
    ignore: list[Ignored] | None = None


class MaxLinesRule(Record):
    kind: Literal["max-lines"]
    limit: PositiveInt
    among: Selectors | None = None
    ignore: list[Ignored] | None = None


class CypherRule(Record):
    kind: Literal["cypher"]
    query: Text


Rule = Annotated[
    ForbiddenRule | LayersRule | NoCyclesRule | MaxLinesRule | CypherRule, Field(discriminator="kind")
]


class Risk(Record):
    security: RiskLevel | None = None
    compatibility: RiskLevel | None = None
    performance: RiskLevel | None = None
    reliability: RiskLevel | None = None


class Versioned(Record):
    schema_version: Literal["1"] = "1"


class Scope(Record):
    id: Id
    aliases: list[Id] = []
    roots: Annotated[list[Glob], Field(min_length=1)]


class Conventions(Record):
    max_file_lines: PositiveInt = CONVENTIONS["max_file_lines"]
    max_function_lines: PositiveInt = CONVENTIONS["max_function_lines"]
    max_folder_files: PositiveInt = CONVENTIONS["max_folder_files"]


class LevelPolicy(Record):
    depth: Depth | None = None
    checks: list[CheckDimension] | None = None
    stages: list[Stage] | None = None
    reviewers: list[Role] | None = None
    human_approval: bool | None = None


class Policies(Record):
    low: LevelPolicy | None = None
    medium: LevelPolicy | None = None
    high: LevelPolicy | None = None
    critical: LevelPolicy | None = None


class Project(Versioned):
    name: Text
    description: str | None = None
    ignore: list[Ignored] = []
    scopes: list[Scope] = []
    conventions: Conventions | None = None
    verification: Policies | None = None


class Product(Versioned):
    id: Id
    name: Text
    vision: str | None = None
    principles: list[Text] = []


class Requirement(Versioned):
    id: Id
    title: Text
    intent: Text
    priority: RiskLevel = "medium"
    implemented_by: list[Text] = []
    acceptance: list[Text] = []
    constraints: list[Text] = []
    risk: Risk = Field(default_factory=Risk)


class Component(Versioned):
    id: Id
    name: Text
    responsibilities: list[Text] = []
    depends_on: list[Text] = []
    constraints: list[Text] = []
    implementation: list[Annotated[FileEntry | GlobEntry | SymbolEntry, Field(discriminator="kind")]] = []


class Constraint(Versioned):
    id: Id
    title: Text
    statement: Text
    applies_to: list[Text] = []
    rule: Rule | None = None


class Decision(Versioned):
    id: Id
    title: Text
    decision: Text
    status: Literal["proposed", "accepted", "superseded", "rejected"]
    rationale: str | None = None
    affects: list[Text] = []


class Acceptance(Versioned):
    id: Id
    title: Text
    statement: Text
    verification: list[Annotated[TestEntry | CheckEntry, Field(discriminator="kind")]] = []


RECORDS: dict[str, type[Record]] = {
    record.__name__: record
    for record in (Project, Product, Requirement, Component, Constraint, Decision, Acceptance)
}
BY_KIND: dict[str, type[Record]] = {
    "file": FileEntry,
    "glob": GlobEntry,
    "symbol": SymbolEntry,
    "test": TestEntry,
    "check": CheckEntry,
    "forbidden": ForbiddenRule,
    "layers": LayersRule,
    "no-cycles": NoCyclesRule,
    "max-lines": MaxLinesRule,
    "cypher": CypherRule,
}
