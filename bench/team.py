"""Times the Neo4j store: copies of one repository pushed under as many names, then edits and questions.

NEO4J_JVM=-Xmx2g NEO4J_PAGECACHE=1g .ci/with-neo4j python bench/team.py TREE [--copies 10]
"""

import argparse
import os
import random
import statistics
import subprocess

from kg import Workspace
from tools import KG, scratch_copy, timed


def command(*arguments):
    return timed(subprocess.run, [*KG, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)[0]


def report(what, seconds):
    ordered = sorted(each * 1000 for each in seconds)
    p95 = ordered[round(0.95 * (len(ordered) - 1))]
    print(
        f"{what}: median {statistics.median(ordered):,.0f} ms, p95 {p95:,.0f} ms, most {ordered[-1]:,.0f} ms (n={len(ordered)})",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree")
    parser.add_argument("--copies", type=int, default=10)
    arguments = parser.parse_args()
    with scratch_copy(arguments.tree) as tree:
        urls = [f"{os.environ['KG_TEST_NEO4J']}/{tree.parent.name}/{n}" for n in range(arguments.copies)]
        report(
            "First push to an empty server, with indexing", [command("-C", tree, "push", urls[0], "--source")]
        )
        if rest := [command("-C", tree, "push", url, "--source") for url in urls[1:]]:
            report("First push of each further copy", rest)
        with Workspace.open(tree) as local:
            called = local.cypher(
                "MATCH (s:Symbol {is_test: false})<-[:CALLS]-() RETURN DISTINCT s.id ORDER BY s.id",
                limit=100_000,
            )
        refs = random.Random(1).sample([id.partition(":")[2] for (id,) in called.rows], 200)
        edits = []
        for number, ref in enumerate(refs[:10]):
            with (tree / ref.partition("::")[0]).open("a") as file:
                file.write(f"\ndef added_{number}():\n    return {number}\n")
            edits.append(command("-C", tree, "push", urls[-1], "--source"))
        report("Push of a one-file edit, by the command, with indexing", edits)
        report("Push of no change", [command("-C", tree, "push", urls[-1], "--source") for _ in range(5)])
        with Workspace.open(store=urls[-1]) as remote:
            remote.status()
            report(
                "Impact to depth 3, first time for each symbol",
                [timed(remote.impact, ref)[0] for ref in refs],
            )
            report("Impact to depth 3, again", [timed(remote.impact, ref)[0] for ref in refs])
            report(
                "Context", [timed(remote.context, f"fix {ref.rpartition('::')[2]}")[0] for ref in refs[:30]]
            )
        report("Impact by the command", [command("--store", urls[-1], "impact", ref) for ref in refs[:10]])


if __name__ == "__main__":
    main()
