"""Scores answers by whether they have the files that a scenario requires. Recall alone decides."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from kg.answers.replies import Answer
from kg.model.revision import Revision
from kg.model.scenarios import Configuration, Scenario
from kg.model.text import counted, shorten

_MAX_SHOWN = 30  # failures, in the text


class Observation(Struct):
    """What one configuration answered to one scenario."""

    id: str
    files: list[str]  # the first that it gave, best first
    missing: list[str]
    recall: float
    precision: float  # for information: a file that is not required may still be useful
    reciprocal_rank: float
    bytes: int
    milliseconds: float
    error: str | None

    @staticmethod
    def of(
        scenario: Scenario, files: list[str], size: int, milliseconds: float, error: str | None = None
    ) -> "Observation":
        ranks = [rank for rank, path in enumerate(files, 1) if path in scenario.required]
        return Observation(
            scenario.id,
            files,
            [path for path in scenario.required if path not in files],
            len(ranks) / len(scenario.required),
            len(ranks) / max(len(files), 1),
            1 / ranks[0] if ranks else 0,
            size,
            round(milliseconds, 1),
            error,
        )


class EvaluationRun(Struct):
    configuration: Configuration
    revision: Revision  # its id is the hash of the files, and it has the commit
    versions: list[str]
    recall: float  # the mean
    complete: float  # the share of scenarios with every required file
    mean_reciprocal_rank: float
    median_bytes: float
    median_milliseconds: float
    observations: list[Observation]

    @staticmethod
    def of(
        configuration: Configuration, revision: Revision, versions: list[str], seen: list[Observation]
    ) -> "EvaluationRun":
        from statistics import fmean, median

        return EvaluationRun(
            configuration,
            revision,
            versions,
            round(fmean(each.recall for each in seen), 4),
            round(fmean(not each.missing for each in seen), 4),
            round(fmean(each.reciprocal_rank for each in seen), 4),
            median(each.bytes for each in seen),
            round(median(each.milliseconds for each in seen), 1),
            seen,
        )

    def lines(self, role: str) -> Iterator[str]:
        settings = ((name, getattr(self.configuration, name)) for name in Configuration.__struct_fields__)
        yield f"{role}: {','.join(f'{name}={value}' for name, value in settings if value is not None)}"
        yield f"  {self.revision.text()}; {', '.join(self.versions)}"
        yield (
            f"  recall {self.recall:.3f}, complete {self.complete:.3f}, MRR {self.mean_reciprocal_rank:.3f},"
            f" median {self.median_bytes:,.0f} bytes and {self.median_milliseconds:g} ms"
        )


class Evaluation(Answer):
    passed: bool
    failures: list[str]
    below_bar: list[str]  # the scenarios' ids, also where `min_share` allows them
    min_recall: float
    min_share: float
    scenarios_sha256: str
    scenarios: list[Scenario]
    candidate: EvaluationRun
    baseline: EvaluationRun | None

    @property
    def exit_code(self) -> int:
        return int(not self.passed)

    def lines(self) -> Iterator[str]:
        yield f"{counted(len(self.scenarios), 'scenario')}, sha256 {self.scenarios_sha256}"
        yield from self.candidate.lines("Candidate")
        yield from self.baseline.lines("Baseline") if self.baseline else ()
        yield from (f"Failed: {failure}" for failure in self.failures[:_MAX_SHOWN])
        if len(self.failures) > _MAX_SHOWN:
            yield f"… {len(self.failures) - _MAX_SHOWN:,} more: --json has all"
        allowed = f", with {len(self.below_bar):,} below the bar" * bool(self.below_bar)
        yield f"Passed{allowed}." if self.passed else "The gate failed."


def judge(
    scenarios: Sequence[Scenario],
    sha256: str,
    candidate: EvaluationRun,
    baseline: EvaluationRun | None,
    min_recall: float,
    min_share: float,
) -> Evaluation:
    """It fails closed: on any error, on any regression, and where too few scenarios reach the bar."""
    seen = candidate.observations
    earlier = {each.id: each for each in baseline.observations if not each.error} if baseline else {}
    failures = [f"{_name(each)} could not be run: {each.error}" for each in seen if each.error]
    for each in seen:
        if not each.error and (old := earlier.get(each.id)) and each.recall < old.recall:
            lost = ", ".join(path for path in each.missing if path not in old.missing)
            failures.append(
                f"{_name(each)} regressed from {old.recall:.2f} to {each.recall:.2f}, and lost {lost}"
            )
    if baseline and not earlier:
        failures.append(f"the baseline could run no scenario: {baseline.observations[0].error}")
    below = [each for each in seen if each.recall < min_recall]
    if (share := (len(seen) - len(below)) / len(seen)) < min_share:
        failures.append(
            f"{share:.1%} of the scenarios have a recall of {min_recall:g}, and {min_share:.1%} must"
        )
        failures += [
            f"{_name(each)} has a recall of {each.recall:.2f}, and lacks {', '.join(each.missing)}"
            for each in below
            if not each.error
        ]
    return Evaluation(
        candidate.revision,
        not failures,
        failures,
        [each.id for each in below],
        min_recall,
        min_share,
        sha256,
        list(scenarios),
        candidate,
        baseline,
    )


def _name(observation: Observation) -> str:
    return repr(shorten(observation.id, 60))
