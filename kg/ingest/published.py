"""The packages under which other repositories import this one's files."""

from collections import defaultdict

from kg.ingest.syntax.resolve.evaluator import Evaluator
from kg.ingest.syntax.resolve.program import Program
from kg.ingest.view import View
from kg.model.graph import package_id
from kg.model.testfiles import is_test_path


def published_packages(view: View) -> dict[str, list[str]]:
    """The id that each has where it is external, with its files."""
    evaluator, found = Evaluator(Program(view)), defaultdict(list)
    for path in sorted(view.paths):
        if view.is_source(path) and not is_test_path(path):
            rules = evaluator.rules(path)
            if name := rules.published_as(path):
                found[package_id(rules.ECOSYSTEM, name)].append(path)
    return found
