"""Which files a rockspec installs as which modules."""

import re

from kg.ingest.syntax.facts import Interface
from kg.ingest.syntax.languages.lua.rules import ROCK_MODULES

_ROCK_MODULE = re.compile(r"""(?<![\w.-])([\w.-]+)["'\]\s]*=\s*["']([^"'\n]+\.lua)["']""")


def read_manifest(dialect: str, text: str) -> Interface:
    return {ROCK_MODULES: dict(_ROCK_MODULE.findall(text))}
