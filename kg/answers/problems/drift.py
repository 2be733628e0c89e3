"""Drift as problems. It is worked out when asked for, so it is never stale."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from kg.answers.derived import files_of
from kg.answers.design.baseline import read_baseline
from kg.answers.design.findings import Issue
from kg.answers.problems.identity import placed
from kg.model.graph import REPOSITORY_ID, Edge, file_id
from kg.model.problems import Decisions, Origin, Reported, Sighting, Suppression
from kg.model.revision import BASELINE_PATH
from kg.store.reader import GraphReader, Subgraph

DRIFT, PROVENANCE = Origin("drift", "kg"), "kg drift"


def drift_reports(reader: GraphReader, issues: Sequence[Issue]) -> Iterator[Reported]:
    """Each violation that blocks, as a baseline names them, and each advisory finding once."""
    accepted = read_baseline(reader) if issues else {}
    for issue in issues:
        instances = list({each.name: each for each in reversed(issue.instances)}.values())[::-1]
        for instance in instances if issue.blocking else instances[:1]:
            finding = issue._replace(instances=[instance]).finding(reader)
            site = next((each for each in finding.sites if each.path in files_of(reader)), None)
            detail = f" ({site.detail})" if site and issue.blocking else ""
            is_accepted = issue.blocking and instance.name in accepted.get(issue.group, ())
            yield Reported(
                site.path if site else None,
                site.line if site else None,
                issue.kind,
                f"{finding.message}{detail}. {finding.next_step}",
                "error" if issue.blocking else "note",
                key=finding.id + instance.name * issue.blocking,
                waiver=f"accepted in {BASELINE_PATH}" if is_accepted else None,
            )


def drift_graph(reader: GraphReader, issues: Sequence[Issue]) -> Subgraph:
    by_path = defaultdict(list)
    for each in drift_reports(reader, issues):
        by_path[each.path].append(each)
    decisions = Decisions(map(Suppression.of, reader.nodes_labelled(["Suppression"])))
    sighting = Sighting(DRIFT, reader.revision.id, None, PROVENANCE, True)
    graph = Subgraph([], [])
    for path, found in by_path.items():
        for item in placed(reader, DRIFT, path, found):
            graph.nodes.append(node := sighting.node(item, decisions))
            place = item.about or (file_id(path) if path else REPOSITORY_ID)
            graph.edges.append(Edge("FOUND_IN", node.id, place, "problems", "declared"))
    return graph
