"""What several answers work out from a revision, kept for as long as its reader is."""

import re
from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

from kg.model.globs import FileTree
from kg.model.graph import Dependencies, Node, file_id, is_code
from kg.store.reader import GraphReader

T = TypeVar("T")

_MANIFEST = (
    r"(^|/)(pyproject\.toml|setup\.(py|cfg)|(requirements|constraints)[^/]*\.txt|package(-lock)?\.json|pnpm-lock\.yaml|go\.(mod|sum|work)"
    r"|Cargo\.toml|[^/]*\.lock|pom\.xml|[^/]*\.gradle(\.kts)?|[^/]*\.csproj|Gemfile|composer\.json|mix\.exs|pubspec\.yaml|Package\.swift"
    r"|CMakeLists\.txt|Makefile|Dockerfile|Jenkinsfile|\.gitlab-ci\.yml)$|^\.(github/workflows|circleci|ci)/"
)


def per_revision(derive: Callable[[GraphReader], T]) -> Callable[[GraphReader], T]:
    """The result must not hold the reader, or neither is ever freed."""
    known: WeakKeyDictionary[GraphReader, T] = WeakKeyDictionary()

    @wraps(derive)
    def remembered(reader: GraphReader) -> T:
        if reader not in known:
            known[reader] = derive(reader)
        return known[reader]

    return remembered


@per_revision
def files_of(reader: GraphReader) -> dict[str, Node]:
    return reader.files()


@per_revision
def sources_of(reader: GraphReader) -> dict[str, Node]:
    """The files in a programming language, in order of path."""
    files = files_of(reader)
    return {path: files[path] for path in sorted(files) if is_code(files[path])}


@per_revision
def tree_of(reader: GraphReader) -> FileTree:
    return FileTree(files_of(reader))


@per_revision
def dependencies_of(reader: GraphReader) -> Dependencies:
    return reader.dependencies()


def is_manifest(path: str) -> bool:
    """Or a lock file, a build file or a workflow."""
    return re.search(_MANIFEST, path) is not None


def file_at(reader: GraphReader, path: str | None) -> Node | None:
    """Quicker than `files_of` for an answer that needs only a few."""
    return reader.nodes([file_id(path)]).get(file_id(path)) if path else None


def text_of(reader: GraphReader, file: Node | None) -> str:
    """Empty where there is no file, or its text is not kept."""
    return (file and reader.source(file)) or ""
