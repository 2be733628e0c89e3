"""The saved Cypher queries. Each file starts with a comment that says what it gives."""

import os
import re
from itertools import takewhile

from msgspec import Struct

from kg.model.errors import NotFound

_FOLDER = os.path.join(os.path.dirname(__file__), "queries")  # a link to the project's queries/
_SUFFIX = ".cypher"


class SavedQuery(Struct):
    name: str
    description: str
    parameters: list[str]
    query: str


def saved_queries() -> list[SavedQuery]:
    return list(map(saved_query, _names()))


def saved_query(name: str) -> SavedQuery:
    name = name.lower().removesuffix(_SUFFIX)
    if name not in _names():
        raise NotFound(f"There is no saved query {name[:80]!r}. These are saved:", _names())
    with open(os.path.join(_FOLDER, name + _SUFFIX), encoding="utf-8") as file:
        query = file.read()
    comment = takewhile(lambda line: line.startswith("//"), query.splitlines())
    description = " ".join(line.removeprefix("//").strip() for line in comment)
    return SavedQuery(name, description, list(dict.fromkeys(re.findall(r"\$(\w+)", query))), query)


def _names() -> list[str]:
    return sorted(name.removesuffix(_SUFFIX) for name in os.listdir(_FOLDER) if name.endswith(_SUFFIX))
