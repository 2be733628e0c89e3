"""The tools that kg knows, which are data: see `catalogue.toml`."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Literal

import msgspec
from msgspec import Struct

from kg.model.evidence import Dimension

Reader = Literal["status", "junit", "go", "cargo", "jest", "ruff", "eslint", "rustc", "lines", "paths"]
TEST_READERS = ("junit", "go", "cargo", "jest")  # they give a result for each test


class Ecosystem(Struct, frozen=True, forbid_unknown_fields=True):
    languages: tuple[str, ...]
    manifests: tuple[str, ...] = ()  # the nearest one marks the folder where a tool runs
    bins: tuple[str, ...] = ()  # where a project installs its own programs
    nests: bool = True  # a tool that runs in a folder covers the projects below it


class Tool(Struct, frozen=True, forbid_unknown_fields=True):
    """The keys are explained at the top of `catalogue.toml`."""

    ecosystem: str
    dimension: Dimension
    declared: dict[str, str]
    command: tuple[str, ...] = ()
    reads: Reader = "status"
    reports: str = ""
    needs: str = ""
    wrapper: str = ""
    environment: dict[str, str] = {}
    selects: Literal["pytest", "go", "cargo", "jest", "paths", "maven", "sources"] | None = None
    each: bool = False
    through: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    survivors: str = ""
    leaves: str = ""
    builds: bool = False
    check_only: bool = True


class Catalogue(Struct, frozen=True):
    ecosystems: dict[str, Ecosystem]
    tools: dict[str, Tool]


@cache
def catalogue() -> Catalogue:
    text = files(__package__).joinpath("catalogue.toml").read_text("utf-8")
    return msgspec.convert(tomllib.loads(text), Catalogue)
