"""Standard input and output for the MCP SDK, without the three thread switches that its own make a call."""

import asyncio
import io
import os
import re
import stat
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import Any

import anyio

MAX_MESSAGE_BYTES = 64 << 20
_CHUNK_BYTES, _KEPT_BYTES = 1 << 18, 300
# Clients write a request's id before its parameters or after them. There it can be no other object's.
_ID, _PLAIN = rb'"id"\s*:\s*(-?[1-9]\d*|0|"[\w.:-]*")', rb'"\w+"\s*:\s*"[\w./]*"'
_FIRST_ID = re.compile(rb"\s*\{\s*(?:%b\s*,\s*)*%b\s*," % (_PLAIN, _ID))
_LAST_ID = re.compile(rb",\s*%b\s*(?:,\s*%b\s*)*\}\s*\Z" % (_ID, _PLAIN))


class _Output:
    async def write(self, text: str) -> None:
        sys.stdout.buffer.write(text.encode())

    async def flush(self) -> None:
        sys.stdout.buffer.flush()


async def standard_streams() -> tuple[Any, Any]:
    given, taken = os.fstat(0), os.fstat(1)
    is_pipe = stat.S_ISFIFO(given.st_mode) or stat.S_ISSOCK(given.st_mode)
    if sys.platform == "win32" or not is_pipe or os.path.samestat(given, taken):
        # The event loop cannot wait on standard input alone.
        return _lines(partial(anyio.to_thread.run_sync, partial(os.read, 0))), _Output()
    pipe = asyncio.StreamReader(_CHUNK_BYTES)
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(pipe), sys.stdin)
    return _lines(pipe.read), _Output()


async def _lines(read: Callable[[int], Awaitable[bytes]]) -> AsyncIterator[str]:
    """Of one that is too long, only the ends are kept, to tell its sender."""
    line, is_cut = bytearray(), False
    while chunk := await read(_CHUNK_BYTES) or b"\n" * bool(line):
        for piece in io.BytesIO(chunk):
            line += piece
            if is_cut := is_cut or len(line) > MAX_MESSAGE_BYTES:
                del line[_KEPT_BYTES:-_KEPT_BYTES]
            if piece.endswith(b"\n"):
                if is_cut:
                    _refuse(bytes(line))
                else:
                    yield line.decode(errors="replace")
                line, is_cut = bytearray(), False


def _refuse(ends: bytes) -> None:
    found = _FIRST_ID.match(ends[:_KEPT_BYTES]) or _LAST_ID.search(ends[-_KEPT_BYTES:])
    error = b'{"code":-32600,"message":"The message is over the limit of %d MiB."}' % (
        MAX_MESSAGE_BYTES >> 20
    )
    sys.stdout.buffer.write(
        b'{"jsonrpc":"2.0","id":%b,"error":%b}\n' % (found[1] if found else b"null", error)
    )
    sys.stdout.buffer.flush()
