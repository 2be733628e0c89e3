"""Runs a user's scenarios, as a gate on recall."""

from typing import Annotated

from msgspec import Meta

from kg import __version__
from kg.actions.evaluation import run_scenarios, saved_run
from kg.answers.derived import files_of
from kg.answers.design.scopes import files_in_scopes
from kg.answers.evaluation import Evaluation, EvaluationRun, judge
from kg.ingest.scenarios import read_configuration, read_scenarios, scenarios_hash
from kg.model.errors import BadInput
from kg.model.operation import operation
from kg.model.scenarios import Configuration, Scenario
from kg.workspace.arguments import text
from kg.workspace.revisions import Revisions

_SETTINGS = "settings, as in top=5,budget=2000,question=context,scope=web,at=HEAD"


class EvaluationQuestions(Revisions):
    # It reads files by a path of this machine, so no client of a server may ask it.
    @operation(
        tool=None,
        operator=True,
        example="kg eval FILE --config top=5\nkg eval FILE --baseline last-release.json",
    )
    def eval(
        self,
        scenarios: Annotated[str, text("a YAML, JSON or JSON-lines file of goal, intent and required paths")],
        *,
        config: Annotated[list[str], Meta(description=_SETTINGS, max_length=20)] | None = None,
        baseline: Annotated[str, text("other settings, or a report that --json printed")] | None = None,
        min_recall: Annotated[
            float, Meta(description="the recall that a scenario must reach", ge=0, le=1)
        ] = 1.0,
        min_share: Annotated[float, Meta(description="the share that must reach it", ge=0, le=1)] = 1.0,
    ) -> Evaluation:
        """Check that answers have the files that your scenarios require, and that none regresses."""
        wanted = read_scenarios(scenarios)
        sha256, configuration = scenarios_hash(wanted), read_configuration(",".join(config or ()))
        if baseline is None:
            earlier = None
        elif "=" in baseline.partition("/")[0] or baseline == "default":
            earlier = self._run(wanted, read_configuration(baseline))
        else:
            earlier = saved_run(baseline, wanted)
        return judge(wanted, sha256, self._run(wanted, configuration), earlier, min_recall, min_share)

    def _run(self, scenarios: list[Scenario], configuration: Configuration) -> EvaluationRun:
        if configuration.question == "ask" and (configuration.budget or configuration.scope):
            raise BadInput("With question=ask, a configuration takes no budget and no scope.")
        with self._reading(configuration.at) as [reader]:
            revision, paths = reader.revision, set(files_of(reader))
            files_in_scopes(reader, configuration.scope)
        return run_scenarios(
            scenarios, configuration, revision, paths, self.perform, self._progress, __version__
        )
