"""What `kg eval` is given: scenarios, and the configurations that they are run against."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Intent = Literal["locate", "understand", "impact", "refactor", "security", "history", "verify"]
Question = Literal["context", "software_context", "ask"]


class Scenario(Struct, forbid_unknown_fields=True):
    id: Annotated[str, Meta(min_length=1, max_length=200)]
    goal: Annotated[str, Meta(pattern=r"\S", max_length=100_000)]
    required: Annotated[list[str], Meta(min_length=1, max_length=100)]
    intent: Intent | None = None


class Configuration(Struct, forbid_unknown_fields=True):
    question: Question = "context"
    top: Annotated[int, Meta(ge=1, le=40)] = 10  # how many of its first files count
    budget: Annotated[int, Meta(ge=1000, le=10**6)] | None = None
    scope: str | None = None
    at: str | None = None
