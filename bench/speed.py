"""Times kg beside codegraph on each tree, turn and turn about, and prints a Markdown table.

python bench/speed.py TREE [TREE...] [--runs N] [--kg PATH] [--peer-folder DIR]
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean, median

from tools import Codegraph, Kg, McpClient, install_codegraph, megabytes, milliseconds

QUESTIONS, GOALS, EDITS = 60, 20, 5
# A new function with a body that calls `callee`.
PROBES = {
    ".py": "\n\ndef {name}():\n    {callee}({number})\n",
    ".rs": "\nfn {name}() {{\n    {callee}({number});\n}}\n",
    ".c": "\nvoid {name}(void) {{\n  {callee}({number});\n}}\n",
    ".java": "\nclass {name}Holder {{\n  int {name}({owner} it) {{ it.{callee}(); return {number}; }}\n}}\n",
    ".go": "\nfunc {name}() {{\n\t{callee}({number})\n}}\n",
    **dict.fromkeys((".ts", ".tsx", ".js"), "\nfunction {name}() {{\n  {callee}({number});\n}}\n"),
}
TARGETS = {
    "Cold index, s": "≤ 0.5×",
    "Peak memory, MB": "≤ 500",
    "Index on disk, MB": "≤ 80",
    "CLI, nothing changed, s": "≤ 0.5×",
    "CLI, one body edited, s": "≤ 0.25×",
    "MCP start to first answer, s": "≤ 0.8",
    "MCP edit to a right answer, ms": "≤ 150",
    "MCP callers, ms": "≤ 3",
    "MCP impact to depth 3, median, ms": "≤ 0.5×",
    "MCP impact to depth 3, mean, ms": "≤ 0.5×",
    "MCP task context, ms": "≤ 0.25×",
    "MCP server memory, MB": "≤ 250",
}


def choose(kg, edits=EDITS):
    """A seeded sample of called symbols outside tests whose name alone is enough for either tool."""
    rows = [
        json.loads(line)
        for line in kg.start(["export"], stdout=subprocess.PIPE).communicate()[0].splitlines()
    ]
    symbols = {row["id"]: row["properties"] for row in rows if row["label"] == "Symbol"}
    names = Counter(symbol["name"] for symbol in symbols.values())
    called = sorted({row["target"] for row in rows if row["label"] == "CALLS"})
    usable = [s for s in map(symbols.get, called) if names[s["name"]] == 1 and not s["is_test"]]
    usable = [s for s in usable if s["kind"] in ("function", "method") and s["name"].isidentifier()]
    random.Random(0).shuffle(usable)
    top_level = [s for s in usable if s["qualified_name"] == s["name"] and s["kind"] == "function"]
    top_level += [
        s
        for s in usable
        if s["path"].endswith(".java")
        and s["qualified_name"].count(".") == 1
        and s["signature"].endswith("()")
    ]
    editable = [s for s in top_level if Path(s["path"]).suffix in PROBES]
    goals = [s["doc"] for s in usable if len(s.get("doc", "")) > 30]
    goals += ["fix " + " ".join(re.findall(r"[A-Za-z][a-z]+", s["qualified_name"])) for s in usable]
    return [s["name"] for s in usable[:QUESTIONS]], goals[:GOALS], editable[:edits]


def write_probe(tool, original, symbol, name, number):
    probe = PROBES[Path(symbol["path"]).suffix].format(
        name=name, callee=symbol["name"], owner=symbol["qualified_name"].partition(".")[0], number=number
    )
    (tool.tree / symbol["path"]).write_bytes(original + probe.encode())


def wait_for_caller(client, symbol, name):
    deadline = time.monotonic() + 30
    while name not in client.ask("callers", symbol["name"]) and time.monotonic() < deadline:
        if client.tool.name == "kg":
            sys.exit(f"kg gave a stale answer about {symbol['name']}")
        time.sleep(0.02)


def measure_cli(tools, runs, note):
    for tool in tools:
        note(tool, "Peak memory, MB", tool.peak_megabytes(tool.index))
    for _ in range(runs):
        for tool in tools:
            tool.forget()
            note(tool, "Cold index, s", tool.run(tool.index))
            note(tool, "Index on disk, MB", tool.disk_megabytes())
    for _ in range(2 * runs + 1):
        for tool in tools:
            note(tool, "CLI, nothing changed, s", tool.run(tool.update))


def measure_cli_edits(tools, editable, note):
    for symbol in editable:
        for tool in tools:
            original = (tool.tree / symbol["path"]).read_bytes()
            write_probe(tool, original, symbol, "benchBody" + symbol["name"].strip("_$"), 1)
            tool.run(tool.update)
            write_probe(tool, original, symbol, "benchBody" + symbol["name"].strip("_$"), 22)
            note(tool, "CLI, one body edited, s", tool.run(tool.update))


def measure_mcp(tool, runs, names, goals, editable, note):
    for run in range(runs):
        started = time.perf_counter()
        client = McpClient(tool)
        client.ask("callers", names[0])
        note(tool, "MCP start to first answer, s", time.perf_counter() - started)
        if run < runs - 1:
            client.close()
    for name in names:
        note(tool, "MCP callers, ms", milliseconds(client.ask, "callers", name))
    impacts = [milliseconds(client.ask, "impact", name) for name in names]
    note(tool, "MCP impact to depth 3, median, ms", median(impacts))
    note(tool, "MCP impact to depth 3, mean, ms", mean(impacts))
    for goal in goals:
        note(tool, "MCP task context, ms", milliseconds(client.ask, "context", goal))
    for number, symbol in enumerate(editable):
        write_probe(tool, (tool.tree / symbol["path"]).read_bytes(), symbol, f"benchCaller{number}", 1)
        waited = milliseconds(wait_for_caller, client, symbol, f"benchCaller{number}")
        note(tool, "MCP edit to a right answer, ms", waited)
    note(tool, "MCP server memory, MB", megabytes(client.process.pid))
    client.close()


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trees", nargs="+", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--kg", type=Path, default=Path(sys.executable).with_name("kg"))
    parser.add_argument("--peer-folder", type=Path, default=Path(tempfile.gettempdir(), "kg-bench-peer"))
    arguments = parser.parse_args()
    peer = install_codegraph(arguments.peer_folder.resolve())
    for tree in arguments.trees:
        samples = defaultdict(list)

        def note(tool, measure, value, samples=samples):
            samples[tool.name, measure].append(value)

        with tempfile.TemporaryDirectory() as scratch:
            tools = [Kg(arguments.kg.absolute(), tree, Path(scratch)), Codegraph(peer, tree, Path(scratch))]
            measure_cli(tools, arguments.runs, note)
            names, goals, editable = choose(tools[0])
            measure_cli_edits(tools, editable, note)
            for tool in tools:
                measure_mcp(tool, arguments.runs, names, goals, editable, note)
        print(f"\n| {tree.resolve().name} | kg | codegraph | ratio | target |\n|---|--:|--:|--:|--:|")
        for measure, target in TARGETS.items():
            if samples["kg", measure]:
                ours, theirs = (median(samples[tool.name, measure]) for tool in tools)
                print(
                    f"| {measure} | {figure(ours)} | {figure(theirs)} | {ours / theirs:.2f} | {target} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
