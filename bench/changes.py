"""Times a one-file edit with its feedback, through MCP: `python bench/changes.py REPOSITORY`.

It works on a clone. Each edit adds a statement to a function, in files spread evenly over the Python sources.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

TARGET_SECONDS = 0.25
_RETURN = re.compile(r"^( +)return .*\n", re.MULTILINE)


def edits_for(root: Path, count: int) -> list[tuple[str, str, str]]:
    """A path, a line that it has once, and that line's indentation."""
    found = []
    for file in sorted(root.rglob("*.py")):
        path, text = file.relative_to(root).as_posix(), file.read_text(errors="replace")
        unique = (each for each in _RETURN.finditer(text) if text.count(each[0]) == 1)
        if "test" not in path and (line := next(unique, None)):
            found.append((path, line[0], line[1]))
    return found[:: max(len(found) // count, 1)][:count]


async def measure(root: Path, home: str, count: int) -> None:
    server = StdioServerParameters(
        command=sys.executable,
        args=["-P", "-m", "kg", "mcp", "--allow-write", "--tools", "all"],
        cwd=root,
        env=os.environ | {"KG_HOME": home},
    )
    times: dict[str, list[float]] = {"propose_changes": [], "apply_edits": []}
    async with Client(server) as client:

        async def call(tool: str, **arguments: object) -> str:
            started = time.perf_counter()
            result = await client.call_tool(tool, arguments)
            times.get(tool, []).append(time.perf_counter() - started)
            text = getattr(result.content[0], "text", "")
            if result.is_error:
                raise SystemExit(text)
            return text

        await call("index_repository")
        for path, line, indent in edits_for(root, count):
            sha256 = re.findall(r"sha256 (\w+)", await call("read_file", path=path, limit=1))[0]
            previewed, applied = (
                {
                    "path": path,
                    "sha256": sha256,
                    "edits": [{"old": line, "new": f"{indent}print({n})\n{line}"}],
                }
                for n in range(2)
            )
            await call("propose_changes", files=[previewed])
            await call("apply_edits", **applied)
    for tool, seconds in times.items():
        first, *rest = (round(each * 1000) for each in seconds)
        within = sum(each <= TARGET_SECONDS * 1000 for each in rest)
        print(
            f"{tool}: first {first} ms, then median {statistics.median(rest):.0f} ms, slowest {max(rest)} ms;"
            f" {within} of {len(rest)} within {TARGET_SECONDS * 1000:.0f} ms"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository")
    parser.add_argument("--edits", type=int, default=21)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "clone", "-q", arguments.repository, f"{folder}/clone"], check=True)
        anyio.run(measure, Path(folder, "clone"), f"{folder}/home", arguments.edits)


if __name__ == "__main__":
    main()
