"""Finds the test that a report means by a context."""

from collections import defaultdict
from collections.abc import Collection

from kg.ingest.providers.places import locate, outlines_of
from kg.model.graph import Node
from kg.model.testfiles import may_be_run
from kg.store.reader import GraphReader

_PHASES = ("setup", "run", "teardown")  # which pytest-cov puts after a test's id


def tests_named(
    reader: GraphReader, contexts: Collection[str], sources: dict[str, Node], folder: str
) -> dict[str, Node]:
    """By context: pytest's id, a dotted name as from `dynamic_context`, or a name that only one test has."""
    if not any(contexts):
        return {}
    paths = {path for path, file in sources.items() if file.is_test or path.endswith(".rs")}
    tests = {
        node.ref: node
        for outline in outlines_of(reader, paths).values()
        for node in outline.symbols
        if may_be_run(node.path or "", node.kind, node.name)
    }
    by_name = defaultdict(list)
    for ref, node in tests.items():
        parts = [*ref.partition("::")[0].rpartition(".")[0].split("/"), *ref.partition("::")[2].split(".")]
        for start in range(len(parts)):
            by_name[".".join(parts[start:])].append(node)
    names = {context: _without_labels(context) for context in contexts}
    files = {name.partition("::")[0] for name in names.values() if ".py::" in name}
    located = locate(files, paths, reader.revision.root, folder)
    found = {}
    for context, name in names.items():
        file, _, inner = name.partition("::")
        if file in located:
            name = f"{located[file]}::{inner.replace('::', '.')}"
        # A test that a class inherits counts as that class.
        for each in (name, name.rpartition(".")[0]):
            matches = [tests[each]] if each in tests else by_name.get(each, [])
            if len(matches) == 1 and (each == name or matches[0].kind == "class"):
                found[context] = matches[0]
                break
    return found


def _without_labels(context: str) -> str:
    """Without its parameters, its phase, and the static context before it."""
    parts = context.partition("[")[0].split("|")
    return parts[-2] if len(parts) > 1 and parts[-1] in _PHASES else parts[-1]
