"""One list of problems: reading it, adding to it, and hiding what does not matter."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta

from kg.answers.changes import ChangePreview
from kg.answers.design.drift import drift_issues
from kg.answers.problems import listing
from kg.answers.problems.listing import Filter
from kg.answers.problems.replies import ProblemDetails, ProblemFix, Problems, Suppressions
from kg.answers.search.code import files_to_search
from kg.model.errors import BadInput, NotFound, Refused
from kg.model.evidence import Severity
from kg.model.graph import Node
from kg.model.operation import operation
from kg.model.problems import Source
from kg.workspace.arguments import At, Limit, Offset, text
from kg.workspace.search import Paths
from kg.workspace.writing import Writing

if TYPE_CHECKING:
    from kg.store.reader import GraphReader

ProblemId = Annotated[str, text("a problem's id")]
ProblemIds = Annotated[list[str], Meta(description="problems' ids", min_length=1, max_length=1000)]
Producer = Annotated[str, Meta(description="a tool or reviewer, such as ruff", pattern=r"\S", max_length=200)]
Rule = Annotated[str, Meta(description="a rule, such as F401", pattern=r"\S", max_length=200)]
Reason = Annotated[str, Meta(description="why it does not matter; required", max_length=500)]
_MAX_ASKED = 500


class ProblemOperations(Writing):
    @operation(tool="list_problems", example="kg problems\nkg problems shop --severity error")
    def problems(
        self,
        paths: Paths | None = None,
        *,
        source: Annotated[Source, Meta(description="lsp, lint, sarif, test, drift or review")] | None = None,
        producer: Producer | None = None,
        rule: Rule | None = None,
        severity: Annotated[Severity, Meta(description="the least to list: note, warning or error")]
        | None = None,
        state: Annotated[
            Literal["open", "current", "stale", "dismissed", "suppressed", "all"],
            Meta(description="open, which is current or stale; dismissed; suppressed; or all"),
        ] = "open",
        at: At | None = None,
        limit: Limit = 30,
        offset: Offset = 0,
    ) -> Problems:
        """What language servers, linters, tests, drift and reviews find wrong, in one list."""
        with self._problems(at, drift=source in (None, "drift")) as (reader, nodes):
            wanted = Filter(self._paths_in(reader, paths), source, producer, rule, severity)
            return listing.problems(reader, nodes, wanted, state, self._window(limit, offset))

    @operation(tool="problem_details", example="kg problems show ID")
    def problems_show(self, id: ProblemId, *, at: At | None = None) -> ProblemDetails:
        """One problem, with its whole message, its code and where it comes from."""
        with self._problems(at) as (reader, nodes):
            return listing.problem_details(reader, listing.find_problem(nodes, id))

    @operation(tool="problem_fix", example="kg problems fix ID", needs="checkout")
    def problems_fix(self, id: ProblemId) -> ProblemFix:
        """The edits that a problem's producer offers. Nothing is written."""
        from kg.actions.problems.fixes import fix_of

        with self._problems(None) as (reader, nodes):
            return fix_of(self._records, reader, listing.find_problem(nodes, id))

    @operation(tool="stage_problem_fixes", example="kg problems stage ID", effect="records", needs="checkout")
    def problems_stage(self, ids: ProblemIds) -> ChangePreview:
        """Propose the fixes of problems as one change set, to preview and apply."""
        from kg.actions.problems.fixes import draft_fixes, fix_of

        with self._problems(None) as (reader, nodes):
            fixes = [fix_of(self._records, reader, listing.find_problem(nodes, id)) for id in ids]
        title = fixes[0].title if len(fixes) == 1 else f"Fix {len(fixes):,} problems"
        return self._propose(title, lambda draft: draft_fixes(draft, fixes))

    @operation(
        tool="refresh_problems", example="kg problems refresh src", effect="runs", needs="checkout", slow=True
    )
    def problems_refresh(self, paths: Paths | None = None, *, limit: Limit = 30) -> Problems:
        """Ask language servers about files, by default those changed or stale, and record drift."""
        from kg.actions.problems.publishing import publish
        from kg.answers.problems.drift import DRIFT, PROVENANCE, drift_reports

        with self._reading_unscreened(None) as [reader]:
            found = list(drift_reports(reader, drift_issues(reader, None, self._run_rule)))
            publish(self._records, reader, DRIFT, found, provenance=PROVENANCE, reach="revision")
        notes = list(self._ask_servers(self._to_refresh(paths)))
        with self._problems(None) as (reader, nodes):
            wanted = Filter(self._paths_in(reader, paths))
            return listing.problems(reader, nodes, wanted, "open", self._window(limit, 0), notes)

    @operation(
        tool="import_sarif", example="kg problems import FILE", effect="records", needs="checkout", slow=True
    )
    def problems_import(
        self,
        path: Annotated[str, text("a SARIF 2.1 log")],
        *,
        producer: Producer | None = None,
        at: Annotated[str, text("the commit that it was made on; default: the work tree")] | None = None,
        limit: Limit = 10,
    ) -> Problems:
        """Import a SARIF log. It replaces what the same tool reported before."""
        from kg.actions.problems.sarif import import_sarif
        from kg.actions.providers import Edits, read_given

        given = read_given(self.root, self._location.start, path)
        with self._reading(at) as [reader]:
            done = import_sarif(reader, self._records, given, producer, Edits(reader, given).is_later)
        return self._published("sarif", done.producers, limit, done.notes)

    @operation(
        tool="publish_problems",
        example="""kg problems publish audit '{"path": "shop/cart.py", "line": 3, "message": "Slow."}'""",
        effect="records",
        needs="checkout",
    )
    def problems_publish(
        self,
        producer: Producer,
        findings: Annotated[
            list[dict[str, Any]],
            Meta(description="each {message, path, line, rule, severity}; none clears them", max_length=1000),
        ]
        | None = None,
        *,
        revision: Annotated[str, text("the revision that was reviewed; default: the work tree")]
        | None = None,
        limit: Limit = 10,
    ) -> Problems:
        """Publish a review's findings. They replace those that you published under this name."""
        from kg.actions.problems.producers import PLAN_PREFIX
        from kg.actions.problems.publishing import brought, publish
        from kg.actions.problems.reviews import reviewed

        origin = brought("review", producer.strip())
        if origin.producer.startswith(PLAN_PREFIX):
            raise Refused(f"A name that starts with {PLAN_PREFIX} is a plan's reviewer's. Give another.")
        with self._reading(revision) as [reader]:
            found = reviewed(reader, findings or [], self._named)
            publish(self._records, reader, origin, found, provenance=origin.client or "the command line")
        return self._published("review", [origin.producer], limit, [])

    @operation(
        tool="dismiss_problems",
        example="kg problems dismiss ID --reason 'on purpose'",
        effect="records",
        needs="checkout",
    )
    def problems_dismiss(
        self,
        ids: ProblemIds,
        *,
        reason: Reason = "",
    ) -> Suppressions:
        """Hide problems from the list. From a client this is a proposal. No gate changes."""
        from kg.actions.problems.suppressing import suppress

        with self._problems(None) as (_, nodes):
            found = [listing.find_problem(nodes, id).ref for id in ids]
        with self._records.changing():
            made = [suppress(self._records, reason, problem=each) for each in found]
        return self._suppressions(made, len(made))

    @operation(
        tool="suppress_rule",
        example="kg problems suppress E501 --path shop --reason generated",
        effect="records",
        needs="checkout",
    )
    def problems_suppress(
        self,
        rule: Rule,
        *,
        producer: Producer | None = None,
        path: Annotated[str, text("a file, folder or glob; default: everywhere")] | None = None,
        reason: Reason = "",
    ) -> Suppressions:
        """Hide a rule's present and future problems. From a client this is a proposal. No gate changes."""
        from kg.actions.problems.suppressing import suppress
        from kg.answers.derived import tree_of

        pattern = path and self._named(path.strip()).removeprefix("./").rstrip("/")
        with self._reading(None) as [reader]:
            if pattern is not None and not tree_of(reader).match(pattern):
                raise NotFound(f"No file matches {pattern[:200]!r}. Give a path or glob from the root.")
        made = suppress(
            self._records, reason, rule=rule.strip(), producer=producer and producer.strip(), pattern=pattern
        )
        return self._suppressions([made], 1)

    @operation(tool="list_suppressions", example="kg problems suppressions")
    def problems_suppressions(self, *, limit: Limit = 30, offset: Offset = 0) -> Suppressions:
        """What is dismissed or suppressed, by whom and why, and what clients propose."""
        return self._suppressions(None, limit, offset)

    @operation(tool=None, example="kg problems accept ID", effect="records", needs="checkout", operator=True)
    def problems_accept(self, id: Annotated[str, text("a suppression's id")]) -> Suppressions:
        """Put a client's proposal to hide problems in force."""
        from kg.actions.problems.suppressing import accept

        return self._suppressions([accept(self._records, id)], 1)

    @operation(tool="restore_problems", example="kg problems restore ID", effect="records", needs="checkout")
    def problems_restore(self, id: Annotated[str, text("a suppression's or a problem's id")]) -> Suppressions:
        """Undo a dismissal or suppression, or reject a proposal. Its history is kept."""
        from kg.actions.problems.suppressing import lift

        if id.strip().lower().startswith("p-"):
            with self._problems(None) as (_, nodes):
                node = listing.find_problem(nodes, id)
            if not (id := node.get("suppression")):
                raise Refused(f"{node.ref} is {node.get('note') or 'not hidden'}.")
        return self._suppressions([lift(self._records, id)], 1)

    @operation(tool=None, example="kg problems forget ID", effect="records", needs="checkout", operator=True)
    def problems_forget(self, producer: Producer) -> Problems:
        """Remove all the problems of a producer that is no longer used."""
        from kg.actions.problems.publishing import forget

        with self._lock:
            self._follow_location()
            forget(self._records, producer)
            return self.problems(limit=10)

    @contextmanager
    def _problems(self, at: str | None, *, drift: bool = True) -> Iterator[tuple["GraphReader", list[Node]]]:
        with self._reading_problems(at, wanted=drift) as reader:
            yield reader, listing.problems_of(reader)

    def _paths_in(self, reader: "GraphReader", paths: Sequence[str] | None) -> set[str] | None:
        return (
            {file.ref for file in files_to_search(reader, [*map(self._named, paths)], None)}
            if paths
            else None
        )

    def _published(
        self, source: Source, producers: Collection[str], limit: int, notes: list[str]
    ) -> Problems:
        with self._problems(None, drift=False) as (reader, nodes):
            own = [node for node in nodes if node.get("producer") in producers]
            return listing.problems(reader, own, Filter(source=source), "open", self._window(limit, 0), notes)

    def _suppressions(self, ids: Collection[str] | None, limit: int, offset: int = 0) -> Suppressions:
        with self._problems(None) as (reader, nodes):
            return listing.suppressions(reader, nodes, ids, self._window(limit, offset))

    def _to_refresh(self, paths: Sequence[str] | None) -> list[str]:
        from kg.ingest.lsp.registry import language_of
        from kg.store.screening.reader import is_hidden

        with self._reading_or_comparing(not paths, None, None) as (reader, change):
            chosen = self._paths_in(reader, paths) or set()
            if change:
                before = change.before.files()
                chosen = {path for path, file in reader.files().items() if before.get(path) != file}
                asked = (node for node in listing.problems_of(reader) if node.get("source") == "lsp")
                chosen |= {node.path for node in asked if node.path and not node.get("current")}
            found = sorted(path for path in chosen if language_of(path) and not is_hidden(reader, path))
        if len(found) > _MAX_ASKED:
            raise BadInput(f"That is {len(found):,} files, and the limit is {_MAX_ASKED}. Name fewer paths.")
        return found

    def _ask_servers(self, paths: Sequence[str]) -> Iterator[str]:
        """Publishes what each file's server says, and yields notes on that."""
        from kg.actions.semantic.lookups import Target, diagnostics_of, none_installed
        from kg.ingest.lsp.registry import find, language_of
        from kg.model.text import counted

        by_language = defaultdict(list)
        for path in paths:
            by_language[language_of(path) or ""].append(path)
        servers = {language: find(self.root, language) for language in by_language}
        self._permit([found.command() for found in servers.values() if found])
        for language, own in by_language.items():
            if not servers[language]:
                yield none_installed(language)
                continue

            def ask(client: Any, _: Target, own: list[str] = own) -> dict[str, Any]:
                found = {}
                for done, path in enumerate(own):
                    self._progress(f"Asking {client.name}", done, len(own))
                    found[path] = diagnostics_of(client, path)
                return found

            with self._asked(lambda _, first=own[0]: Target(first, None), ask) as (reader, about, found):  # type: ignore[misc]
                self._publish_diagnostics(reader, about[1], found)
            yield f"Asked {about[1]} about {counted(len(own), 'file')}."
        if not paths:
            yield "There is no file to ask a language server about."
