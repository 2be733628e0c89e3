"""What `go.mod` says: the path of its module."""

import re

from kg.ingest.syntax.facts import Interface
from kg.ingest.syntax.languages.go.rules import MODULE_PATH


def read_manifest(dialect: str, text: str) -> Interface:
    declared = re.search(r'^\s*module\s+"?([^\s"]+)', text, re.MULTILINE)
    if declared is None:
        raise ValueError("it has no `module` line")
    return {MODULE_PATH: declared[1]}
