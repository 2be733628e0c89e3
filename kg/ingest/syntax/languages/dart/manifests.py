"""What `pubspec.yaml` says: the name of its package."""

import re

from kg.ingest.syntax.facts import Interface
from kg.ingest.syntax.languages.dart import rules


def read_manifest(dialect: str, text: str) -> Interface:
    declared = re.search(r"""^name\s*:\s*["']?(\w+)""", text, re.MULTILINE)
    if declared is None:
        raise ValueError("it has no `name`")
    return {rules.PACKAGE_NAME: declared[1]}
