"""Standard input and output for the MCP SDK, without the three thread switches that its own make a call."""

import asyncio
import os
import stat
import sys
from typing import Any

_MAX_MESSAGE_BYTES = 64 * 1024 * 1024


class _Output:
    async def write(self, text: str) -> None:
        sys.stdout.buffer.write(text.encode())

    async def flush(self) -> None:
        sys.stdout.buffer.flush()


async def standard_streams() -> tuple[Any, Any]:
    """None for both where the event loop cannot wait on standard input alone."""
    given, taken = os.fstat(0), os.fstat(1)
    is_pipe = stat.S_ISFIFO(given.st_mode) or stat.S_ISSOCK(given.st_mode)
    if sys.platform == "win32" or not is_pipe or os.path.samestat(given, taken):
        return None, None
    lines = asyncio.StreamReader(_MAX_MESSAGE_BYTES)
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), sys.stdin)
    return lines, _Output()
