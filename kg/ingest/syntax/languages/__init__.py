"""The languages. Each folder here is one, found by its name; see docs/languages.md.

__init__.py   which files are in the language
reader.py     a Reader: syntax nodes to facts
rules.py      Rules: modules and built-in names

Where a language needs them:

manifests.py  what its build files say
terms.py      the hooks and interface keys that its reader and rules agree on
library.py    what is known of its standard library
"""

import os
from functools import cache
from importlib import import_module
from typing import NamedTuple


class Dialect(NamedTuple):
    """A kind of file that a language reads."""

    name: str  # a File's `language`
    endings: tuple[str, ...]  # suffixes with their dot, or whole file names
    # `module:function` or `module:function:argument`. None for a manifest, which is not parsed as
    # source: `manifests.read_manifest(dialect name, text)` gives its interface.
    grammar: str | None
    extra: str | None = None  # the optional dependency group that installs the grammar
    folder: str = ""


@cache
def dialects() -> dict[str, Dialect]:
    found = {}
    for folder in sorted(os.listdir(os.path.dirname(__file__))):
        if folder.isidentifier() and not folder.startswith("_"):
            for dialect in import_module(f"{__name__}.{folder}").DIALECTS:
                found[dialect.name] = dialect._replace(folder=folder)
    return found


@cache
def _by_ending() -> dict[str, Dialect]:
    return {ending: dialect for dialect in dialects().values() for ending in dialect.endings}


def dialect_of(path: str) -> Dialect | None:
    name, endings = path[path.rfind("/") + 1 :], _by_ending()
    dot = name.rfind(".")
    # A first word and the suffix, so that `tsconfig.json` covers `tsconfig.base.json`.
    return endings.get(name.partition(".")[0] + name[dot:]) or endings.get(
        name[dot:].lower() if dot > 0 else name
    )
