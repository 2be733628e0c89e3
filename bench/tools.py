"""What the scripts share: how each tool is run, asked and timed, so that both are treated alike."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

CODEGRAPH_VERSION = "1.6.1"
KG = [sys.executable, "-P", "-m", "kg"]


def timed(work, *arguments, **named):
    """Its seconds, and its result."""
    started = time.perf_counter()
    result = work(*arguments, **named)
    return time.perf_counter() - started, result


def milliseconds(work, *arguments):
    return timed(work, *arguments)[0] * 1000


def git(tree, *arguments):
    """Its output. A commit needs none of the user's settings."""
    settings = ("user.name=bench", "user.email=bench@example.invalid", "commit.gpgsign=false", "gc.auto=0")
    command = ["git", *(word for each in settings for word in ("-c", each)), *arguments]
    return subprocess.run(command, cwd=tree, check=True, stdout=subprocess.PIPE, text=True).stdout


@contextmanager
def scratch_copy(source):
    """A copy of a tree to edit. From here on, kg keeps its state beside that."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["KG_HOME"] = f"{scratch}/state"
        yield shutil.copytree(source, Path(scratch, "tree"), symlinks=True)


@contextmanager
def serving(tree):
    """The process of a `kg serve`, and what it announced."""
    with subprocess.Popen(
        [*KG, "-C", tree, "serve", "--port", "0", "--json"], stdout=subprocess.PIPE
    ) as process:
        try:
            yield process, json.loads(process.stdout.readline())
        finally:
            process.terminate()


class Tool:
    """A tool with its own copy of a tree, and its own home folder."""

    def __init__(self, binary, source, scratch):
        self.binary = str(binary)
        self.tree, self.home = scratch / self.name / "tree", scratch / self.name / "home"
        shutil.copytree(source, self.tree, symlinks=True)
        self.home.mkdir()
        self.environment = {
            k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "KG_", "XDG_"))
        }
        self.environment |= {"HOME": str(self.home), **self.settings}

    def start(self, arguments, **streams):
        return subprocess.Popen([self.binary, *arguments], cwd=self.tree, env=self.environment, **streams)

    def run(self, arguments):
        """Seconds from start to exit."""
        started = time.perf_counter()
        process = self.start(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        output = process.communicate()[0]
        if process.returncode:
            sys.exit(f"{self.name} {arguments} failed: {output.decode()}")
        return time.perf_counter() - started

    def peak_megabytes(self, arguments):
        """Sampled in a run of its own, because sampling takes processor time."""
        process = self.start(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        peak = 0
        while process.poll() is None:
            peak = max(peak, megabytes(process.pid))
            time.sleep(0.01)
        return peak

    def forget(self):
        shutil.rmtree(self.state, ignore_errors=True)

    def disk_megabytes(self):
        return sum(path.stat().st_size for path in self.state.rglob("*") if path.is_file()) / 1e6


class Kg(Tool):
    name, settings = "kg", {}
    index = update = ("index",)
    serve = ("mcp",)

    @property
    def state(self):
        return self.home / ".local" if sys.platform == "linux" else self.home / "Library"

    def question(self, kind, text):
        return {
            "callers": ("find_callers", {"symbol": text}),
            "impact": ("impact_analysis", {"target": text, "depth": 3}),
            "context": ("agent_context", {"goal": text}),
        }[kind]


class Codegraph(Tool):
    name = "codegraph"
    settings = {
        **dict.fromkeys(("DO_NOT_TRACK", "CODEGRAPH_NO_UPDATE_CHECK", "CODEGRAPH_NO_DOWNLOAD"), "1"),
        **dict.fromkeys(("CODEGRAPH_NO_INSTALL_REFRESH", "CODEGRAPH_NO_DAEMON"), "1"),
        "CODEGRAPH_TELEMETRY": "0",
        "CODEGRAPH_MCP_TOOLS": "explore,search,callers,impact",
    }
    index, update, serve = ("init", "-y", "."), ("sync", "."), ("serve", "--mcp", "--path", ".")

    @property
    def state(self):
        return self.tree / ".codegraph"

    def question(self, kind, text):
        return {
            "callers": ("codegraph_callers", {"symbol": text}),
            "impact": ("codegraph_impact", {"symbol": text, "depth": 3}),
            "context": ("codegraph_explore", {"query": text}),
        }[kind]


def install_codegraph(folder: Path) -> Path:
    pattern = "node_modules/@colbymchenry/codegraph-*/bin/codegraph"
    if not any(folder.glob(pattern)):
        package = f"@colbymchenry/codegraph@{CODEGRAPH_VERSION}"
        subprocess.run(["npm", "install", "--ignore-scripts", "--prefix", folder, package], check=True)
    return next(folder.glob(pattern))


def megabytes(pid):
    """The resident memory of a process and all that it started."""
    try:
        process = psutil.Process(pid)
        return sum(each.memory_info().rss for each in (process, *process.children(recursive=True))) / 1e6
    except psutil.Error:
        return 0


class McpClient:
    """Bare JSON-RPC, so that the client's own cost hides no difference between servers."""

    def __init__(self, tool):
        self.tool, self._next = tool, 0
        self.process = tool.start(
            tool.serve, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        client = {"name": "bench", "version": "1"}
        self.request(
            "initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        )
        self._send({"method": "notifications/initialized"})

    def ask(self, kind, text):
        return self.call(*self.tool.question(kind, text))

    def call(self, name, arguments):
        result = self.request("tools/call", {"name": name, "arguments": arguments})
        if result.get("isError"):
            sys.exit(f"{self.tool.name} could not answer {name} {arguments}: {result}")
        return result.get("structuredContent") or result["content"][0]["text"]

    def ping(self):
        self.request("ping", {})

    def close(self):
        self.process.stdin.close()
        watchdog = threading.Timer(5, self.process.kill)
        watchdog.start()
        self.process.wait()
        watchdog.cancel()

    def _send(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method, parameters):
        self._next += 1
        self._send({"id": self._next, "method": method, "params": parameters})
        while (reply := json.loads(self.process.stdout.readline())).get("id") != self._next:
            pass
        return reply["result"]
