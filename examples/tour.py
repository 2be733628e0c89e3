"""Indexes a repository and shows what kg says about it. `make run` calls this."""

import os
import shlex
import subprocess
import sys

from kg import KgError, Workspace

MOST_CALLED = """
    MATCH (caller:Symbol)-[:CALLS]->(s:Symbol) WHERE NOT s.is_test AND s.kind IN ["function", "method"]
    RETURN s.path + "::" + s.qualified_name AS symbol, count(DISTINCT caller.path) AS files
    ORDER BY files DESC, symbol LIMIT 5
"""


def show(folder, *arguments):
    print(f"\n$ kg {shlex.join(arguments)}", flush=True)
    if code := subprocess.run([sys.executable, "-P", "-m", "kg", "-C", folder, *arguments]).returncode:
        sys.exit(code)


def main(folder):
    show(folder, "index")
    show(folder, "status", "--limit", "3")
    show(folder, "cypher", " ".join(MOST_CALLED.split()))
    with Workspace.open(folder) as workspace:
        for symbol, _ in workspace.cypher(MOST_CALLED).rows[:1]:
            try:
                found = workspace.source(symbol)
            except KgError:  # a function and a type of one name
                break
            show(folder, "callers", symbol, "--limit", "5")
            show(folder, "impact", symbol, "--limit", "5")
            show(folder, "context", f"change {found.symbol.name}", "--budget", "1000")
    show(folder, "drift", "--limit", "3")
    print(f"\nNext: {os.path.join(os.path.dirname(sys.executable), 'kg')} -C {shlex.quote(folder)} --help")


if __name__ == "__main__":
    main(os.path.expanduser(sys.argv[1]))
