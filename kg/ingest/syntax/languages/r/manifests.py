"""Reads a package's DESCRIPTION and NAMESPACE."""

import re

from kg.ingest.syntax.facts import Interface
from kg.ingest.syntax.languages.r.rules import (
    EXPORTS_ALL,
    IMPORTED_WHOLE,
    PACKAGE_NAME,
    export_key,
    import_key,
)

_DIRECTIVE = re.compile(r"^[ \t]*(\w+)[ \t]*\(([^()]*)", re.MULTILINE)


def read_manifest(dialect: str, text: str) -> Interface:
    """Other tools have files of these names too, so one that says nothing is no error."""
    if dialect == "r-description":
        declared = re.search(r"^Package:[ \t]*(\S+)", text, re.MULTILINE)
        return {PACKAGE_NAME: declared[1]} if declared else {}
    interface: Interface = {}
    for directive, listed in _DIRECTIVE.findall(re.sub(r"#.*", "", text)):
        first, *rest = [name.strip().strip("\"'`") for name in listed.split(",")]
        if directive == "export":
            interface.update({export_key(name): True for name in (first, *rest)})
        elif directive == "exportPattern":
            interface[EXPORTS_ALL] = True
        elif directive == "importFrom":
            interface.update({import_key(name): first for name in rest})
        elif directive == "import":
            interface[IMPORTED_WHOLE] = (*interface.get(IMPORTED_WHOLE, ()), first, *rest)
    return interface
