"""The processor time that `kg mcp` takes to start and to answer, which a busy machine disturbs little.

python bench/mcp_cpu.py TREE SYMBOL [--runs N] [--kg PATH]
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil

from tools import Kg, McpClient

CALLS = 1000
MEASURES = ("Start to handshake", "Start to first answer", "A call for callers", "A ping: the library alone")


def measure(tool, symbol):
    client = McpClient(tool)
    process = psutil.Process(client.process.pid)

    def used():
        return sum(process.cpu_times()[:2]) * 1000

    def each(action):
        before = used()
        for _ in range(CALLS):
            action()
        return (used() - before) / CALLS

    handshake = used()
    client.ask("callers", symbol)
    first = used()
    time.sleep(2)  # the server now starts to follow change events
    figures = handshake, first, each(lambda: client.ask("callers", symbol)), each(client.ping)
    client.close()
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("symbol")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--kg", type=Path, default=Path(sys.executable).with_name("kg"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        tool = Kg(arguments.kg.absolute(), arguments.tree, Path(scratch))
        for _ in range(2):  # files that were just copied are read again, since their times prove nothing
            tool.run(tool.index)
        runs = [measure(tool, arguments.symbol) for _ in range(arguments.runs)]
    for name, figures in zip(MEASURES, zip(*runs, strict=True), strict=True):
        print(f"{name}: {median(figures):.2f} ms")


if __name__ == "__main__":
    main()
