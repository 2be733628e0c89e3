"""Asks a user's scenarios, or reads what an earlier run of them gave."""

import sys
import time
from collections.abc import Callable, Collection
from typing import Any

import msgspec

from kg.answers.evaluation import Evaluation, EvaluationRun, Observation
from kg.answers.replies import Answer, size_of
from kg.ingest.scenarios import read_input
from kg.model.errors import BadInput, Cancelled, KgError
from kg.model.revision import Progress, Revision
from kg.model.scenarios import Configuration, Scenario


def run_scenarios(
    scenarios: list[Scenario],
    configuration: Configuration,
    revision: Revision,
    paths: Collection[str],
    perform: Callable[[str, dict[str, Any]], Answer],
    progress: Progress,
    version: str,
) -> EvaluationRun:
    """`paths` are the files of `revision`."""
    seen: list[Observation] = []
    for scenario in scenarios:
        progress("Evaluating", len(seen), len(scenarios))
        started, files, size, error = time.perf_counter(), [], 0, None
        try:
            if absent := [path for path in scenario.required if path not in paths]:
                raise BadInput(f"it requires {absent[0]}, and there is no such file")
            answer = perform(configuration.question, _arguments(scenario, configuration))
            files, size = _paths_in(answer)[: configuration.top], size_of(answer)
            if answer.revision.id != revision.id:
                error = "the files changed during the run"
        except Cancelled:
            raise
        except KgError as failure:
            error = failure.message
        seen.append(Observation.of(scenario, files, size, (time.perf_counter() - started) * 1000, error))
    return EvaluationRun.of(
        configuration, revision, [f"kg {version}", f"Python {sys.version.split()[0]}"], seen
    )


def saved_run(path: str, scenarios: list[Scenario]) -> EvaluationRun:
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


def _arguments(scenario: Scenario, configuration: Configuration) -> dict[str, Any]:
    arguments: dict[str, Any] = {"at": configuration.at}
    if configuration.question == "ask":
        arguments |= {"question": scenario.goal, "limit": configuration.top}
    else:
        arguments |= {"goal": scenario.goal, "budget": configuration.budget, "scope": configuration.scope}
    if configuration.question != "context":
        arguments["intent"] = scenario.intent
    return arguments


def _paths_in(answer: Any) -> list[str]:
    cited = (
        answer.files
        if hasattr(answer, "files")
        else [one for claim in answer.claims for one in claim.citations]
    )
    return list(dict.fromkeys(each.path for each in cited if each.path))
