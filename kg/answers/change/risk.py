"""How much care a change needs, and why."""

import re
from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from kg.answers.change.commands import TestRun, test_run
from kg.answers.change.comparison import Comparison, Pair
from kg.answers.change.coverage import covered, never_run
from kg.answers.change.diff import NodeChange
from kg.answers.change.impact import api_changes
from kg.answers.change.selection import is_prose, select
from kg.answers.change.signatures import keeps_calls
from kg.answers.change.targets import targets_changed
from kg.answers.derived import is_manifest, text_of
from kg.answers.design.findings import Finding, Issue
from kg.answers.design.scopes import scope_files
from kg.answers.design.state import design_errors, design_of
from kg.answers.design.trace import touched_requirements, trace_of
from kg.answers.replies import Answer, Page, Window
from kg.model.graph import Node, ref_of
from kg.model.plans import Reason
from kg.model.revision import Revision
from kg.model.testfiles import is_test_case, is_test_path
from kg.model.text import counted, split_lines
from kg.model.words import count_words

LEVELS = ("none", "low", "medium", "high", "critical")
MAX_SUBJECTS = 8  # of a reason. One more entry then counts the rest
_SELECTION_NODES, _WIDE_FAN_IN = 20_000, 20
_BY_PRIORITY = {"critical": "high", "high": "medium"}
_MIGRATION = re.compile(
    r"(^|/)(migrations?|migrate|alembic/versions)/(?!__init__)[^/]*\d[^/]*$|(^|/)migrations?/.*\.sql$"
)
_SECURITY = """
    auth authn authz authenticate authentication authorize authorization credential crypt crypto csrf decrypt
    encrypt jwt login oauth passwd password permission sanitize secret security signing ssl tls xss
"""
SECURITY_WORDS = frozenset(count_words(_SECURITY.encode()))


class FileChange(Struct):
    path: str
    change: str
    added: int  # lines; counted in text files only
    removed: int
    lines: int
    cosmetic: bool  # only comments, layout or prose


class Risk(Answer):
    base: Revision
    level: str  # none where nothing changed; low, medium, high or critical
    reasons: Page[Reason]  # the highest first

    def lines(self) -> Iterator[str]:
        yield f"Risk since {self.base.text()}: {self.level}"
        yield from self.reasons.lines(Reason.text)


class Review(Risk):
    files: Page[FileChange]
    api_changes: Page[NodeChange]
    drift: Page[Finding]  # that the change brought
    run: TestRun

    def lines(self) -> Iterator[str]:
        yield from super().lines()
        yield from self.files.lines(
            lambda each: (
                f"{each.change} {each.path} +{each.added} -{each.removed}{' (cosmetic)' * each.cosmetic}"
            ),
            "Files",
        )
        yield from self.api_changes.lines(NodeChange.text, "Public API")
        yield from self.drift.lines(Finding.text, "New drift")
        if self.files.total:
            yield from self.run.lines()


def risk(change: Comparison, window: Window) -> Risk:
    reasons = _Assessment(change).reasons
    return Risk(
        change.after.revision,
        change.before.revision,
        _level(reasons),
        window.cut(reasons),
    )


def review(
    change: Comparison, new_drift: list[Issue], window: Window, most_nodes: int = _SELECTION_NODES
) -> Review:
    assessed, reader, window = _Assessment(change, most_nodes), change.after, window.shared_by(5)
    return Review(
        reader.revision,
        change.before.revision,
        _level(assessed.reasons),
        window.cut(assessed.reasons),
        window.cut(assessed.files),
        window.page(api_changes(change), NodeChange.of),
        window.page(new_drift, lambda issue: issue.finding(reader)),
        test_run(reader, assessed.selection, window.max_bytes),
    )


def _level(reasons: list[Reason]) -> str:
    return reasons[0].level if reasons else "none"


def _reason(code: str, level: str, message: str, subjects: list[str]) -> list[Reason]:
    """None where there are no subjects."""
    more = [f"{len(subjects) - MAX_SUBJECTS:,} more"] * (len(subjects) > MAX_SUBJECTS)
    return [Reason(code, level, message, sorted(subjects)[:MAX_SUBJECTS] + more)] if subjects else []


class _Assessment:
    def __init__(self, change: Comparison, most_nodes: int = _SELECTION_NODES) -> None:
        self._change, self._reader = change, change.after
        self._targets = targets_changed(change)
        self.selection = select(self._targets, most_nodes)
        self._pairs = [pair for pair in change.nodes if pair.node.label in ("Symbol", "File", "Route")]
        changed_paths = {node.path for pair in self._pairs for node in pair[:2] if node}
        self.files = sorted(
            (self._file(pair, pair.node.path in changed_paths) for pair in change.files),
            key=lambda each: each.path,
        )
        self._real = [file for file in self.files if not file.cosmetic]
        reasons = [*self._design(), *self._code(), *self._size()] if self.files else []
        if self.files and not reasons:
            code, message = (
                ("source-change", "nothing raises the risk of this change")
                if self._real
                else ("cosmetic", "only comments, layout, docs or design changed")
            )
            reasons = [Reason(code, "low", message, [])]
        self.reasons = sorted(reasons, key=lambda reason: -LEVELS.index(reason.level))

    def _file(self, pair: Pair, has_changes: bool) -> FileChange:
        from rapidfuzz.distance import LCSseq

        old, new = (
            split_lines(text_of(reader, file))
            for reader, file in zip(self._change[:2], pair[:2], strict=True)
        )
        kept = LCSseq.similarity(old, new)
        return FileChange(
            pair.node.ref,
            pair.change,
            len(new) - kept,
            len(old) - kept,
            len(new),
            is_prose(pair.node) or not has_changes,
        )

    def _design(self) -> Iterator[Reason]:
        design, earlier = design_of(self._reader), design_of(self._change.before)
        yield from _reason(
            "invalid-design",
            "high",
            "the design has errors",
            sorted({each.path for each in design_errors(self._reader)}),
        )
        removed = [ref_of(id) for id in earlier.items.keys() - design.items.keys()]
        yield from _reason("design-removed", "high", "the design no longer has", removed)
        code = [pair for pair in self._pairs if not (pair.node.label == "File" and is_prose(pair.node))]
        owners = [
            *design.components_of(pair.new.id for pair in code if pair.new),
            *earlier.components_of(pair.old.id for pair in code if pair.old),
        ]
        levels = {}
        for id in design.sources(owners, "IMPLEMENTED_BY"):
            declared = [each.partition(":")[2] for each in design.items[id].get("risk") or ()]
            levels[ref_of(id)] = max(
                [_BY_PRIORITY.get(design.items[id].get("priority"), "low"), *declared], key=LEVELS.index
            )
        for level in LEVELS[2:]:
            yield from _reason(
                "requirement", level, "changed code implements", [id for id in levels if levels[id] == level]
            )
        touched = touched_requirements(design, self._change)
        for trace, level in (("missing", "high"), ("partial", "medium")):
            requirements = [ref_of(id) for id in touched if trace_of(design, id) == trace]
            yield from _reason(
                f"{trace}-trace", level, f"a touched requirement's trace is {trace}", requirements
            )

    def _code(self) -> Iterator[Reason]:
        symbols = [pair for pair in self._pairs if pair.node.label == "Symbol"]
        code = [pair.node for pair in symbols if not pair.node.is_test]
        uses = self._reader.neighbours(
            [node.id for node in code], "in", ["CALLS", "REFERENCES", "INHERITS", "OVERRIDES"]
        )
        callers = Counter(edge.target for edge, _ in uses)
        # An override, or a use as a value, may not fit even a further optional parameter.
        held = {edge.target for edge, _ in uses if edge.label != "CALLS"}
        left = self._still_used()

        def unsettles(pair: Pair) -> bool:
            is_used = "signature" in pair.changed and pair.node.id in callers
            return is_used and (pair.node.id in held or not keeps_calls(self._change, pair))

        broken = [
            pair.old.ref
            for pair in api_changes(self._change)
            if pair.old and (pair.old.id in left or unsettles(pair))
        ]
        yield from _reason(
            "public-api", "high", "a public signature changed or was removed, and callers remain", broken
        )
        paths = [file.path for file in self._real]
        yield from _reason("migration", "high", "a migration changed", list(filter(_MIGRATION.search, paths)))
        deleted = [
            old.ref
            for old, new, _ in symbols
            if old and _is_collected(old) and not (new and _is_collected(new))
        ]
        yield from _reason("deleted-test", "high", "a test was deleted, or renamed out of its suite", deleted)
        files = [
            pair.node
            for pair in self._pairs
            if pair.node.label == "File" and pair.node.get("language") and not pair.node.is_test
        ]
        yield from _reason(
            "security-sensitive",
            "high",
            "by its name or path, this code guards access or secrets",
            [node.ref for node in (*code, *files) if _is_sensitive(node)],
        )
        missed = [node.ref for node in never_run(self._reader, code)]
        yield from _reason("untested", "medium", "coverage of this code shows that no test ran", missed)
        ran = covered(self._change[:2], self.selection.unreached)
        unreached = [
            node.ref for node in self.selection.unreached if node.id not in ran and node.ref not in missed
        ]
        yield from _reason("unreached", "medium", "no static path is known from a test to", unreached)
        wide = [node.ref for node in code if callers[node.id] >= _WIDE_FAN_IN]
        yield from _reason("wide-fan-in", "medium", f"{_WIDE_FAN_IN} or more symbols use", wide)
        yield from _reason(
            "manifest", "medium", "a manifest or workflow changed", list(filter(is_manifest, paths))
        )

    def _still_used(self) -> set[str]:
        """What is gone while a user that lost its edge was not edited, or still has the name."""
        orphans, edited = self._targets.orphans, {pair.node.id for pair in self._pairs}
        lost = {(old.source, old.target) for old, new in self._change.edges if old and not new}
        names = {
            (site.source, site.name)
            for site in self._reader.sites_from({orphan.node.id for orphan in orphans})
        }
        return {
            gone.id
            for node, _, gone in orphans
            if (node.id, gone.id) in lost and (node.id not in edited or (node.id, gone.name) in names)
        }

    def _size(self) -> Iterator[Reason]:
        sources = {pair.node.path for pair in self._change.files if pair.node.get("language")}
        files = [file for file in self._real if file.path in sources]
        crossed = [file.path for file in files if file.lines - file.added + file.removed <= 1000 < file.lines]
        yield from _reason(
            "maintainability-file-crossed-1k", "high", "a source file grew past 1,000 lines", crossed
        )
        grown = [file.path for file in files if file.added - file.removed >= 400]
        yield from _reason(
            "maintainability-concentrated-growth", "medium", "400 or more net new lines in", grown
        )
        lines = sum(file.added + file.removed for file in files)
        scopes, owners = scope_files(self._reader), design_of(self._reader).owners.files
        # A project with no scopes has its components.
        areas = (
            {id for id, paths in scopes.items() if any(file.path in paths for file in files)}
            if scopes
            else {ref_of(owners[file.path]) for file in files if file.path in owners}
        )
        if lines >= 1000 and len(areas) >= 3:
            yield from _reason(
                "maintainability-cross-scope-churn", "medium", f"{lines:,} changed lines across", list(areas)
            )
        if len(self._real) > 10 or lines > 2000:
            level = "high" if len(self._real) > 50 or lines > 2000 else "medium"
            yield Reason(
                "large-change",
                level,
                f"{counted(len(self._real), 'file')} and {counted(lines, 'line')} changed",
                [],
            )


def _is_collected(node: Node) -> bool:
    """A runner tells a test file by its name alone, where the graph goes by its folder too."""
    by_name = (
        node.kind == "test"
        or is_test_path((node.path or "").rpartition("/")[2])
        or not (node.path or "").endswith((".py", ".go"))
    )
    return node.is_test and is_test_case(node.kind, node.name) and by_name


def _is_sensitive(node: Node) -> bool:
    return not SECURITY_WORDS.isdisjoint(count_words(node.ref.encode()))
