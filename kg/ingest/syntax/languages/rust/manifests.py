"""What `Cargo.toml` says about a package's library and its dependencies."""

from collections.abc import Iterator
from typing import Any

from kg.ingest.syntax.facts import Interface
from kg.ingest.syntax.languages.rust import terms
from kg.model.toml import read_toml

_DEPENDENCY_TABLES = ("dependencies", "dev-dependencies", "build-dependencies")


def read_manifest(dialect: str, text: str) -> Interface:
    manifest = read_toml(text)
    library, package = _table(manifest, "lib"), _string(_table(manifest, "package"), "name")
    tables = [
        *(
            (terms.DEPENDENCY, _table(section, name))
            for section in (manifest, *_table(manifest, "target").values())
            for name in _DEPENDENCY_TABLES
        ),
        (terms.SHARED_DEPENDENCY, _table(_table(manifest, "workspace"), "dependencies")),
        *(
            (terms.PATCH, patches)
            for patches in _table(manifest, "patch").values()
            if isinstance(patches, dict)
        ),
    ]
    interface: Interface = {
        prefix + name: dependency for prefix, table in tables for name, dependency in _dependencies(table)
    }
    if package:
        name = _string(library, "name") or package
        interface[terms.LIBRARY] = name.replace("-", "_"), _string(library, "path") or "src/lib.rs"
    return interface


def _dependencies(table: dict[str, Any]) -> Iterator[tuple[str, tuple[str | None, bool]]]:
    for name in table:
        details = _table(table, name)
        yield name.replace("-", "_"), (_string(details, "path"), details.get("workspace") is True)


def _table(around: Any, name: str) -> dict[str, Any]:
    value = around.get(name) if isinstance(around, dict) else None
    return value if isinstance(value, dict) else {}


def _string(table: dict[str, Any], name: str) -> str | None:
    return value if isinstance(value := table.get(name), str) else None
