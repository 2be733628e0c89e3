"""Times text search beside ripgrep on a tree, turn and turn about, and prints a Markdown table.

python bench/search.py TREE [--runs N] [--kg PATH] [--rg PATH]

Both must find the same number of lines. The default patterns suit Django.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from tools import Kg, McpClient, timed

SEARCHES = [
    ("get_queryset", {}),
    ("select_for_update(", {}),
    ("no such text anywhere", {}),
    ("csrf", {"ignore_case": True}),
    ("Paginator", {"word": True}),
    (r"def \w+_cache\(", {"regex": True}),
    (r"^class \w+\(.*Mixin", {"regex": True}),
    (r"\w+Warning\(", {"regex": True}),
]


def measure(kg, server, rg, pattern, options, runs):
    flags = [f"--{name.replace('_', '-')}" for name in options]
    # The same files as kg reads, and its ASCII classes.
    ripgrep = [rg, "--no-config", "-n", "--hidden", "-g", "!.git", "--max-filesize", "2M", "--no-unicode"]
    ripgrep += [flag.replace("--word", "-w") for flag in flags if flag != "--regex"]
    ripgrep += ["-F"] * ("regex" not in options) + ["--", pattern, "."]
    ways = {
        "rg": lambda: subprocess.run(ripgrep, cwd=kg.tree, capture_output=True).stdout.count(b"\n"),
        "cli": lambda: json.loads(
            kg.start(["grep", "--json", *flags, "--", pattern], stdout=subprocess.PIPE).communicate()[0]
        )["hits"]["total"],
        "mcp": lambda: total_in(
            server.call("more_tools", {"name": "search_code", "arguments": {"pattern": pattern, **options}})
        ),
    }
    rounds = [{name: timed(way) for name, way in ways.items()} for _ in range(runs + 1)]
    lines = {name: found for name, (_, found) in rounds[-1].items()}
    if len(set(lines.values())) > 1:
        print(f"{pattern}: the counts differ: {lines}", file=sys.stderr)
    rg_ms, cli, mcp = (median(1000 * each[name][0] for each in rounds[1:]) for name in ways)
    first = 1000 * rounds[0]["mcp"][0]
    return (
        f"| `{' '.join([pattern, *flags])}` | {lines['cli']:,} | {rg_ms:.0f} | {mcp:.0f} ({mcp / rg_ms:.2f}×)"
        f" | {first:.0f} | {cli:.0f} ({cli / rg_ms:.1f}×) |"
    ), len(set(lines.values())) == 1


def total_in(reply):
    found = re.match(r"Matches in .*? \(([\d,]+)\):", reply)
    return int(found[1].replace(",", "")) if found else 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--kg", default=shutil.which("kg"))
    parser.add_argument("--rg", default=shutil.which("rg"))
    arguments = parser.parse_args()
    if not (arguments.kg and arguments.rg):
        sys.exit("This needs kg and ripgrep on PATH, or --kg and --rg.")
    with tempfile.TemporaryDirectory() as scratch:
        kg = Kg(arguments.kg, arguments.tree, Path(scratch))
        kg.run(["index"])
        print(
            f"`kg status`, which is start-up and the check for changes: {median(kg.run(['status']) for _ in range(5)) * 1000:.0f} ms\n"
        )
        server = McpClient(kg)
        print(
            "| Search | Lines | ripgrep, ms | MCP, ms | MCP, first time, ms | CLI, ms |\n|---|---|---|---|---|---|"
        )
        agreed = True
        for pattern, options in SEARCHES:
            row, same = measure(kg, server, arguments.rg, pattern, options, arguments.runs)
            agreed &= same
            print(row, flush=True)
        server.close()
    sys.exit(not agreed)


if __name__ == "__main__":
    main()
