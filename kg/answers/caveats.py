"""Why an empty answer may not be the whole truth."""

import re
from collections import Counter

from kg.answers.derived import files_of, per_revision
from kg.model.graph import Node, family_of
from kg.model.text import counted
from kg.store.reader import GraphReader

# File types that hold code and are not read.
_EMBEDDING = {
    "vue": "javascript",
    "svelte": "javascript",
    "astro": "javascript",
    "ipynb": "python",
    "pyx": "python",
}
_IMPLICIT = re.compile(r"__(?!init__|new__)\w+__|\[Symbol_\w+\]|operator\W.*|~\w+")


def is_implicit(node: Node) -> bool:
    """Whether the language calls it with no call written, as for `with`, a loop or an operator."""
    return node.kind == "method" and _IMPLICIT.fullmatch(node.name) is not None


def hidden_users(reader: GraphReader, node: Node) -> list[str]:
    notes = []
    if is_implicit(node):
        notes.append(
            "The language calls this with no call written. Its impact follows the users of its class."
        )
    sites = reader.sites_named([node.name], external=True)
    if external := sum(len(site.lines) for site in sites if site.is_call):
        notes.append(f"Calls with this name that lead to a package or a built-in: {external:,}.")
    file = files_of(reader).get(node.path or "")
    if file and (unread := _unread(reader)[_family(file)]):
        notes.append(
            f"{counted(unread, 'file')} that could use it could not be read in full: see the status."
        )
    return notes


@per_revision
def _unread(reader: GraphReader) -> Counter[str | None]:
    unread = (file for file in files_of(reader).values() if file.get("status") != "parsed")
    return Counter(family for file in unread if (family := _family(file)))


def _family(file: Node) -> str | None:
    return family_of(file) or _EMBEDDING.get(file.name.rpartition(".")[2])
