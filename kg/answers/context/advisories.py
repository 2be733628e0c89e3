"""What to know about the best files before editing them."""

import re
from collections.abc import Callable, Iterator, Sequence

from kg.answers.ranking import Ranking
from kg.model.graph import Node
from kg.store.reader import GraphReader
from kg.store.screening.reader import is_hidden

Uncommitted = Callable[[Sequence[str]], Sequence[str]]  # those of the paths that differ from their commit

_CONFLICT = re.compile(r"\n<{7} [^\n]*\n(?:(?!<{7} )[^\n]*\n)*?={7}\n")


def advisories(reader: GraphReader, ranking: Ranking, uncommitted: Uncommitted) -> Iterator[str]:
    """The most pressing first. Each source of trouble in a file has its place here."""
    files = [each.file for each in ranking.passages.values()]
    for path, each in ranking.passages.items():
        if each.text.source is None and each.file.get("status") != "skipped":
            yield f"No source for {path}: {why_no_source(reader, each.file)}."
            break
    for path, each in ranking.passages.items():
        if "<<<<<<< " in (each.text.source or "") and _CONFLICT.search(f"\n{each.text.source}"):
            yield f"{path} has an unresolved merge conflict."
    if changed := uncommitted([file.ref for file in files]):
        yield f"Uncommitted changes in {', '.join(changed)}: keep them."
    for file in files:
        if file.get("status") in ("partial", "skipped"):
            yield f"{file.ref} is not fully parsed, so facts about it may be missing."


def why_no_source(reader: GraphReader, file: Node) -> str:
    if is_hidden(reader, file.path):
        return ".aiignore hides it"
    return "this store was pushed without source text" if file.get("language") else "its text is not kept"
