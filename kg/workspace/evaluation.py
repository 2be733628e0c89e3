"""Runs a user's scenarios, as a gate on recall."""

import sys
import time
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from kg.answers.derived import files_of
from kg.answers.design.scopes import files_in_scopes
from kg.answers.evaluation import Evaluation, EvaluationRun, Observation, judge
from kg.answers.replies import size_of
from kg.ingest.scenarios import read_configuration, read_input, read_scenarios, scenarios_hash
from kg.model.errors import BadInput, Cancelled, KgError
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
        min_recall: Annotated[float, Meta(description="the bar for a scenario", ge=0, le=1)] = 1.0,
        min_share: Annotated[float, Meta(description="of scenarios that must reach it", ge=0, le=1)] = 1.0,
    ) -> Evaluation:
        """Check that answers have the files that your scenarios require, and that none regresses."""
        wanted = read_scenarios(scenarios)
        sha256, configuration = scenarios_hash(wanted), read_configuration(",".join(config or ()))
        if baseline is None:
            earlier = None
        elif "=" in baseline.partition("/")[0] or baseline == "default":
            earlier = self._run(wanted, read_configuration(baseline))
        else:
            earlier = _saved_run(baseline, wanted)
        return judge(wanted, sha256, self._run(wanted, configuration), earlier, min_recall, min_share)

    def _run(self, scenarios: list[Scenario], configuration: Configuration) -> EvaluationRun:
        from kg import __version__

        if configuration.question == "ask" and (configuration.budget or configuration.scope):
            raise BadInput("With question=ask, a configuration takes no budget and no scope.")
        with self._reading(configuration.at) as [reader]:
            revision, paths = reader.revision, set(files_of(reader))
            files_in_scopes(reader, configuration.scope)
        seen: list[Observation] = []
        for scenario in scenarios:
            self._progress("Evaluating", len(seen), len(scenarios))
            started, files, size, error = time.perf_counter(), [], 0, None
            try:
                if absent := [path for path in scenario.required if path not in paths]:
                    raise BadInput(f"it requires {absent[0]}, and there is no such file")
                answer = self._answer(scenario, configuration)
                files, size = _paths_in(answer)[: configuration.top], size_of(answer)
                if answer.revision.id != revision.id:
                    error = "the files changed during the run"
            except Cancelled:
                raise
            except KgError as failure:
                error = failure.message
            seen.append(Observation.of(scenario, files, size, (time.perf_counter() - started) * 1000, error))
        versions = [f"kg {__version__}", f"Python {sys.version.split()[0]}"]
        return EvaluationRun.of(configuration, revision, versions, seen)

    def _answer(self, scenario: Scenario, configuration: Configuration) -> Any:
        arguments: dict[str, Any] = {"at": configuration.at}
        if configuration.question == "ask":
            arguments |= {"question": scenario.goal, "limit": configuration.top}
        else:
            arguments |= {"goal": scenario.goal, "budget": configuration.budget, "scope": configuration.scope}
        if configuration.question != "context":
            arguments["intent"] = scenario.intent
        return self.perform(configuration.question, arguments)


def _paths_in(answer: Any) -> list[str]:
    cited = (
        answer.files
        if hasattr(answer, "files")
        else [one for claim in answer.claims for one in claim.citations]
    )
    return list(dict.fromkeys(each.path for each in cited if each.path))


def _saved_run(path: str, scenarios: list[Scenario]) -> EvaluationRun:
    """Scenarios may have been added since. One that was changed has no baseline."""
    try:
        report = msgspec.json.decode(read_input(path), type=Evaluation)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not a report of `kg eval --json`: {error}.") from None
    before = {each.id: each for each in report.scenarios}
    same, run = {each.id for each in scenarios if before.get(each.id) == each}, report.candidate
    if not (seen := [each for each in run.observations if each.id in same]):
        raise BadInput(f"{path} has none of these scenarios, so it cannot be their baseline.")
    return EvaluationRun.of(run.configuration, run.revision, run.versions, seen)
