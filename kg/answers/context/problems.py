"""The problems that bear on a task."""

from collections.abc import Sequence

from kg.answers.problems.listing import in_order
from kg.answers.problems.replies import ProblemItem
from kg.model.graph import Node
from kg.model.problems import problem_id
from kg.model.text import PROBLEM_ID
from kg.store.reader import GraphReader

_MAX_NAMED = 10


def named_in(reader: GraphReader, goal: str) -> list[Node]:
    ids = list(dict.fromkeys(map(problem_id, PROBLEM_ID.findall(goal))))[:_MAX_NAMED]
    return in_order(reader.nodes(ids).values()) if ids else []


def with_places(reader: GraphReader, goal: str) -> str:
    """A goal that names a problem is about the place where that is."""
    places = [f"{node.path}:{node.line or 1}" for node in named_in(reader, goal) if node.path]
    return " ".join([*places, goal])


def problems_near(reader: GraphReader, named: Sequence[Node], targets: Sequence[Node]) -> list[str]:
    """Those named, the open ones in the targets, and then the current errors elsewhere in their files."""
    around = reader.nodes_in({node.path for node in targets if node.path})
    found = in_order(node for _, node in reader.neighbours([each.id for each in around], "in", ["FOUND_IN"]))
    found = [node for node in found if node.get("state") == "open"]
    inside = [node for target in targets for node in found if _lies_in(node, target)]
    errors = [node for node in found if node.get("current") and node.get("severity") == "error"]
    return list(dict.fromkeys(ProblemItem.of(node).text() for node in (*named, *inside, *errors)))


def _lies_in(problem: Node, target: Node) -> bool:
    first, last = target.start_line or target.line or 0, target.end_line or 0
    return problem.path == target.path and (target.label == "File" or first <= (problem.line or 0) <= last)
