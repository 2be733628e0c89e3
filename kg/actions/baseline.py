"""Proposes the baseline."""

from kg.actions.files import Written, proposal
from kg.answers.design.baseline import accept, baseline_text, read_baseline
from kg.answers.design.gate import all_issues
from kg.answers.design.rules import RunCypher
from kg.answers.design.trace import design_state
from kg.model.errors import Refused
from kg.model.revision import BASELINE_PATH
from kg.model.text import counted
from kg.store.reader import GraphReader


def new_baseline(reader: GraphReader, run_cypher: RunCypher, *, prune: bool) -> Written:
    issues = all_issues(reader, None, run_cypher)
    if (state := design_state(reader)) != "valid" or any(issue.kind == "broken-rule" for issue in issues):
        # What such a design hides would drop out of the baseline.
        raise Refused(
            f"The design is {state}." if state != "valid" else "A rule cannot be checked. See `kg check`."
        )
    accepted = accept(issues)
    if prune:
        earlier = read_baseline(reader)
        accepted = {
            group: kept for group, names in accepted.items() if (kept := names & earlier.get(group, set()))
        }
    file = proposal(reader.revision.root, BASELINE_PATH, baseline_text(accepted), replace=True)
    return Written(
        reader.revision,
        [file],
        f"It accepts {counted(sum(map(len, accepted.values())), 'violation')}. Commit it.",
    )
