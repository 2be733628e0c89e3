"""Running a project's checks and stages, and taking in results from elsewhere."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from kg.answers.proof.runs import EvidenceDetails, Quality, Recorded, Verification
from kg.answers.proof.status import proof_counts
from kg.model.caller import called_by, caller
from kg.model.errors import BadInput, NotFound, Refused
from kg.model.evidence import QUICK_POLICY, Evidence, Stage
from kg.model.operation import operation
from kg.model.revision import Digests
from kg.workspace.arguments import Base, Limit, Offset, text
from kg.workspace.proof import ProofQuestions
from kg.workspace.trust import TrustOperations

if TYPE_CHECKING:
    from kg.actions.verification.checks import Check
    from kg.actions.verification.discovery import Project
    from kg.actions.verification.running import Ran
    from kg.store.reader import GraphReader

Names = Annotated[list[str], Meta(description="ids, tools or dimensions; default: all", max_length=200)]
Name = Annotated[str, Meta(description="who ran it, such as a CI job", min_length=1, max_length=200)]
Timeout = Annotated[int, Meta(description="seconds for each; default: 3600, or its own", ge=1, le=86_400)]
_IMPORTED = "junit"
_NONE_DECLARED = "No manifest declares {}. Name yours in .kg/executors.yaml."


class VerificationOperations(ProofQuestions, TrustOperations):
    @operation(tool="verify_project", example="kg verify\nkg verify --full", effect="runs", slow=True)
    def verify(
        self,
        checks: Names | None = None,
        *,
        full: Annotated[bool, Meta(description="every test and declared linter")] = False,
        dry_run: Annotated[bool, Meta(description="only show what would run")] = False,
        base: Base | None = None,
        timeout: Timeout | None = None,
        limit: Limit = 20,
    ) -> Verification:
        """Run the project's own checks and record evidence. By default, the tests that the change reaches."""
        chosen, notes = self._checks_for(checks or [], full=full, base=base)
        if dry_run:
            return self._shown(chosen, notes, limit, 0)
        policy = "verify/full" if full else QUICK_POLICY + f"/{base}" * bool(base)
        ran = self._run_checks(chosen, policy, timeout=timeout)
        return self._verification(ran, notes, limit)

    @operation(tool="verification_executor_status", example="kg stages", needs="checkout")
    def stages(self, *, limit: Limit = 40, offset: Offset = 0) -> Verification:
        """The project's property, mutation, fuzz and canary stages, and whether each can run."""
        found = [each for each in self._project().checks() if each.is_stage]
        return self._shown(found, [] if found else [_NONE_DECLARED.format("a stage")], limit, offset)

    @operation(tool="verification_execute_stages", example="kg stages run fuzz", effect="runs", slow=True)
    def stages_run(
        self,
        stages: Names | None = None,
        *,
        fuzz_seconds: Annotated[int, Meta(description="for each fuzz target", ge=1, le=3000)] = 10,
        timeout: Timeout | None = None,
        limit: Limit = 20,
    ) -> Verification:
        """Run property, mutation, fuzz and canary stages, and record evidence."""
        from kg.actions.verification.checks import named

        chosen = named(self._stage_checks(fuzz_seconds), stages or [])
        notes = [] if chosen else [_NONE_DECLARED.format("a stage")]
        return self._verification(self._run_checks(chosen, "stages", timeout=timeout), notes, limit)

    @operation(
        tool="verification_stage_submit",
        example="kg stages submit runtime_canary pass staging HEAD --summary 'no errors in 30 minutes'",
        effect="records",
    )
    def stages_submit(
        self,
        stage: Annotated[Stage, Meta(description="property, mutation, fuzz or runtime_canary")],
        result: Annotated[
            Literal["pass", "fail", "inconclusive"], Meta(description="pass, fail or inconclusive")
        ],
        producer: Name,
        revision: Annotated[str, text("the commit or revision id that it ran on")],
        *,
        summary: Annotated[str, text("what it found")] = "",
    ) -> Recorded:
        """Record a stage that an outside system ran. A pass counts only from a person."""
        from kg.actions.verification import importing, ledger

        with self._pinned(revision) as (reader, digests):
            evidence = importing.brought("stage", stage, producer, stage, result, summary, reader, digests)
            ledger.keep(self._records, [evidence])
        return self._recorded(evidence, revision, [], 1)

    @operation(tool=None, example="kg evidence import FILE", effect="records", operator=True)
    def evidence_import(
        self,
        reports: Annotated[
            list[Annotated[str, Meta(max_length=4096)]],
            Meta(description="JUnit XML files, or folders of them", min_length=1, max_length=50_000),
        ],
        *,
        producer: Name | None = None,
        check: Annotated[str, Meta(description="the check's id", min_length=1, max_length=200)] = _IMPORTED,
        ran_in: Annotated[str, text("the folder where the tests ran, if two projects share names")]
        | None = None,
        at: Annotated[str, text("the commit that they ran on; default: the work tree")] | None = None,
        full: Annotated[bool, Meta(description="it is a whole run, though some tests are absent")] = False,
        limit: Limit = 10,
    ) -> Recorded:
        """Record the results in JUnit XML reports as evidence."""
        from kg.actions.verification import importing
        from kg.actions.verification.checks import prefix_of
        from kg.actions.verification.discovery import Project
        from kg.actions.verification.judging import Tested, keep_check
        from kg.repo.commits import uncommitted_deletions

        if any("\0" in each for each in (*reports, ran_in or "")):
            raise BadInput("A path holds a NUL character.")
        paths = [os.path.realpath(os.path.join(self._location.start, each)) for each in reports]
        read = importing.read_reports(paths)
        prefix = ran_in and prefix_of(os.path.relpath(os.path.join(self._location.start, ran_in), self.root))
        with self._pinned(at) as (reader, digests):
            if prefix and not any(path.startswith(prefix) for path in reader.files()):
                raise BadInput(f"There is no folder {ran_in!r} in the repository.")
            if reader.revision.origin == "worktree":
                deleted = uncommitted_deletions(self._location.git)
                importing.refuse_outdated(
                    self.root, importing.inputs(self._location.git, reader), deleted, read
                )
            tested = Tested(
                reader, self.root, prefix, [case for each in read.values() for case in each.cases]
            )
            source = producer or importing.producer_of(self.root, paths)
            evidence = importing.brought("check", check, source, "test", *tested.verdict(), reader, digests)
            declared = [] if check == _IMPORTED else Project(self.root, reader.files()).checks()
            own = next((each for each in declared if each.id == check), None)
            if left_out := [] if full else tested.left_out(own):
                evidence = replace(evidence, depth="quick")
            evidence, _ = keep_check(self._records, evidence, tested, list(tested.complaints()), "")
        return self._recorded(evidence, at, tested.unmatched, limit, importing.partial_notes(check, left_out))

    @operation(tool="evidence_details", example="kg evidence show ID", needs="checkout")
    def evidence_show(
        self, id: Annotated[str, text("an evidence id")], *, limit: Limit = 50, offset: Offset = 0
    ) -> EvidenceDetails:
        """One piece of evidence of any revision, with each test's result, the findings and the output."""
        from kg.actions.verification.replies import details

        with self._reading(None) as [reader]:
            evidence = self._records.get(Evidence, "EV-" + id.strip().lower().removeprefix("ev-"))
            if evidence is None:
                raise NotFound(f"There is no evidence {id[:80]!r}. `kg evidence` lists what counts.")
            return details(reader, self._records, evidence, self._window(limit, offset))

    @operation(tool="language_quality_status", example="kg quality", needs="checkout")
    def quality(self, *, limit: Limit = 30, offset: Offset = 0) -> Quality:
        """For each language, which kinds of check are declared, only available, or missing."""
        from kg.actions.verification.quality import matrix

        rows = list(matrix(self._project()))
        with self._reading(None) as [reader]:
            return Quality(reader.revision, self._window(limit, offset).cut(rows))

    @operation(tool="language_quality_run", example="kg quality run ruff", effect="runs", slow=True)
    def quality_run(
        self,
        provider: Annotated[str, text("a declared tool, or a dimension such as lint")],
        *,
        timeout: Timeout | None = None,
        limit: Limit = 40,
    ) -> Verification:
        """Run a tool that the project declares and that only checks, and record evidence."""
        from kg.actions.verification.checks import named

        chosen = named(self._project().checks(), [provider])
        for each in chosen:
            if each.is_stage or not each.check_only:
                command = "stages run" if each.is_stage else "verify"
                raise Refused(f"{each.id} is not known to only check. Run it with `kg {command} {each.id}`.")
        return self._verification(self._run_checks(chosen, "quality", timeout=timeout), [], limit)

    def _project(self) -> "Project":
        from kg.actions.verification.discovery import Project

        with self._reading_unscreened(None) as [reader]:
            return Project(self._location.root, reader.files())

    def _checks_for(
        self, names: Sequence[str], *, full: bool, base: str | None
    ) -> tuple[list["Check"], list[str]]:
        """What a quick or full run consists of, and notes on that."""
        from kg.actions.verification.checks import named
        from kg.actions.verification.quick import quick_checks
        from kg.answers.change.targets import targets_changed

        if base and ".." in base:
            raise BadInput("Checks run on the work tree, so `base` is one revision and no range.")
        chosen = named([each for each in self._project().checks() if not each.is_stage], names)
        if not (full or names):
            chosen = [each for each in chosen if each.dimension == "test" or each.builds]
        if not any(each.dimension == "test" for each in chosen):
            return chosen, [] if names else [_NONE_DECLARED.format("tests")]
        if full:
            return chosen, []
        # Tests that a model may not read must run all the same.
        with called_by(caller()._replace(is_model=False)), self._comparing(base, None) as change:
            chosen, why_all = quick_checks(chosen, targets_changed(change))
        return chosen, [f"Every test is selected: {why_all}."] * bool(why_all)

    def _stage_checks(self, fuzz_seconds: int) -> list["Check"]:
        from kg.actions.verification.discovery import Project
        from kg.actions.verification.quick import narrowed

        with self._reading_unscreened(None) as [reader]:
            files = reader.files()
            return [
                replace(narrowed(each, reader, [files[path] for path in each.only]) or each, depth="full")
                for each in Project(self._location.root, files).checks(fuzz_seconds)
                if each.is_stage
            ]

    def _run_checks(self, checks: Sequence["Check"], policy: str, *, timeout: int | None) -> list["Ran"]:
        """Asks for all approvals at once. Other questions are answered while a program runs."""
        from kg.actions.verification.running import Ran, run_check

        installed = [each for each in checks if each.installed]
        given = self._permit([each.command for each in installed])
        permits = {each.id: permit for each, permit in zip(installed, given, strict=True)}
        ran = []
        for done, each in enumerate(checks):
            self._progress(f"Running {each.id}", done, len(checks))
            check = replace(each, timeout=timeout or each.timeout)
            ran.append(
                run_check(check, permits[each.id], self._pinned, self._records, policy)
                if each.installed
                else Ran(check, None, "its program is not installed")
            )
        return ran

    @contextmanager
    def _pinned(self, at: str | None = None) -> Iterator[tuple["GraphReader", Digests]]:
        """A revision in full, with what new evidence names it by."""
        with self._lock:
            while True:
                digests = self._exact(at)[1]
                with self._reading_unscreened(at) as [reader]:
                    if reader.revision.id == digests.id:
                        yield reader, digests
                        return

    def _shown(self, checks: Sequence["Check"], notes: list[str], limit: int, offset: int) -> Verification:
        from kg.actions.verification.replies import shown

        def state(check: "Check") -> str:
            is_ready = check.installed and self._is_permitted(check.command)
            return "ready" if is_ready else "needs_approval" if check.installed else "unavailable"

        with self._reading(None) as [reader]:
            return shown(reader, checks, state, notes, self._window(limit, offset))

    def _verification(self, ran: Sequence["Ran"], notes: list[str], limit: int) -> Verification:
        from kg.actions.verification.replies import verification

        with self._reading(None) as [reader]:
            return verification(reader, ran, notes, self._window(limit, 0))

    def _recorded(
        self, evidence: Evidence, at: str | None, unmatched: list[str], limit: int, notes: Sequence[str] = ()
    ) -> Recorded:
        from kg.actions.verification.replies import item_of

        notes = list(notes)
        if (evidence.basis, evidence.result) == ("claim", "pass"):
            notes.append("A client's word that a stage passed is kept, and does not count as a pass.")
        with self._reading(at, None) as [reader, present]:
            if present.revision.id != evidence.group:
                notes.append(f"The work tree is another revision. Ask with --at {at or evidence.group}.")
            page = self._window(limit, 0).page(unmatched, lambda each: each[:300])
            return Recorded(reader.revision, item_of(evidence, reader), page, proof_counts(reader), notes)
