"""Ties a coverage report to the symbols of a revision."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from kg.ingest.providers.coverage.contexts import tests_named
from kg.ingest.providers.coverage.formats import Report
from kg.ingest.providers.coverage.functions import Bodies
from kg.ingest.providers.coverage.runs import (
    CoverageRun,
    Measured,
    Source,
    Suite,
    code_digest,
    digest_of,
    frame_of,
    hash_of,
    packed,
)
from kg.ingest.providers.places import EDITED, NOT_HERE, locate, outlines_of, sources_in
from kg.model.graph import FUNCTIONS, Node, file_id, path_of
from kg.store.reader import GraphReader


class Tied(NamedTuple):
    run: CoverageRun
    skipped: dict[str, str]  # a path or a context, to why


def tie(
    reader: GraphReader,
    report: Report,
    name: str,
    folder: str,
    is_edited: Callable[[str], bool],
    only_test: Node | None,
) -> Tied:
    """With `only_test`, all that ran is that test's doing."""
    sources = sources_in(reader)
    located = locate(report.files, sources, reader.revision.root, folder)
    skipped = {path: NOT_HERE for path in report.files if path not in located}
    contexts = {context for path in located for context in report.files[path]}
    tests = (
        dict.fromkeys(contexts, only_test) if only_test else tests_named(reader, contexts, sources, folder)
    )
    skipped |= {context: "names no one test" for context in contexts if context and context not in tests}
    ran: dict[str | None, set[str]] = defaultdict(set)  # by test
    visible: dict[str, set[str]] = defaultdict(set)
    touched: dict[str, set[str]] = defaultdict(set)  # the files that each test ran anything of
    outlines = outlines_of(reader, set(located.values()))
    for written, path in located.items():
        by_context, text = report.files[written], reader.source(sources[path]) or ""
        for context in by_context.keys() & tests.keys():
            if by_context[context].lines:
                touched[tests[context].id].add(path)
        last = max((max(hits.lines, default=0) for hits in by_context.values()), default=0)
        if is_edited(path) or last > text.count("\n") + 1:
            skipped[path] = EDITED
            continue
        try:
            bodies = Bodies(outlines[path], text, report.provider)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            skipped[path] = "the Python that runs kg cannot parse it"
            continue
        visible[path] |= bodies.visible(by_context.values())
        for context, hits in by_context.items():
            ran[tests[context].id if context in tests else None] |= bodies.ran(hits)
    needs = _needs(reader, sources, touched, ran)
    for path, needed in list(needs.items()):
        if unknown := [each for each in sorted(needed) if each in skipped or is_edited(each)]:
            skipped.setdefault(path, EDITED if path in unknown else f"its tests depend on {unknown[0]}")
            del needs[path]
    for test in touched:
        if path_of(test) not in needs:  # what it ran did run, though its own record cannot be relied on
            ran[None] |= ran.pop(test, set())
    ever = set().union(*ran.values())
    numbers = {id: number for number, id in enumerate(sorted(ever))}
    outlines |= outlines_of(reader, set().union(*needs.values()) - outlines.keys())
    nodes = {node.id: node for outline in outlines.values() for node in outline.symbols}
    measured = {
        path: Measured([], [] if only_test else sorted(ids - ever)) for path, ids in sorted(visible.items())
    }
    for id in sorted(ran[None]):
        measured[path_of(id)].ran.append(numbers[id])
    suites = {path: Suite(sorted(needed), {}) for path, needed in sorted(needs.items())}
    for test in sorted(touched):
        if path_of(test) in suites:
            suites[path_of(test)].tests[test] = packed(numbers[id] for id in ran[test])
    is_whole = not any(file.is_test and is_edited(path) for path, file in sources.items())
    run = CoverageRun(
        "",  # its id is the digest of the rest
        name,
        report.provider,
        code_digest({path: file.get("sha256") for path, file in sources.items()}) if is_whole else "",
        {
            path: Source(outlines[path].file.get("sha256"), frame_of(outlines[path]))
            for path in sorted(outlines)
        },
        [(id, hash_of(nodes[id])) for id in numbers],
        measured,
        suites,
    )
    run.id = digest_of(run)
    return Tied(run, skipped)


def _needs(
    reader: GraphReader,
    sources: dict[str, Node],
    touched: dict[str, set[str]],
    ran: dict[str | None, set[str]],
) -> dict[str, set[str]]:
    """For each test file, the files that its tests run, read constants from, or are set up by."""
    constants = defaultdict(set)
    for edge, used in reader.neighbours(set(touched).union(*ran.values()), "out", ["REFERENCES"]):
        if used.kind not in FUNCTIONS or used.is_test:
            constants[edge.source].add(used.path or "")
    needs: dict[str, set[str]] = defaultdict(set)
    for test, paths in touched.items():
        needs[path_of(test)].update(paths, *(constants[id] for id in (test, *ran[test])))
    for edge, used in reader.neighbours(list(map(file_id, needs)), "out", ["IMPORTS"]):
        if used.is_test:
            needs[path_of(edge.source)].add(used.ref)
    conftests = [path for path, file in sources.items() if file.name == "conftest.py"]
    for path, needed in needs.items():
        needed.update(
            [path], (each for each in conftests if path.startswith(each.removesuffix("conftest.py")))
        )
        needed.intersection_update(sources)
    return needs
