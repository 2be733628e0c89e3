"""What `package.json` and `tsconfig.json` say about where modules are."""

import json
from typing import Any

from kg.ingest.syntax.facts import Interface

# In order of preference: the source is likelier to be behind the first ones.
_ENTRY_FIELDS = ("source", "module", "main", "types", "typings")


def read_manifest(dialect: str, text: str) -> Interface:
    if dialect == "package.json":
        return _package(_table(json.loads(text)))
    import json5  # comments and trailing commas are allowed here

    return _tsconfig(_table(json5.loads(text) if text.strip() else {}))


def _package(package: dict[str, Any]) -> Interface:
    exports = package.get("exports")
    has_subpaths = any(key.startswith(".") for key in _table(exports))
    subpaths = _table(exports) if has_subpaths else {".": exports}
    entries = {key: _strings(targets) for key, targets in (subpaths | _table(package.get("imports"))).items()}
    entries["."] = entries.get(".", []) + _strings([package.get(field) for field in _ENTRY_FIELDS])
    return {"name": name if isinstance(name := package.get("name"), str) else None, "entries": entries}


def _tsconfig(config: dict[str, Any]) -> Interface:
    options = _table(config.get("compilerOptions"))
    paths = {pattern: _strings(targets) for pattern, targets in _table(options.get("paths")).items()}
    references = config.get("references")
    return {
        "extends": _strings(config.get("extends")),
        "references": _strings(
            [_table(each).get("path") for each in references] if isinstance(references, list) else []
        ),
        "baseUrl": next(iter(_strings(options.get("baseUrl"))), None),
        "paths": paths if "paths" in options else None,
    }


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _strings(value: Any) -> list[str]:
    """Every string, however it is nested in lists and conditions."""
    if isinstance(value, str):
        return [value]
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [text for each in inner for text in _strings(each)]
