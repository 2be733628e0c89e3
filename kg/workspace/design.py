"""Questions about the design, and about changes judged against it."""

from pathlib import Path
from typing import Annotated, Literal, TypeVar

from msgspec import Meta

from kg.actions.baseline import new_baseline
from kg.actions.design_init import design_init
from kg.actions.files import Written
from kg.answers.change.risk import Review, Risk, review, risk
from kg.answers.design.conventions import Conventions, convention_status
from kg.answers.design.dependencies import component_dependencies
from kg.answers.design.drift import Drift, drift, drift_issues
from kg.answers.design.gate import Check, all_issues, brought_by, check
from kg.answers.design.listing import DeclaredDesign, declared_design
from kg.answers.design.reports import markdown, sarif
from kg.answers.design.scopes import Scopes, scope_status
from kg.answers.design.state import design_of
from kg.answers.design.trace import DesignStatus, Traceability, design_status, traceability
from kg.answers.replies import size_of
from kg.model.errors import Refused
from kg.model.operation import operation
from kg.workspace.arguments import At, Base, Limit, Offset, text
from kg.workspace.writing import Writing

Whole = TypeVar("Whole", Written, Check)


class DesignQuestions(Writing):
    @operation(tool="design_init", example="kg design init --infer", effect="writes", needs="checkout")
    def design_init(
        self,
        *,
        infer: Annotated[
            bool, Meta(description="propose components and their dependencies from the code")
        ] = False,
        name: Annotated[str, text("the project's name; default: its folder's")] | None = None,
        description: Annotated[str, text("what the project is")] | None = None,
    ) -> Written:
        """Create design files, which can be inferred from the code. Nothing is overwritten."""
        with self._reading(None) as [reader]:
            self._refuse_ignored_design()
            proposed = design_init(reader, name, description, infer=infer)
        return self._saved("Start the design", proposed)

    @operation(tool="design_status", example="kg design status")
    def design_status(self, *, at: At | None = None, limit: Limit = 40, offset: Offset = 0) -> DesignStatus:
        """Whether the design is valid, what it holds, and its errors with file and line."""
        with self._reading(at) as [reader]:
            return design_status(reader, self._window(limit, offset))

    @operation(tool="design_items", example="kg design show")
    def design_show(
        self,
        item: Annotated[str, text("an id, or a kind such as requirement; default: all")] | None = None,
        *,
        at: At | None = None,
        limit: Limit = 40,
        offset: Offset = 0,
    ) -> DeclaredDesign:
        """Read the declared requirements, components, constraints and decisions, with their links."""
        with self._reading(at) as [reader]:
            return declared_design(reader, item, self._window(limit, offset))

    @operation(tool="traceability_status", example="kg trace")
    def trace(
        self,
        requirement: Annotated[str, text("one requirement's id; default: all")] | None = None,
        *,
        base: Base | None = None,
        at: At | None = None,
        limit: Limit = 20,
        offset: Offset = 0,
    ) -> Traceability:
        """Each requirement's components, code, criteria, tests and state, and the coverage figures."""
        with self._comparing(base, at) as change:
            issues = drift_issues(change.after, change, self._run_rule)
            return traceability(change.after, change, issues, requirement, self._window(limit, offset))

    @operation(tool="drift_status", example="kg drift\nkg drift --base v1.0..v2.0")
    def drift(
        self, *, base: Base | None = None, at: At | None = None, limit: Limit = 20, offset: Offset = 0
    ) -> Drift:
        """Where the code has left its design: mappings, dependencies, rules and changed signatures."""
        with self._reading(at) as [reader]:
            if base is None and not design_of(reader).items:  # nothing to judge, so no base is built
                return drift(reader, None, self._run_rule, self._window(limit, offset))
        with self._comparing(base, at) as change:
            return drift(change.after, change, self._run_rule, self._window(limit, offset))

    @operation(tool="review_changes", example="kg review --base main")
    def review(
        self, *, base: Base | None = None, at: At | None = None, limit: Limit = 25, offset: Offset = 0
    ) -> Review:
        """A change's risk, files, public API, new drift and the tests to run."""
        with self._comparing(base, at) as change:
            new_drift = brought_by(change, all_issues(change.after, change, self._run_rule), self._run_rule)
            return review(change, new_drift, self._window(limit, offset))

    @operation(tool="risk_status", example="kg risk")
    def risk(
        self, *, base: Base | None = None, at: At | None = None, limit: Limit = 25, offset: Offset = 0
    ) -> Risk:
        """A change's risk level, with the reasons."""
        with self._comparing(base, at) as change:
            return risk(change, self._window(limit, offset))

    @operation(tool="check_design", example="kg check\nkg check --base main")
    def check(
        self,
        *,
        base: Annotated[str, text("judge only what is new since this revision, as for a pull request")]
        | None = None,
        require_proof: Annotated[
            bool, Meta(description="fail too unless every criterion has passed at this very revision")
        ] = False,
        format: Annotated[
            Literal["text", "json", "sarif", "markdown"], Meta(description="text, json, sarif or markdown")
        ] = "text",
        at: At | None = None,
        limit: Limit = 200,
        offset: Offset = 0,
    ) -> Check:
        """The gate for CI: fails on a missing or invalid design, a coverage gap or blocking drift."""
        with self._reading_or_comparing(base is not None, base, at) as (reader, change):
            window = self._window(limit, offset).shared_by(1 if format in ("text", "json") else 4)
            result = check(reader, change, self._run_rule, window, require_proof=require_proof)
            if format in ("sarif", "markdown"):
                result.report = (
                    sarif(result) if format == "sarif" else markdown(result, component_dependencies(reader))
                )
            return self._bounded(result)

    @operation(
        tool="update_baseline", example="kg baseline\nkg baseline --prune", effect="writes", needs="checkout"
    )
    def baseline(
        self,
        *,
        prune: Annotated[bool, Meta(description="only remove entries that are no longer needed")] = False,
    ) -> Written:
        """Accept today's violations in .kg/baseline.json, so that only new ones fail the check."""
        with self._reading(None) as [reader]:
            proposed = new_baseline(reader, self._run_rule, prune=prune)
        return self._saved("Update the baseline", proposed)

    @operation(tool="scope_status", example="kg scopes")
    def scopes(self, *, at: At | None = None, limit: Limit = 40, offset: Offset = 0) -> Scopes:
        """The project's declared scopes, and the source that is in none."""
        with self._reading(at) as [reader]:
            return scope_status(reader, self._window(limit, offset))

    @operation(tool="convention_status", example="kg conventions")
    def conventions(self, *, at: At | None = None, limit: Limit = 40, offset: Offset = 0) -> Conventions:
        """Oversized modules, long functions, crowded folders and source in no scope."""
        with self._reading(at) as [reader]:
            return convention_status(reader, self._window(limit, offset))

    def _saved(self, title: str, proposed: Written) -> Written:
        """Where writing is off, the files stay proposed."""
        if self._writable:
            new = [file for file in proposed.files if file.content is not None]
            self._save(title, {file.path: file.content or "" for file in new})
            for file in new:
                file.state, file.content = "written", None
        return self._bounded(proposed)

    def _refuse_ignored_design(self) -> None:
        linked = Path(self._location.root, ".kg").is_symlink()  # git cannot say; the write refuses it
        if not linked and self._location.git.ignored([".kg/project.yaml"]):
            raise Refused(
                "Git ignores .kg/, so a design there would not be read. Add `!/.kg/` to .gitignore."
            )

    def _bounded(self, answer: Whole) -> Whole:
        """For a reply that holds a document, which cannot be cut."""
        if size_of(answer) > self._max_reply_bytes:
            raise Refused(f"The reply is over {self._max_reply_bytes:,} bytes. Use the command line.")
        return answer
