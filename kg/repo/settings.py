"""The include and exclude settings of `.kg/config.toml`."""

from collections.abc import Iterable
from typing import Annotated

import msgspec

from kg.model.errors import BadInput
from kg.model.revision import DESIGN_FOLDERS, is_ai_ignore

SETTINGS_PATH = ".kg/config.toml"
MAX_BYTES, MAX_PATTERNS, MAX_PATTERN_LENGTH = 1 << 20, 10_000, 1024

_Patterns = Annotated[
    tuple[Annotated[str, msgspec.Meta(max_length=MAX_PATTERN_LENGTH)], ...],
    msgspec.Meta(max_length=MAX_PATTERNS),
]


class _Index(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    include: _Patterns = ()
    exclude: _Patterns = ()


class _Settings(msgspec.Struct, forbid_unknown_fields=True):
    index: _Index = _Index()


def select(paths: list[str], settings: bytes | None) -> list[str]:
    """The paths to index. Design files, `.aiignore` and the settings themselves always are."""
    if not settings:
        return paths
    from kg.model.globs import FileTree

    index, tree = _parse(settings), FileTree(paths)

    def matching(patterns: Iterable[str]) -> set[str]:
        return {path for pattern in patterns for glob in _globs(pattern) for path in tree.match(glob)}

    wanted = (matching(index.include) if index.include else set(paths)) - matching(index.exclude)
    return [path for path in paths if path in wanted or path.startswith(DESIGN_FOLDERS) or is_ai_ignore(path)]


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise BadInput(f"{SETTINGS_PATH} is over the limit of {MAX_BYTES >> 20} MiB.")


def _parse(settings: bytes) -> _Index:
    from kg.model.toml import read_toml

    check_size(len(settings))
    try:
        return msgspec.convert(read_toml(settings.decode("utf-8-sig")), _Settings).index
    except ValueError as error:
        # Carrying on without the settings would index what the user meant to keep out.
        expected = "Expected an [index] table with `include` and `exclude` lists of patterns."
        raise BadInput(f"{SETTINGS_PATH}: {error}. {expected}") from None


def _globs(pattern: str) -> list[str]:
    """As in an ignore file: with no inner slash it matches at any depth, and a folder covers its files."""
    if pattern.startswith("!"):
        raise BadInput(f"{SETTINGS_PATH}: {pattern!r}: `!` is not supported. `exclude` wins over `include`.")
    pattern = pattern.strip().replace("\\", "/")
    glob = pattern.removeprefix("./").strip("/")
    if glob == ".":
        return ["**"]
    if "/" not in pattern.rstrip("/"):
        glob = "**/" + glob
    return [glob, glob + "/**"]
