"""Names the code that builds graphs, so that nothing built by other code is taken for its work."""

import os
import sys
from functools import cache

from xxhash import xxh3_64

_PARSERS = ("tree_sitter", "pyromark")


@cache
def builder_version() -> str:
    digest = xxh3_64(repr(sys.version_info[:2]).encode())  # marshal's format is Python's
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    for layer in ("model", "ingest"):
        for folder, inner, names in os.walk(os.path.join(package, layer)):
            inner[:] = sorted(name for name in inner if name != "__pycache__")
            for name in sorted(names):
                if name.endswith(".py"):
                    with open(os.path.join(folder, name), "rb") as file:
                        digest.update(file.read())
    # The grammars' versions. Importing `importlib.metadata` would cost more than a whole query.
    for folder in sys.path:
        if folder.endswith("-packages") and os.path.isdir(folder):
            digest.update(
                repr(sorted(name for name in os.listdir(folder) if name.startswith(_PARSERS))).encode()
            )
    return digest.hexdigest()
